#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "storage/cursor.h"
#include "storage/storefile/data_block.h"
#include "storage/storefile/index_block.h"
#include "storage/storefile/store_file.h"

namespace basalt::storage {

// A cursor over one store file at a time.
class FileCursor : public Cursor {
 public:
  FileCursor(ReadContext& context, bool fill_cache) : context_(context), fill_cache_(fill_cache) {
    prepares_seeks_ = true;
  }

  // Turns to this file, which must stay open; seek next.
  void Attach(const StoreFile& file);

  void SeekRow(std::string_view row) override;
  void PrepareSeek(std::string_view row, SeekStep step) override;
  void SeekRowBefore(std::string_view row) override;
  void NextRow() override;
  void NextCell() final;
  void NextColumn() final;
  void SeekColumn(std::string_view qualifier) final;
  void OfferColumns(PlainCells& plain) final;

 protected:
  bool failed() const { return !context_.status.ok(); }
  void Exhaust() { has_row_ = has_cell_ = false; }

 private:
  static constexpr size_t kNowhere = std::numeric_limits<size_t>::max();

  // These return false at the end of the file and on a failure.
  bool LoadPartition(size_t index);
  bool LoadBlock(size_t index);
  bool LoadNextBlock();
  bool LoadPartitionReaching(std::string_view row, std::string_view qualifier);
  bool LoadBlockReaching(std::string_view row, std::string_view qualifier);

  // Shows the reader's entry as the present row, if there is one.
  void EnterRow(bool found);
  void ReadFirstCell();
  void ReadCell();
  bool row_goes_on() const { return entry_.row_continues && reader_.at_last_row(); }
  void SeekColumnInLaterBlock(std::string_view qualifier);
  // The row that comes before the first of the present block.
  std::optional<std::string> LastRowOfPreviousBlock();
  void CheckReader();

  ReadContext& context_;
  const bool fill_cache_;
  const StoreFile* file_ = nullptr;

  size_t partition_index_ = kNowhere;
  IndexBlock partition_;
  size_t block_index_ = kNowhere;
  size_t prepared_block_ = kNowhere;
  IndexEntry entry_;
  Block block_;
  DataBlockReader reader_;

  // Holds the key of a row that spans blocks, which row() shows in place of the reader's copy.
  std::string wide_row_;
  bool in_wide_row_ = false;
};

}  // namespace basalt::storage
