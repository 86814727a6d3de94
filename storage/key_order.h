#pragma once

// The order of rows and qualifiers: unsigned bytes, as std::string_view has it. Keys are short, so a call to
// memcmp would cost more than the comparison.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "common/coding.h"

namespace basalt::storage {

// Negative, zero or positive, as `a` comes before `b`, is equal or comes after.
[[gnu::always_inline]] inline int CompareKeys(std::string_view a, std::string_view b) {
  constexpr size_t kLongKeyBytes = 64;
  const auto order = [](uint64_t x, uint64_t y) { return static_cast<int>(x > y) - static_cast<int>(x < y); };
  const auto order_at = [&]<typename Word>(Word, size_t at) {
    return order(LoadBigEndian<Word>(a.data() + at), LoadBigEndian<Word>(b.data() + at));
  };
  const size_t common = std::min(a.size(), b.size());
  if (common > kLongKeyBytes) return a.compare(b);
  int found = 0;
  if (common >= sizeof(uint64_t)) {
    // The last word may overlap the one before.
    const size_t last = common - sizeof(uint64_t);
    for (size_t at = 0; at < last && found == 0; at += sizeof(uint64_t)) found = order_at(uint64_t{}, at);
    if (found == 0) found = order_at(uint64_t{}, last);
  } else if (common >= sizeof(uint32_t)) {
    found = order_at(uint32_t{}, 0);
    if (found == 0) found = order_at(uint32_t{}, common - sizeof(uint32_t));
  } else {
    for (size_t at = 0; at < common && found == 0; ++at) found = order_at(uint8_t{}, at);
  }
  return found != 0 ? found : order(a.size(), b.size());
}

[[gnu::always_inline]] inline bool Precedes(std::string_view a, std::string_view b) {
  return CompareKeys(a, b) < 0;
}
[[gnu::always_inline]] inline bool SameKey(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CompareKeys(a, b) == 0;
}

// Eight bytes of a key from `offset` on, as a number. Keys that agree up to there sort as their numbers do,
// unless those are equal.
inline uint64_t Abbreviate(std::string_view key, size_t offset) {
  if (offset + sizeof(uint64_t) <= key.size()) return LoadBigEndian<uint64_t>(key.data() + offset);
  std::array<char, sizeof(uint64_t)> padded{};
  if (offset < key.size()) key.copy(padded.data(), padded.size(), offset);
  return LoadBigEndian<uint64_t>(padded.data());
}

}  // namespace basalt::storage
