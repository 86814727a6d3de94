#include "mapreduce/io/text.h"

#include <fmt/core.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>

#include <algorithm>

#include "basalt/bytes.h"
#include "common/ascii.h"

namespace basalt::mapreduce {
namespace {

bool IsControl(char byte) { return static_cast<uint8_t>(byte) < ' ' || byte == '\x7F'; }

}  // namespace

bool IsUtf8(std::string_view bytes) {
  if (IsAscii(bytes)) return true;
  UErrorCode error = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, bytes.data(), static_cast<int32_t>(bytes.size()), &error);
  return error != U_INVALID_CHAR_FOUND;
}

bool IsPlainText(std::string_view bytes) {
  const auto is_odd = [](char c) { return IsControl(c) && c != '\t' && c != '\n' && c != '\r'; };
  return std::ranges::none_of(bytes, is_odd) && IsUtf8(bytes);
}

std::string Lower(std::string_view text) {
  std::string lower;
  return icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(lower);
}

std::string Upper(std::string_view text) {
  std::string upper;
  return icu::UnicodeString::fromUTF8(text).toUpper(icu::Locale::getRoot()).toUTF8String(upper);
}

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string Shown(std::string_view bytes) {
  constexpr size_t kMaxShownBytes = 100;
  auto length = static_cast<int32_t>(std::min(bytes.size(), kMaxShownBytes));
  if (bytes.size() > kMaxShownBytes)
    U8_SET_CP_START(reinterpret_cast<const uint8_t*>(bytes.data()), 0, length);
  const std::string_view part = bytes.substr(0, length);
  const bool is_safe = IsUtf8(part) && std::ranges::none_of(part, IsControl);
  return fmt::format("'{}{}'", is_safe ? std::string(part) : ToPrintable(part),
                     part.size() < bytes.size() ? "..." : "");
}

}  // namespace basalt::mapreduce
