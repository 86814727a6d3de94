#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/filter/scan_filter.h"
#include "storage/scan/deletion_skipper.h"
#include "storage/scan/marker_tracker.h"
#include "storage/scan/merged_cursor.h"
#include "storage/store.h"

namespace basalt::storage {

// What the stores of one read have in common.
struct ReadState {
  ReadContext context;
  SequenceId read_point = 0;
  Timestamp now = 0;
  bool raw = false;
  bool reversed = false;
  bool batched = false;
  ScanFilter* filter = nullptr;
  // The present row, as the client knows it.
  std::string_view row;
  // Each cell that is looked at costs one. At zero the store scanner pauses, so that limits can be checked.
  int32_t fuel = 0;
  // Set when the filter wants nothing more of the present row, from any family.
  bool row_abandoned = false;
  // The stored keys that the read covers, if it may jump over deleted cells; and its snapshot's generation.
  const RowRange* skippable_rows = nullptr;
  uint64_t generation = 0;
};

// What a read wants of one family.
struct FamilyQuery {
  std::vector<std::string_view> qualifiers;  // In order; none means all.
  TimeRange time_range;
  uint32_t max_versions = 1;
  uint32_t offset = 0;
  std::optional<uint32_t> limit;
};

// Picks the cells that a read returns from one store. HBase's tests apply in HBase's order: TTL, markers,
// time range, column, version count, filter. Cells that fail an earlier test do not count as versions.
class StoreScanner {
 public:
  enum class Found : uint8_t { kCell, kEndOfRow, kOutOfFuel };

  // With `only_row`, sources that cannot hold that row are left out. The store and the read must outlive it.
  StoreScanner(const Store& store, FamilyQuery query, ReadState& read, bool fill_cache,
               std::optional<std::string_view> only_row);

  MergedCursor& rows() { return cursor_; }
  const MergedCursor& rows() const { return cursor_; }
  const Store& store() const { return store_; }

  bool has_row() const { return !closed_ && cursor_.has_row(); }
  // It has no more rows from now on. The cells that it has given stay valid.
  void Close() { closed_ = true; }

  // Call on arriving at a row.
  void BeginRow();
  // Appends what FindCell would find next, as long as that needs no judging and comes to less than
  // `reply_bytes`. Returns what it came to.
  uint64_t TakePlainCells(uint64_t reply_bytes, std::vector<CellView>& cells) {
    if (!wants_newest_of_all_ || !may_have_more() || !cursor_.starts_column() ||
        !markers_.LeavesColumnsAlone())
      return 0;
    const TimeRange timestamps{std::max(query_.time_range.from, oldest_unexpired_), query_.time_range.to};
    PlainCells plain{
        read_.row,   store_.family, read_.read_point, timestamps, may_have_family_markers_, read_.fuel,
        reply_bytes, &cells};
    if (plain.Admits(cursor_.cell())) cursor_.OfferColumns(plain);
    if (read_.fuel != plain.fuel) hidden_in_succession_ = 0;
    read_.fuel = plain.fuel;
    return reply_bytes - plain.reply_bytes;
  }
  // Moves to the next cell of the row that the read returns. After kCell, call Advance before the next call.
  Found FindCell();
  const StoredCell& cell() const { return cursor_.cell(); }
  void ShowCell(CellView& view) const { storage::ShowCell(read_.row, store_.family, cursor_.cell(), view); }
  void Advance() { Perform(after_cell_); }
  // Whether the row has cells that have not been looked at.
  bool may_have_more() const { return !row_done_ && cursor_.has_cell(); }
  // The bound for MergedCursor::SkipTo, if the row has ended with a hint to a later one.
  const std::optional<std::string>& row_hint() const { return row_hint_; }

 private:
  // kNextColumn still reads the family markers of the column that it leaves, and kPastColumn does not.
  enum class Move : uint8_t { kNextCell, kNextColumn, kPastColumn, kEndRow, kSeek };
  struct Step {
    bool include;
    Move move;
  };

  CellView view() const {
    CellView view;
    ShowCell(view);
    return view;
  }

  // False if the column is not wanted and has been left.
  bool BeginColumn();
  Step Judge(const StoredCell& cell);
  Step CountVersion(const StoredCell& cell);
  Step ApplyFilter(Move move);
  bool IsVisible(const StoredCell& cell) const {
    return cell.sequence <= read_.read_point && !cell.HasExpired(read_.now);
  }
  // Returns whether the read is done with the marker's column.
  bool NoteMarker(const StoredCell& marker);
  bool has_passed_many_hidden() const {
    return hidden_in_succession_ >= DeletionSkipper::kCellsWorthSkipping;
  }
  // From the start of a column, or of a row if the read is reversed. False if it has not moved.
  bool SkipDeleted();

  void Perform(Move move);
  void LeaveColumn();
  void SeekColumn(std::string_view qualifier);
  void ReadFamilyMarkers();
  void FollowHint();

  const Store& store_;
  ReadState& read_;
  MergedCursor cursor_;
  MarkerTracker markers_;
  const FamilyQuery query_;
  const Timestamp oldest_unexpired_;
  const uint32_t versions_to_return_;
  const uint32_t versions_to_offer_;
  const bool leaves_at_last_version_;
  const bool wants_newest_of_all_;
  const bool fill_cache_;
  const bool is_for_one_row_;
  bool may_have_family_markers_;

  uint32_t hidden_in_succession_ = 0;
  std::unique_ptr<DeletionSkipper> skipper_;

  bool closed_ = false;
  bool row_done_ = false;
  size_t next_qualifier_ = 0;
  uint32_t cells_in_row_ = 0;
  uint32_t versions_offered_ = 0;
  uint32_t versions_returned_ = 0;
  Timestamp previous_timestamp_ = -1;
  CellType previous_type_ = CellType::kPut;
  Move after_cell_ = Move::kNextCell;
  // A filter's hint asks to pass over the versions above this timestamp in that column.
  std::optional<SeekHint> version_hint_;
  std::optional<std::string> row_hint_;
};

}  // namespace basalt::storage
