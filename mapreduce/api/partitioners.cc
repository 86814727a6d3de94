#include "basalt/mapreduce/partitioners.h"

#include <unicode/unistr.h>

#include <charconv>
#include <sstream>

#include "common/ascii.h"
#include "common/errors.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

bool TakeChar(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool TakeNumber(std::string_view& text, size_t& number) {
  uint32_t parsed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
  text.remove_prefix(end - text.begin());
  number = parsed;
  return error == std::errc();
}

// FIELD[.CHARACTER], and the letters n and r, which matter only to sorting.
bool TakePlace(std::string_view& text, size_t& field, size_t& character) {
  if (!TakeNumber(text, field) || (TakeChar(text, '.') && !TakeNumber(text, character))) return false;
  text.remove_prefix(std::min(text.find_first_not_of("nr"), text.size()));
  return true;
}

}  // namespace

uint32_t BinaryPartitioner::operator()(std::string_view key, uint32_t partitions) const {
  // As in Java, an offset past the end wraps around. Hadoop fails on an empty key, and on a left offset
  // before the start; here they mean no bytes, and the start.
  const auto size = std::max<int64_t>(static_cast<int64_t>(key.size()), 1);
  const int64_t left = std::max<int64_t>((left_ + size) % size, 0);
  const int64_t right = (right_ + size) % size;
  return PartitionOfHash(HashBytes(key.substr(left, std::max<int64_t>(right - left + 1, 0))), partitions);
}

KeyFieldBasedPartitioner::KeyFieldBasedPartitioner(std::string_view options, std::string separator)
    : separator_(std::move(separator)) {
  if (separator_.empty()) {
    mistake_ = {ErrorCode::kInvalidArgument, "the separator of a key's fields cannot be empty"};
  } else if (!Parse(options)) {
    mistake_ = Error(ErrorCode::kInvalidArgument,
                     "{} is not of the form -kFIELD[.CHARACTER][,FIELD[.CHARACTER]], counting from 1",
                     Shown(options));
  }
  if (!mistake_.ok()) ranges_.clear();
}

bool KeyFieldBasedPartitioner::Parse(std::string_view options) {
  std::istringstream words{std::string(options)};
  for (std::string word; words >> word;) {
    if (word == "-n" || word == "-r" || word == "-nr") continue;
    if (!word.starts_with("-k")) return false;
    if (word.erase(0, 2).empty()) words >> word;
    std::string_view text = word;
    auto& [first, last] = ranges_.emplace_back();
    if (!TakePlace(text, first.field, first.character) || first.field == 0 || first.character == 0)
      return false;
    if (TakeChar(text, ',') && !TakePlace(text, last.field, last.character)) return false;
    if (!text.empty()) return false;
  }
  // Options that name no fields mean all the bytes, which hash otherwise than the characters do.
  if (ranges_.empty() && !options.empty()) ranges_.emplace_back();
  return true;
}

// Hadoop goes through a Java string, which replaces what is not UTF-8.
uint32_t KeyFieldBasedPartitioner::Hash(std::string_view text) const {
  if (ranges_.empty() ? IsAscii(text) : IsUtf8(text))
    return ranges_.empty() ? HashBytes(text, 0) : HashFields(text);
  const icu::UnicodeString characters = icu::UnicodeString::fromUTF8(text);
  if (std::string mended; !ranges_.empty()) return HashFields(characters.toUTF8String(mended));
  uint32_t hash = 0;
  for (int32_t at = 0; at < characters.length(); ++at) hash = (31 * hash) + characters[at];
  return hash;
}

uint32_t KeyFieldBasedPartitioner::HashFields(std::string_view text) const {
  // Hadoop measures each field from one byte past the start of the separator, and then adds the separator's
  // whole length. A longer separator therefore shifts the later fields, here as there.
  field_starts_.assign(1, 0);
  for (size_t from = 0; from <= text.size();) {
    const size_t end = std::min(text.find(separator_, from), text.size());
    field_starts_.push_back(field_starts_.back() + (end - from) + separator_.size());
    from = end + 1;
  }
  const size_t fields = field_starts_.size() - 1;
  uint32_t hash = 0;
  for (const auto& [first, last] : ranges_) {
    if (first.field > fields) continue;
    const size_t begin = field_starts_[first.field - 1] + first.character - 1;
    size_t end = text.size();
    if (last.field > 0 && last.field <= fields) {
      end = std::min(end, last.character == 0 ? field_starts_[last.field] - separator_.size()
                                              : field_starts_[last.field - 1] + last.character);
    }
    if (begin < end) hash = HashBytes(text.substr(begin, end - begin), hash);
  }
  return hash;
}

}  // namespace basalt::mapreduce
