#include "storage/scan/deletion_skipper.h"

#include <algorithm>
#include <utility>

#include "basalt/bytes.h"

namespace basalt::storage {
namespace {

// The read checks its limits between calls.
constexpr uint32_t kMostStepsInCall = 1024;

}  // namespace

DeletionSkipper::DeletionSkipper(const Store& store, ReadContext& context, bool fill_cache,
                                 DeletedSpans::Reader reader, RowRange rows, bool reversed)
    : store_(store),
      context_(context),
      reader_(reader),
      rows_(std::move(rows)),
      cursor_(reversed),
      markers_(store.settings) {
  cursor_.Add(store.active->NewCursor());
  for (const auto& frozen : store.frozen) cursor_.Add(frozen->NewCursor());
  for (const auto& run : store.runs) cursor_.Add(run->NewCursor(context, fill_cache));
}

DeletionSkipper::Skip DeletionSkipper::Forwards(const ColumnKey& from) {
  const auto [start, next_jump] = store_.active->deleted_spans().JumpForwards(from, reader_);
  Skip skip{.to = start};
  if (!rows_.Contains(start.row)) return skip;
  for (cursor_.Start(start.row); cursor_.has_row(); cursor_.NextRow()) {
    const std::string_view row = cursor_.row();
    if (row != skip.to.row) {
      skip.to.row = row;
      skip.to.qualifier.clear();
    }
    skip.may_go_on = next_jump && row > *next_jump;
    if (skip.may_go_on || !rows_.Contains(row)) break;
    if (!PassesRow(skip.to.qualifier, skip)) {
      if (cursor_.cell().qualifier > skip.to.qualifier) skip.to.qualifier = cursor_.cell().qualifier;
      break;
    }
    skip.to.row.push_back('\0');
    skip.to.qualifier.clear();
  }
  Remember(start, skip.to, skip, start != from);
  return skip;
}

DeletionSkipper::Skip DeletionSkipper::Backwards(std::string_view row) {
  const ColumnKey from{RowAfter(row)};
  const auto [reached, next_jump] = store_.active->deleted_spans().JumpBackwards(from, reader_);
  const ColumnKey end{reached.qualifier.empty() ? reached.row : RowAfter(reached.row)};
  Skip skip{.to = end};
  for (cursor_.Start(end.row); cursor_.has_row(); cursor_.NextRow()) {
    skip.to.row = cursor_.row();
    skip.may_go_on = next_jump && skip.to.row < *next_jump;
    if (skip.may_go_on || !rows_.Contains(skip.to.row) || !PassesRow({}, skip)) {
      skip.to.row.push_back('\0');
      break;
    }
  }
  Remember(skip.to, end, skip, end != from);
  return skip;
}

bool DeletionSkipper::PassesRow(std::string_view first, Skip& skip) {
  markers_.BeginRow();
  while (cursor_.has_cell()) {
    skip.may_go_on = ++skip.steps >= kMostStepsInCall;
    if (skip.may_go_on) return false;
    const StoredCell& cell = cursor_.cell();
    // The empty column is read in any case, for its family markers.
    if (!cell.qualifier.empty() && cell.qualifier < first) {
      cursor_.SeekColumn(first);
      continue;
    }
    if (cursor_.starts_column()) markers_.BeginColumn();
    bool ends_column = false;
    if (cell.sequence <= reader_.read_point && cell.IsMarker()) {
      markers_.AddMarker(cell);
      ends_column = markers_.EndsColumn(cell);
    } else if (cell.sequence <= reader_.read_point && cell.qualifier >= first) {
      const Fate fate = markers_.Judge(cell);
      if (MayBeLive(cell, fate)) return false;
      ends_column = fate == Fate::kRestOfColumnHidden && !cell.qualifier.empty();
    }
    if (ends_column) {
      cursor_.NextColumn();
    } else {
      cursor_.NextCell();
    }
  }
  return true;
}

// Under the write-order rules, a put that expires uncovers the versions that it had pushed out.
bool DeletionSkipper::MayBeLive(const StoredCell& put, Fate fate) const {
  return fate == Fate::kLive || (put.ttl_ms != kNoTtl && store_.settings.new_version_behavior);
}

// A short stretch is worth its room only next to a known one. And a cursor that has failed looks exhausted.
void DeletionSkipper::Remember(const ColumnKey& start, const ColumnKey& end, const Skip& skip,
                               bool has_jumped) {
  if (context_.status.ok() && (has_jumped || skip.may_go_on || skip.steps >= kCellsWorthSkipping))
    store_.active->deleted_spans().NoteDeleted(start, end, reader_);
}

}  // namespace basalt::storage
