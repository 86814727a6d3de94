#pragma once

// Data and index blocks end with the offsets of some of their entries, and then the number of those offsets.
// A guide may come before them: a word for each offset, and one more.

#include <cstdint>
#include <span>
#include <string_view>

#include "common/byte_buffer.h"
#include "common/coding.h"
#include "common/prefetch.h"

namespace basalt::storage {

// Added to the number of offsets.
inline constexpr uint32_t kTableHasGuide = uint32_t{1} << 31;

inline void AppendOffsetTable(std::span<const uint32_t> offsets, ByteBuffer& block,
                              std::span<const uint32_t> guide = {}) {
  char* out = block.Reserve((guide.size() + offsets.size() + 1) * sizeof(uint32_t));
  for (const uint32_t word : guide) out = PutBigEndian(out, word);
  for (const uint32_t offset : offsets) out = PutBigEndian(out, offset);
  block.CommitUpTo(
      PutBigEndian(out, static_cast<uint32_t>(offsets.size()) + (guide.empty() ? 0 : kTableHasGuide)));
}

// A malformed block reads as one with no offsets.
class OffsetTable {
 public:
  OffsetTable() = default;
  explicit OffsetTable(std::string_view block) {
    if (block.size() < sizeof(uint32_t)) return;
    block.remove_suffix(sizeof(uint32_t));
    const auto last_word = LoadBigEndian<uint32_t>(block.data() + block.size());
    const size_t count = last_word & ~kTableHasGuide;
    const size_t words = (last_word & kTableHasGuide) != 0 ? (2 * count) + 1 : count;
    if (words > block.size() / sizeof(uint32_t)) return;
    size_ = count;
    entries_ = block.substr(0, block.size() - (words * sizeof(uint32_t)));
    offsets_ = block.data() + block.size() - (count * sizeof(uint32_t));
  }

  size_t size() const { return size_; }
  // The block without its table.
  std::string_view entries() const { return entries_; }

  bool has_guide() const { return offsets_ != entries_.data() + entries_.size(); }
  // Up to and including size().
  uint32_t GuideWord(size_t index) const {
    return LoadBigEndian<uint32_t>(entries_.data() + entries_.size() + (index * sizeof(uint32_t)));
  }

  void PrefetchOffsets() const {
    constexpr size_t kMostOffsets = 64;
    Prefetch({offsets_, std::min(size_, kMostOffsets) * sizeof(uint32_t)});
  }

  // The entries from the one with this index on.
  std::string_view From(size_t index) const {
    const size_t offset = LoadBigEndian<uint32_t>(offsets_ + (index * sizeof(uint32_t)));
    return entries_.substr(std::min(offset, entries_.size()));
  }

  // The first index from `low` up to `high` at which `is_before` no longer holds.
  template <typename IsBefore>
  size_t PartitionPoint(size_t low, size_t high, IsBefore is_before) const {
    while (low < high) {
      const size_t middle = (low + high) / 2;
      if (is_before(ByteReader(From(middle)))) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

 private:
  std::string_view entries_;
  const char* offsets_ = nullptr;
  size_t size_ = 0;
};

}  // namespace basalt::storage
