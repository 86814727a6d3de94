#include "storage/scan/merged_cursor.h"

#include <algorithm>
#include <string>

#include "storage/key_order.h"

namespace basalt::storage {

void MergedCursor::Seek(Cursor& source, std::string_view row) const {
  if (reversed_) {
    source.SeekRowBefore(row);
  } else {
    source.SeekRow(row);
  }
}

void MergedCursor::Start(std::string_view row) {
  by_row_.clear();
  if (!reversed_ && std::ranges::count_if(sources_, &Cursor::prepares_seeks) > 1) {
    for (const SeekStep step :
         {SeekStep::kPartition, SeekStep::kIndexEntry, SeekStep::kBlockTable, SeekStep::kEntries}) {
      for (const std::unique_ptr<Cursor>& source : sources_) source->PrepareSeek(row, step);
    }
  }
  for (const std::unique_ptr<Cursor>& source : sources_) {
    Seek(*source, row);
    by_row_.push_back(source.get());
  }
  Reorder(by_row_.size());
}

void MergedCursor::SkipTo(std::string_view row) {
  size_t moved = 0;
  for (; moved < by_row_.size() && Precedes(by_row_[moved]->row(), row) != reversed_; ++moved)
    Seek(*by_row_[moved], row);
  if (moved > 0) Reorder(moved);
}

[[gnu::flatten]] void MergedCursor::NextRow() {
  if (reversed_) {
    SkipTo(std::string(row()));
    return;
  }
  for (size_t index = 0; index < in_row_; ++index) by_row_[index]->NextRow();
  Reorder(in_row_);
}

void MergedCursor::Reorder(size_t count) {
  while (count-- > 0) {
    Cursor* const moved = by_row_[count];
    if (!moved->has_row()) {
      by_row_.erase(by_row_.begin() + count);
      continue;
    }
    size_t place = count;
    for (; place + 1 < by_row_.size(); ++place) {
      const int order = CompareKeys(by_row_[place + 1]->row(), moved->row());
      if (reversed_ ? order <= 0 : order >= 0) break;
      by_row_[place] = by_row_[place + 1];
    }
    by_row_[place] = moved;
  }

  in_row_ = std::min<size_t>(1, by_row_.size());
  while (in_row_ < by_row_.size() && SameKey(by_row_[in_row_]->row(), row())) ++in_row_;
  if (in_row_ == 1) {
    top_ = by_row_.front();
    FollowOnlySource();
  } else {
    ChooseColumn();
  }
}

void MergedCursor::SeekColumn(std::string_view qualifier) {
  if (in_row_ == 1) {
    top_->SeekColumn(qualifier);
    FollowOnlySource();
    return;
  }
  for (size_t index = 0; index < in_row_; ++index) {
    Cursor& source = *by_row_[index];
    if (source.has_cell() && source.cell().qualifier < qualifier) source.SeekColumn(qualifier);
  }
  ChooseColumn();
}

void MergedCursor::OfferMergedColumns(PlainCells& plain) {
  while (has_cell() && plain.Take(cell())) {
    KeepCell();
    NextColumn();
  }
}

[[gnu::flatten]] void MergedCursor::ChooseColumn() {
  in_column_.resize(0);
  for (size_t index = 0; index < in_row_; ++index) {
    Cursor* const source = by_row_[index];
    if (!source->has_cell()) continue;
    source->CountMergedColumn();
    const int order =
        in_column_.empty() ? 0 : CompareKeys(source->cell().qualifier, in_column_.front()->cell().qualifier);
    if (order < 0) in_column_.resize(0);
    if (order <= 0) in_column_.push_back(source);
  }
  starts_column_ = true;
  ChooseNewest();
}

void MergedCursor::ChooseVersion() {
  if (!top_->has_cell() || top_->starts_column()) in_column_.erase(std::ranges::find(in_column_, top_));
  if (in_column_.empty()) {
    ChooseColumn();
    return;
  }
  starts_column_ = false;
  ChooseNewest();
}

void MergedCursor::ChooseNewest() {
  top_ = nullptr;
  for (Cursor* source : in_column_) {
    if (top_ == nullptr || VersionPrecedes(source->cell(), top_->cell())) top_ = source;
  }
}

}  // namespace basalt::storage
