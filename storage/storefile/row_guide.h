#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "storage/key_order.h"
#include "storage/prefetch.h"

namespace basalt::storage {

// The indexes from `first` up to `last`.
struct Stretch {
  size_t first = 0;
  size_t last = 0;
};

// Abbreviations of sorted rows, which answer most of a search from a few cache lines and with no branch to
// mispredict.
class RowGuide {
 public:
  RowGuide() = default;
  RowGuide(size_t count, absl::FunctionRef<std::string_view(size_t)> row_at) {
    if (count == 0) return;
    const std::string_view first = row_at(0).substr(0, kLongestPrefix);
    prefix_.assign(first.begin(), std::ranges::mismatch(first, row_at(count - 1)).in1);
    abbreviations_.reserve(count);
    for (size_t index = 0; index < count; ++index)
      abbreviations_.push_back(Abbreviate(row_at(index), prefix_.size()));
  }

  // All rows before the result precede `row`, and all after it follow `row`. It is mostly empty.
  Stretch Narrow(std::string_view row) const {
    const size_t count = abbreviations_.size();
    Prefetch({reinterpret_cast<const char*>(abbreviations_.data()),
              std::min(count, kPrefetchedRows) * sizeof(uint64_t)});
    const int order = CompareKeys(row.substr(0, prefix_.size()), prefix_);
    if (order < 0 || count == 0) return {0, 0};
    if (order > 0) return {count, count};
    const uint64_t wanted = Abbreviate(row, prefix_.size());
    const size_t first = CountWhile([&](uint64_t known) { return known < wanted; });
    if (first == count || abbreviations_[first] != wanted) return {first, first};
    return {first, CountWhile([&](uint64_t known) { return known <= wanted; })};
  }

 private:
  static constexpr size_t kLongestPrefix = 256;
  // Those of a partition.
  static constexpr size_t kPrefetchedRows = 64;

  template <typename Holds>
  size_t CountWhile(Holds holds) const {
    size_t found = 0;
    for (size_t left = abbreviations_.size(); left > 1; left -= left / 2)
      found += (left / 2) * static_cast<size_t>(holds(abbreviations_[found + (left / 2) - 1]));
    return found + static_cast<size_t>(holds(abbreviations_[found]));
  }

  std::string prefix_;  // What all the rows begin with.
  std::vector<uint64_t> abbreviations_;
};

}  // namespace basalt::storage
