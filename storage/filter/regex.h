#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "basalt/status.h"
#include "storage/filter/c_handle.h"

namespace basalt::storage {

// A regular expression in Java's syntax, compiled to machine code. For one thread at a time.
class Regex {
 public:
  // `flags` are RegexStringComparator's.
  static Result<Regex> Compile(std::string_view pattern, int32_t flags);

  // `text` must be valid UTF-8. Fails if the search takes too many steps or too much memory, or if the
  // thread's WorkWatch stops it.
  Result<bool> IsFoundIn(std::string_view text);

  size_t held_bytes() const;

 private:
  using Code = CHandle<pcre2_code, pcre2_code_free>;

  Regex() = default;
  Result<Code> Translate(bool callouts) const;
  int Match(const Code& code, std::string_view text);
  Result<bool> SearchUnderWatch(std::string_view text);

  std::string pattern_;
  int32_t flags_ = 0;
  Code code_;
  Code watched_code_;  // Slower; compiled when it is first needed.
  CHandle<pcre2_match_data, pcre2_match_data_free> match_;
  CHandle<pcre2_match_context, pcre2_match_context_free> limits_;
};

}  // namespace basalt::storage
