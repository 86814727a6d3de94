#include "storage/storefile/file_cursor.h"

#include <optional>
#include <string>

#include "basalt/bytes.h"

namespace basalt::storage {

void FileCursor::Attach(const StoreFile& file) {
  if (&file == file_) return;
  file_ = &file;
  partition_index_ = block_index_ = kNowhere;
}

bool FileCursor::LoadPartition(size_t index) {
  if (index == partition_index_) return true;
  if (index >= file_->top_index().size()) return false;
  partition_index_ = block_index_ = kNowhere;
  partition_ = file_->ReadPartition(index, context_);
  if (partition_.size() == 0) {
    if (!failed()) context_.Fail(file_->Malformed());
    return false;
  }
  partition_index_ = index;
  return true;
}

bool FileCursor::LoadBlock(size_t index) {
  if (index == block_index_) return true;
  block_index_ = kNowhere;
  if (index >= partition_.size()) {
    context_.Fail(file_->Malformed());
    return false;
  }
  if (std::exchange(keep_block_, false)) context_.kept_blocks.push_back(std::move(block_.memory));
  context_.held_bytes -= block_.bytes.size();
  const BlockNumber number = NumberOfBlock(partition_index_, index);
  partition_.PrefetchEntry(index);
  block_ = file_->FindCached(number, context_);
  entry_ = partition_[index];
  if (!block_) block_ = file_->ReadUncached(number, entry_.handle, fill_cache_, context_);
  context_.held_bytes += block_.bytes.size();
  if (!block_) return false;
  block_index_ = index;
  reader_.Reset(block_.bytes);
  return true;
}

[[gnu::noinline]] bool FileCursor::LoadNextBlock() {
  const bool loaded = block_index_ + 1 < partition_.size()
                          ? LoadBlock(block_index_ + 1)
                          : LoadPartition(partition_index_ + 1) && LoadBlock(0);
  if (loaded && block_index_ + 1 < partition_.size()) {
    file_->PrefetchBlock(NumberOfBlock(partition_index_, block_index_ + 1), kBytesToPrefetch);
    file_->PrefetchCacheEntry(NumberOfBlock(partition_index_, block_index_ + 2));
  }
  return loaded;
}

bool FileCursor::LoadPartitionReaching(std::string_view row, std::string_view qualifier) {
  if (!LoadPartition(file_->top_index().Find(row, qualifier))) return false;
  partition_.PrefetchSearch();
  return true;
}

bool FileCursor::LoadBlockReaching(std::string_view row, std::string_view qualifier) {
  return LoadPartitionReaching(row, qualifier) && LoadBlock(partition_.Find(row, qualifier));
}

void FileCursor::PrepareSeek(std::string_view row, SeekStep step) {
  if (step == SeekStep::kPartition) {
    Exhaust();
    prepared_block_ = !failed() && LoadPartitionReaching(row, {}) ? 0 : kNowhere;
  } else if (prepared_block_ >= partition_.size() || failed()) {
    return;
  } else if (step == SeekStep::kIndexEntry) {
    prepared_block_ = partition_.Find(row, {});
    if (prepared_block_ == partition_.size()) return;
    partition_.PrefetchEntry(prepared_block_);
    file_->PrefetchCacheEntry(NumberOfBlock(partition_index_, prepared_block_));
  } else if (step == SeekStep::kBlockTable) {
    file_->PrefetchBlock(NumberOfBlock(partition_index_, prepared_block_), BlockCache::kBytesOfFirstRow);
  } else if (LoadBlock(prepared_block_)) {
    reader_.PrefetchEntriesNear(row);
  }
}

void FileCursor::CheckReader() {
  if (reader_.ok()) [[likely]] {
    return;
  }
  context_.Fail(file_->Malformed());
  Exhaust();
}

[[gnu::flatten]] void FileCursor::EnterRow(bool found) {
  has_row_ = has_cell_ = found;
  if (!found) {
    CheckReader();
    return;
  }
  row_ = reader_.row();
  in_wide_row_ = row_goes_on();
  if (in_wide_row_) row_ = wide_row_ = row_;
  ReadFirstCell();
}

void FileCursor::ReadFirstCell() {
  reader_.BeginCells(cell_);
  ReadCell();
}

void FileCursor::ReadCell() {
  starts_column_ = reader_.ReadCell(cell_);
  CheckReader();
}

[[gnu::noinline]] void FileCursor::SeekRow(std::string_view row) {
  // A short hop forward, as filters make, needs no index.
  const bool in_this_block =
      has_row_ && !in_wide_row_ && block_index_ != kNowhere && row_ < row && row <= entry_.row;
  const bool found = (in_this_block || LoadBlockReaching(row, {})) && reader_.SeekRow(row);
  if (found) reader_.PrefetchCells();
  EnterRow(found);
}

void FileCursor::SeekRowBefore(std::string_view row) {
  const StoreFileSummary& summary = file_->summary();
  if (row.empty() || row > summary.last_row) {
    FileCursor::SeekRow(summary.last_row);
    return;
  }
  const bool in_this_block = has_row_ && !in_wide_row_ && block_index_ != kNowhere && row == row_;
  Exhaust();
  if (row <= summary.first_row || !(in_this_block || LoadBlockReaching(row, {}))) return;
  if (reader_.SeekRowBefore(row)) {
    if (!reader_.at_first_row()) {
      EnterRow(true);
      return;
    }
    // The first entry of a block may be the tail of a wide row.
    FileCursor::SeekRow(std::string(reader_.row()));
    return;
  }
  CheckReader();
  if (const std::optional<std::string> previous = LastRowOfPreviousBlock()) FileCursor::SeekRow(*previous);
}

std::optional<std::string> FileCursor::LastRowOfPreviousBlock() {
  if (failed()) return std::nullopt;
  if (block_index_ > 0) return std::string(partition_[block_index_ - 1].row);
  if (partition_index_ > 0) return std::string(file_->top_index()[partition_index_ - 1].row);
  return std::nullopt;
}

[[gnu::flatten]] void FileCursor::NextRow() {
  if (in_wide_row_) {
    FileCursor::SeekRow(RowAfter(row_));
  } else {
    const bool found = reader_.at_last_row() ? LoadNextBlock() && reader_.FirstRow() : reader_.NextRow();
    if (found) reader_.PrefetchNextEntry();
    EnterRow(found);
  }
}

void FileCursor::NextCell() {
  if (reader_.has_more_cells()) {
    ReadCell();
    return;
  }
  has_cell_ = in_wide_row_ && row_goes_on() && LoadNextBlock() && reader_.FirstRow();
  if (has_cell_) {
    ReadFirstCell();
  } else {
    CheckReader();
  }
}

void FileCursor::NextColumn() {
  while (reader_.has_more_cells()) {
    ReadCell();
    if (starts_column_) return;
  }
  has_cell_ = false;
  if (in_wide_row_ && row_goes_on()) SeekColumnInLaterBlock(RowAfter(cell_.qualifier));
}

void FileCursor::SeekColumn(std::string_view qualifier) {
  if (in_wide_row_ && row_goes_on() && entry_.qualifier < qualifier) {
    SeekColumnInLaterBlock(qualifier);
    return;
  }
  while (reader_.has_more_cells()) {
    ReadCell();
    if (starts_column_ && cell_.qualifier >= qualifier) return;
  }
  has_cell_ = false;
}

[[gnu::flatten]] void FileCursor::OfferColumns(PlainCells& plain) {
  KeepCell();
  const bool took_last = reader_.OfferColumns(cell_, plain);
  CheckReader();
  if (took_last && has_cell_) NextColumn();
}

[[gnu::noinline]] void FileCursor::SeekColumnInLaterBlock(std::string_view qualifier) {
  // The block that reaches the column starts within this row, unless the row has no such column.
  has_cell_ = LoadBlockReaching(row_, qualifier) && reader_.FirstRow() && reader_.row() == row_;
  if (!has_cell_) {
    CheckReader();
    return;
  }
  // The index and the block disagree on its last row, and SeekColumn would come back here for ever.
  if (row_goes_on() && entry_.qualifier < qualifier) [[unlikely]] {
    context_.Fail(file_->Malformed());
    Exhaust();
    return;
  }
  ReadFirstCell();
  if (has_cell_ && cell_.qualifier < qualifier) SeekColumn(qualifier);
}

}  // namespace basalt::storage
