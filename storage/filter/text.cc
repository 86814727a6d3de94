#include "storage/filter/text.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "basalt/bytes.h"
#include "common/ascii.h"
#include "common/errors.h"

namespace basalt::storage {
namespace {

void FreeIfLarge(std::string& text) {
  constexpr size_t kKeptBytes = 1 << 10;
  if (text.capacity() > kKeptBytes) std::string().swap(text);
}

// Moves past one character, or past the bytes that Java replaces with one U+FFFD; false in that case.
bool SkipCharacter(std::string_view bytes, size_t& at) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  const size_t start = at;
  UChar32 character = 0;
  U8_NEXT(data, at, bytes.size(), character);  // NOLINT(bugprone-*): ICU's macro.
  if (character >= 0) return true;
  // Unicode counts each byte of an encoded surrogate as an error, and Java the whole.
  if (data[start] == 0xED) {
    while (at < std::min(start + 3, bytes.size()) && U8_IS_TRAIL(data[at])) ++at;
  }
  return false;
}

}  // namespace

Result<TextDecoder> TextDecoder::For(const std::string& charset) {
  TextDecoder decoder;
  if (charset.empty() || ucnv_compareNames(charset.c_str(), "UTF-8") == 0) return decoder;
  UErrorCode error = U_ZERO_ERROR;
  // ICU would take any name outside its table for that of a file.
  if (ucnv_countAliases(charset.c_str(), &error) > 0)
    decoder.converter_.reset(ucnv_open(charset.c_str(), &error));
  if (!decoder.converter_)
    return Error(ErrorCode::kUnsupported, "the charset '{}' is unknown", ToPrintable(charset));
  return decoder;
}

std::string_view TextDecoder::ToUtf8(std::string_view bytes) {
  if (bytes.empty()) return "";
  if (!converter_) return IsAscii(bytes) ? bytes : RepairUtf8(bytes);
  while (true) {
    UErrorCode error = U_ZERO_ERROR;
    const size_t length =
        ucnv_toAlgorithmic(UCNV_UTF8, converter_.get(), text_.data(), static_cast<int32_t>(text_.size()),
                           bytes.data(), static_cast<int32_t>(bytes.size()), &error);
    if (length <= text_.size()) return {text_.data(), length};
    text_.resize(length);
  }
}

void TextDecoder::Trim() { FreeIfLarge(text_); }

std::string_view TextDecoder::RepairUtf8(std::string_view bytes) {
  text_.clear();
  size_t copied = 0;
  for (size_t at = 0; at < bytes.size();) {
    const size_t start = at;
    if (SkipCharacter(bytes, at)) continue;
    text_.append(bytes.substr(copied, start - copied)).append("\uFFFD");
    copied = at;
  }
  if (copied == 0) return bytes;
  return text_.append(bytes.substr(copied));
}

std::string_view LowerCaser::operator()(std::string_view bytes) {
  if (IsAscii(bytes)) {
    lowered_.resize(bytes.size());
    std::ranges::transform(bytes, lowered_.data(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; });
    return lowered_;
  }
  const std::string_view text = decoder_.ToUtf8(bytes);
  lowered_.clear();
  icu::StringByteSink<std::string> sink(&lowered_);
  UErrorCode error = U_ZERO_ERROR;
  icu::CaseMap::utf8ToLower(/*locale=*/"", /*options=*/0, {text.data(), static_cast<int32_t>(text.size())},
                            sink,
                            /*edits=*/nullptr, error);
  return lowered_;
}

void LowerCaser::Trim() {
  decoder_.Trim();
  FreeIfLarge(lowered_);
}

}  // namespace basalt::storage
