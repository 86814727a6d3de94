#pragma once

// Data and index blocks end with the offsets of some of their entries, and then the number of those offsets.

#include <cstdint>
#include <span>
#include <string_view>

#include "common/byte_buffer.h"
#include "common/coding.h"
#include "storage/prefetch.h"

namespace basalt::storage {

inline void AppendOffsetTable(std::span<const uint32_t> offsets, ByteBuffer& block) {
  char* out = block.Reserve((offsets.size() + 1) * sizeof(uint32_t));
  for (const uint32_t offset : offsets) out = PutBigEndian(out, offset);
  block.CommitUpTo(PutBigEndian(out, static_cast<uint32_t>(offsets.size())));
}

// A malformed block reads as one with no offsets.
class OffsetTable {
 public:
  OffsetTable() = default;
  explicit OffsetTable(std::string_view block) {
    if (block.size() < sizeof(uint32_t)) return;
    block.remove_suffix(sizeof(uint32_t));
    const size_t count = LoadBigEndian<uint32_t>(block.data() + block.size());
    if (count > block.size() / sizeof(uint32_t)) return;
    size_ = count;
    entries_ = block.substr(0, block.size() - (count * sizeof(uint32_t)));
  }

  size_t size() const { return size_; }
  // The block without its table.
  std::string_view entries() const { return entries_; }

  void PrefetchOffsets() const {
    constexpr size_t kMostOffsets = 64;
    Prefetch({entries_.data() + entries_.size(), std::min(size_, kMostOffsets) * sizeof(uint32_t)});
  }

  // The entries from the one with this index on.
  std::string_view From(size_t index) const {
    const size_t offset =
        LoadBigEndian<uint32_t>(entries_.data() + entries_.size() + (index * sizeof(uint32_t)));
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
  size_t size_ = 0;
};

}  // namespace basalt::storage
