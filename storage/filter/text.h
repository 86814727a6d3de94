#pragma once

// Stored bytes as the text that Java makes of them. Each result is valid UTF-8, in which U+FFFD stands for
// what could not be decoded. It lasts until the next call and no longer than the argument.

#include <unicode/ucnv.h>

#include <string>
#include <string_view>

#include "basalt/status.h"
#include "storage/filter/c_handle.h"

namespace basalt::storage {

class TextDecoder {
 public:
  // Reads UTF-8.
  TextDecoder() = default;
  static Result<TextDecoder> For(const std::string& charset);

  std::string_view ToUtf8(std::string_view bytes);
  // Frees what a long text needed, since a filter may have thousands of these.
  void Trim();

 private:
  std::string_view RepairUtf8(std::string_view bytes);

  CHandle<UConverter, ucnv_close> converter_;  // Null for UTF-8.
  std::string text_;
};

// Java's toLowerCase(Locale.ROOT) of UTF-8.
class LowerCaser {
 public:
  std::string_view operator()(std::string_view bytes);
  void Trim();

 private:
  TextDecoder decoder_;
  std::string lowered_;
};

}  // namespace basalt::storage
