#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/prefetch.h"
#include "storage/key_order.h"

namespace basalt::storage {

// The indexes from `first` up to `last`.
struct Stretch {
  size_t first = 0;
  size_t last = 0;
};

// The start of `first` that all rows up to `last` have in common, as far as it is worth leaving out.
inline std::string_view CommonPrefix(std::string_view first, std::string_view last) {
  constexpr size_t kLongestPrefix = 256;
  first = first.substr(0, kLongestPrefix);
  return {first.begin(), std::ranges::mismatch(first, last).in1};
}

template <typename Word>
Word AbbreviateTo(std::string_view row, size_t prefix_bytes) {
  return static_cast<Word>(Abbreviate(row, prefix_bytes) >> (8 * (sizeof(uint64_t) - sizeof(Word))));
}

// Searches sorted rows that all begin with `prefix` by their abbreviations, with no branch to mispredict. All
// rows before the result precede `row`, and all after it follow `row`. It is mostly empty.
template <typename AbbreviationAt>
Stretch NarrowByAbbreviations(std::string_view row, std::string_view prefix, size_t count,
                              AbbreviationAt abbreviation_at) {
  const int order = CompareKeys(row.substr(0, prefix.size()), prefix);
  if (order < 0 || count == 0) return {0, 0};
  if (order > 0) return {count, count};
  const auto wanted = AbbreviateTo<decltype(abbreviation_at(0))>(row, prefix.size());
  const auto count_while = [&](auto holds) {
    size_t found = 0;
    for (size_t left = count; left > 1; left -= left / 2)
      found += (left / 2) * static_cast<size_t>(holds(abbreviation_at(found + (left / 2) - 1), wanted));
    return found + static_cast<size_t>(holds(abbreviation_at(found), wanted));
  };
  const size_t first = count_while(std::less());
  if (first == count || abbreviation_at(first) != wanted) return {first, first};
  return {first, count_while(std::less_equal())};
}

// Abbreviations of an index's rows, which answer most of a search from a few cache lines.
class RowGuide {
 public:
  RowGuide() = default;
  RowGuide(size_t count, absl::FunctionRef<std::string_view(size_t)> row_at) {
    if (count == 0) return;
    prefix_ = CommonPrefix(row_at(0), row_at(count - 1));
    abbreviations_.reserve(count);
    for (size_t index = 0; index < count; ++index)
      abbreviations_.push_back(Abbreviate(row_at(index), prefix_.size()));
  }

  void PrefetchAbbreviations() const {
    Prefetch({reinterpret_cast<const char*>(abbreviations_.data()),
              std::min(abbreviations_.size(), kPrefetchedRows) * sizeof(uint64_t)});
  }

  Stretch Narrow(std::string_view row) const {
    return NarrowByAbbreviations(row, prefix_, abbreviations_.size(),
                                 [&](size_t index) { return abbreviations_[index]; });
  }

 private:
  // Those of a partition.
  static constexpr size_t kPrefetchedRows = 64;

  std::string prefix_;
  std::vector<uint64_t> abbreviations_;
};

}  // namespace basalt::storage
