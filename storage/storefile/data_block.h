#pragma once

// The encoding of cells in a data block; docs/formats/store-file.md describes it. A block is a series of row
// entries, each of which holds a row key once and then that row's cells in this block.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/byte_buffer.h"
#include "common/prefetch.h"
#include "storage/plain_cells.h"
#include "storage/stored_cell.h"
#include "storage/storefile/offset_table.h"

namespace basalt::storage {

namespace cell_flags {
inline constexpr uint8_t kHalfTypeCode = 0x07;
inline constexpr uint8_t kStartsColumn = 0x08;
inline constexpr uint8_t kHasQualifier = 0x10;
inline constexpr uint8_t kHasTimestamp = 0x20;
inline constexpr uint8_t kHasSequence = 0x40;
inline constexpr uint8_t kHasTtl = 0x80;
}  // namespace cell_flags

// As the length of a row entry's cells: all the rest of the block.
inline constexpr uint16_t kCellsToEndOfBlock = 0xFFFF;

class DataBlockBuilder {
 public:
  // Begins an entry, to which at least one cell must be added.
  void BeginRow(std::string_view row, const StoredCell& first_cell);
  void AddCell(const StoredCell& cell, bool starts_column);

  size_t size() const { return bytes_.size(); }
  // Once finished, with one more entry like the last.
  size_t LikelySizeWithAnotherRow() const {
    return (2 * bytes_.size()) - cells_start_ + row_.size() + ((restarts_.size() + 2) * 2 * sizeof(uint32_t));
  }
  // Whether the entry has outgrown its length field, so that it has to be the block's last.
  bool must_finish() const { return !bytes_.empty() && bytes_.size() - cells_start_ >= kCellsToEndOfBlock; }

  // Valid until Reset.
  std::string_view Finish();
  void Reset();

 private:
  void EndRow();
  void MakeGuide();

  ByteBuffer bytes_;
  std::vector<uint32_t> restarts_;
  std::vector<uint32_t> guide_;
  size_t rows_since_restart_ = 0;
  std::string row_;
  size_t cells_start_ = 0;
  // Deltas are taken from the previous cell of the entry, and at its start from the block's first cell.
  Timestamp base_timestamp_ = 0;
  SequenceId base_sequence_ = 0;
  Timestamp timestamp_ = 0;
  SequenceId sequence_ = 0;
};

// Walks a block that the caller keeps alive. On malformed bytes it stops moving and ok() turns false.
class DataBlockReader {
 public:
  void Reset(std::string_view block);
  bool ok() const { return ok_; }

  // Each returns false if the block has no such entry.
  bool FirstRow() { return EnterAt(0); }
  bool NextRow() {
    if (rows_.empty()) return false;
    entry_start_ = rows_.rest().data();
    // A local copy can live in registers.
    ByteReader in = rows_;
    const uint64_t shared = in.Varint();
    const std::string_view suffix = in.Sized();
    const auto length = in.BigEndian<uint16_t>();
    cells_ = ByteReader(in.Bytes(length == kCellsToEndOfBlock ? in.rest().size() : length));
    rows_ = in;
    if (cells_.empty() || shared > row_size_) [[unlikely]] {
      ok_ = false;
      return false;
    }
    // Entries are far apart, and a scan that skips them would otherwise wait for memory at each one.
    PrefetchLine(in.rest().data());
    row_size_ = shared + suffix.size();
    if (row_size_ > row_buffer_.size()) row_buffer_.resize(row_size_);
    PutBytes(row_buffer_.data() + shared, suffix);
    return true;
  }
  bool SeekRow(std::string_view row);
  bool SeekRowBefore(std::string_view row);

  std::string_view row() const { return {row_buffer_.data(), row_size_}; }
  bool at_first_row() const { return entry_start_ == restarts_.From(0).data(); }
  bool at_last_row() const { return rows_.empty(); }
  bool has_more_cells() const { return !cells_.empty(); }

  // Starts to fetch the entries that SeekRow will go through, and returns the restart at which they begin.
  size_t PrefetchEntriesNear(std::string_view row) const;
  // Each cell's place depends on the one before, so their misses would otherwise come one after another.
  void PrefetchCells() const { Prefetch(cells_.rest().substr(0, kBytesToPrefetch)); }
  // Guesses that it is as long as this one.
  void PrefetchNextEntry() const {
    Prefetch(
        rows_.rest().substr(0, std::min<size_t>(rows_.rest().data() - entry_start_ + 64, kBytesToPrefetch)));
  }

  // Prepares `cell` to receive the first cell of the entry.
  void BeginCells(StoredCell& cell) const {
    cell.timestamp = base_timestamp_;
    cell.sequence = base_sequence_;
  }

  // Turns `cell` into the next one, and returns whether that starts a column. Needs has_more_cells().
  bool ReadCell(StoredCell& cell) {
    // A local copy can live in registers, where stores to `cell` cannot alias it.
    ByteReader in = cells_;
    const bool starts_column = DecodeCell(in, cell);
    Advance(in);
    return starts_column;
  }

  // Offers `cell`, which starts a column, and the first cells of the entry's later columns, and leaves it at
  // the one that is refused. Returns true if none is.
  bool OfferColumns(StoredCell& cell, PlainCells& plain);

 private:
  [[gnu::always_inline]] static bool DecodeCell(ByteReader& in, StoredCell& cell) {
    const auto flags = in.BigEndian<uint8_t>();
    cell.type = static_cast<CellType>((flags & cell_flags::kHalfTypeCode) * 2);
    if ((flags & cell_flags::kHasQualifier) != 0) cell.qualifier = in.Sized();
    if ((flags & cell_flags::kHasTimestamp) != 0)
      cell.timestamp = static_cast<Timestamp>(ApplyZigZagDelta(in.Varint(), cell.timestamp));
    if ((flags & cell_flags::kHasSequence) != 0) cell.sequence = ApplyZigZagDelta(in.Varint(), cell.sequence);
    cell.ttl_ms = (flags & cell_flags::kHasTtl) != 0 ? static_cast<int64_t>(in.Varint()) : kNoTtl;
    cell.value = in.Sized();
    return (flags & cell_flags::kStartsColumn) != 0;
  }

  void Advance(const ByteReader& in) {
    cells_ = in;
    if (!in.ok()) [[unlikely]] {
      ok_ = false;
    }
  }

  bool EnterAt(size_t restart);
  bool EnterBefore(size_t restart, std::string_view row);
  size_t RestartsBefore(std::string_view row) const;

  OffsetTable restarts_;
  Timestamp base_timestamp_ = 0;
  SequenceId base_sequence_ = 0;
  const char* entry_start_ = nullptr;
  ByteReader rows_;  // The entries after the present one.
  ByteReader cells_;
  std::string row_buffer_;  // Only grows, so that a step does not pay for a resize.
  size_t row_size_ = 0;
  bool ok_ = true;
};

}  // namespace basalt::storage
