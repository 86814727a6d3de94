#pragma once

// Both levels of a store file's index: the top one lists partitions, and a partition lists data blocks.

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/byte_buffer.h"
#include "storage/storefile/block.h"
#include "storage/storefile/offset_table.h"
#include "storage/storefile/row_guide.h"

namespace basalt::storage {

struct IndexEntry {
  // Of the last cell that the entry covers.
  std::string_view row;
  std::string_view qualifier;
  BlockHandle handle;
  // Whether that row has more cells in the next block.
  bool row_continues = false;
  // For a partition: the size of its Bloom filter, which lies just before it; 0 if it has none.
  uint64_t bloom_size = 0;
};

class IndexBlockBuilder {
 public:
  void Add(const IndexEntry& entry) {
    offsets_.push_back(bytes_.size());
    char* out = bytes_.Reserve(entry.row.size() + entry.qualifier.size() + (5 * kMaxVarintBytes));
    out = PutSized(PutSized(out, entry.row), entry.qualifier);
    out = PutVarint(PutVarint(out, entry.handle.offset), entry.handle.size);
    bytes_.CommitUpTo(PutVarint(out, (entry.bloom_size << 1) | static_cast<uint64_t>(entry.row_continues)));
  }

  size_t count() const { return offsets_.size(); }
  size_t size() const { return bytes_.size(); }

  // Valid until Reset.
  std::string_view Finish() {
    AppendOffsetTable(offsets_, bytes_);
    return bytes_.view();
  }

  void Reset() {
    bytes_.Truncate(0);
    offsets_.clear();
  }

 private:
  ByteBuffer bytes_;
  std::vector<uint32_t> offsets_;
};

class IndexBlock {
 public:
  IndexBlock() = default;
  // A guide is one that MakeGuide gave for the same bytes, and must outlive the block.
  explicit IndexBlock(Block block, const RowGuide* guide = nullptr)
      : block_(std::move(block)), table_(block_.bytes), guide_(guide) {}

  RowGuide MakeGuide() const {
    return {size(), [&](size_t index) { return ByteReader(table_.From(index)).Sized(); }};
  }

  size_t size() const { return table_.size(); }

  // A malformed entry has a handle that no read accepts.
  IndexEntry operator[](size_t index) const {
    ByteReader reader(table_.From(index));
    IndexEntry entry{
        .row = reader.Sized(), .qualifier = reader.Sized(), .handle = {reader.Varint(), reader.Varint()}};
    const uint64_t flags = reader.Varint();
    entry.row_continues = (flags & 1) != 0;
    entry.bloom_size = flags >> 1;
    return entry;
  }

  // These start to fetch what Find will read, and what operator[] will.
  void PrefetchSearch() const {
    table_.PrefetchOffsets();
    if (guide_ != nullptr) guide_->PrefetchAbbreviations();
  }
  void PrefetchEntry(size_t index) const {
    constexpr size_t kUsualEntryBytes = 48;
    Prefetch(table_.From(index).substr(0, kUsualEntryBytes));
  }

  // The first entry that reaches this column or a later one; size() if there is none.
  size_t Find(std::string_view row, std::string_view qualifier) const {
    const Stretch stretch = guide_ != nullptr ? guide_->Narrow(row) : Stretch{0, size()};
    return table_.PartitionPoint(stretch.first, stretch.last, [&](ByteReader entry) {
      const int order = CompareKeys(entry.Sized(), row);
      return order < 0 || (order == 0 && Precedes(entry.Sized(), qualifier));
    });
  }

 private:
  Block block_;
  OffsetTable table_;
  const RowGuide* guide_ = nullptr;
};

}  // namespace basalt::storage
