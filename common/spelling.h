#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace basalt {

// Edits of one letter, where swapping two neighbours is one edit. Case does not count.
size_t SpellingDistance(std::string_view a, std::string_view b);

// The one of `known`, which is not empty, that is spelt most like `typed`; the first, if several are.
std::string_view NearestSpelling(std::string_view typed, std::span<const std::string_view> known);

// The start of a stranger's bytes, printable, for a message. "..." shows a cut.
std::string Excerpt(std::string_view bytes);

// As a setting may be typed: 8g for that many gibibytes, and in full if it is no multiple of a mebibyte.
std::string WithUnit(int64_t number);
// "1 row", "97,370 rows"
std::string Counted(uint64_t count, std::string_view noun);

}  // namespace basalt
