#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "basalt/status.h"
#include "filesystem/file_system.h"
#include "storage/plain_cells.h"
#include "storage/stored_cell.h"

namespace basalt::storage {

// Shared by all the cursors of one read, which it outlives.
struct ReadContext {
  IoMode io_mode = IoMode::kMayWait;
  // The first failure. A cursor that fails looks exhausted, so check this before trusting an answer.
  Status status;
  // Blocks that cursors have left but that kept cells still point into. The reader clears it.
  std::vector<std::shared_ptr<const void>> kept_blocks;
  // Roughly what the read keeps alive: the blocks that its cursors are in, and its filter.
  size_t held_bytes = 0;
  // The bytes of blocks that were in the cache, less those of blocks that were not.
  int64_t cache_balance = 0;

  void Fail(Status error) {
    if (status.ok()) status = std::move(error);
  }
};

// What a seek in a file fetches from memory, in order. Each says where the next lies.
enum class SeekStep : uint8_t { kPartition, kIndexEntry, kBlockTable, kEntries };

// Walks one family's cells in a memstore or a file: row by row, and within a row by qualifier and then in the
// order of VersionPrecedes. Arriving at a row puts it on that row's first cell. It starts nowhere: seek
// first. The position is plain data, so that looking at it costs no virtual call.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // To the first row >= `row`, from anywhere.
  virtual void SeekRow(std::string_view row) = 0;
  // Does a part of SeekRow, and starts to fetch from memory what the next part needs, so that the waits of
  // several cursors overlap. Like a seek, it may read the disk or fail. Take all the steps in order, and then
  // seek: meanwhile the cursor is nowhere.
  virtual void PrepareSeek(std::string_view /*row*/, SeekStep /*step*/) {}
  // To the last row < `row`, from anywhere; to the last row of all if `row` is empty.
  virtual void SeekRowBefore(std::string_view row) = 0;
  // Needs has_row(). It does not read the rest of a wide row.
  virtual void NextRow() = 0;

  // These need has_cell(), and never leave the row: past its end has_cell() is false and row() is unchanged.
  virtual void NextCell() = 0;
  virtual void NextColumn() = 0;
  // Forward to the first column >= `qualifier`, which must be above the present one.
  virtual void SeekColumn(std::string_view qualifier) = 0;
  // From the start of a column, offers the first cell of one column after another, and keeps those taken. It
  // may stop at any column.
  virtual void OfferColumns(PlainCells& plain) = 0;

  bool prepares_seeks() const { return prepares_seeks_; }
  bool has_row() const { return has_row_; }
  // Valid until the cursor changes rows, so do not pass it to this cursor's own seeks.
  std::string_view row() const { return row_; }
  bool has_cell() const { return has_cell_; }
  // Its bytes are valid until the cursor moves, unless they are kept.
  const StoredCell& cell() const { return cell_; }
  // Whether the cell is the first of its column.
  bool starts_column() const { return starts_column_; }
  // Keeps the cell's bytes valid until ReadContext::kept_blocks is cleared, or the cursor is destroyed.
  void KeepCell() { keep_block_ = true; }
  // Its place in the row has had to be compared with that of another cursor.
  void CountMergedColumn() { ++merged_columns_; }

 protected:
  std::string_view row_;
  StoredCell cell_;
  uint64_t merged_columns_ = 0;
  bool prepares_seeks_ = false;
  bool has_row_ = false;
  bool has_cell_ = false;
  bool starts_column_ = false;
  bool keep_block_ = false;
};

}  // namespace basalt::storage
