#include "storage/scan/store_scanner.h"

#include <algorithm>
#include <utility>

#include "basalt/bytes.h"
#include "common/hash.h"

namespace basalt::storage {
namespace {

constexpr uint32_t kAllVersions = std::numeric_limits<uint32_t>::max();

uint32_t VersionsToReturn(const Store& store, const FamilyQuery& query, const ReadState& read) {
  return read.raw ? query.max_versions : std::min(query.max_versions, store.settings.max_versions);
}

// A filter is offered every version that the family keeps, so it may pick an older one.
uint32_t VersionsToOffer(const Store& store, const FamilyQuery& query, const ReadState& read) {
  if (read.filter == nullptr || (store.settings.new_version_behavior && !read.raw))
    return VersionsToReturn(store, query, read);
  return read.raw ? kAllVersions : store.settings.max_versions;
}

// A raw scan goes on, because markers after the last version are returned too. So does HBase unless columns
// are named, which shows in whether a batch says that its row may go on; Java's client counts rows by that.
bool LeavesAtLastVersion(const FamilyQuery& query, const ReadState& read) {
  return !read.raw && !(read.batched && query.qualifiers.empty());
}

// A marker above the range still hides cells within it, and under the write-order rules so can a put.
bool MayAffect(const StoreFileSummary& run, const Store& store, const TimeRange& range) {
  if (run.max_timestamp < range.from) return false;
  return run.min_timestamp < range.to || run.marker_count > 0 || store.settings.new_version_behavior;
}

}  // namespace

StoreScanner::StoreScanner(const Store& store, FamilyQuery query, ReadState& read, bool fill_cache,
                           std::optional<std::string_view> only_row)
    : store_(store),
      read_(read),
      cursor_(read.reversed),
      markers_(store.settings),
      query_(std::move(query)),
      oldest_unexpired_(read.raw ? 0 : store.OldestUnexpired(read.now)),
      versions_to_return_(VersionsToReturn(store, query_, read)),
      versions_to_offer_(VersionsToOffer(store, query_, read)),
      leaves_at_last_version_(LeavesAtLastVersion(query_, read)),
      wants_newest_of_all_(versions_to_offer_ == 1 && leaves_at_last_version_ && read.filter == nullptr &&
                           query_.qualifiers.empty() && query_.offset == 0 && !query_.limit),
      fill_cache_(fill_cache),
      is_for_one_row_(only_row.has_value()),
      may_have_family_markers_(store.active->has_family_markers()) {
  if (!store.active->empty()) cursor_.Add(store.active->NewCursor());
  for (const auto& frozen : store.frozen) {
    cursor_.Add(frozen->NewCursor());
    may_have_family_markers_ |= frozen->has_family_markers();
  }
  const uint64_t row_hash = only_row && !store.runs.empty() ? Hash64(*only_row) : 0;
  const bool is_sampled = ReadCost::IsSampled();
  // First all the filters, so that their cache misses overlap.
  absl::InlinedVector<std::pair<const Run*, BloomProbe>, kMaxRuns> probes;
  for (const auto& run : store.runs) {
    if (!MayAffect(run->summary(), store, query_.time_range)) continue;
    if (is_sampled && only_row) run->read_cost().ChargeSample(ReadCost::kOfFilter);
    probes.emplace_back(run.get(),
                        only_row ? run->ProbeRow(*only_row, row_hash, read.context) : BloomProbe(true));
  }
  for (const auto& [run, probe] : probes) {
    if (!probe.MayContain()) continue;
    if (is_sampled) run->read_cost().ChargeSample(ReadCost::kOfSeek);
    cursor_.Add(run->NewCursor(read.context, fill_cache));
    may_have_family_markers_ |= run->summary().marker_count > 0;
  }
}

void StoreScanner::BeginRow() {
  markers_.BeginRow();
  row_done_ = false;
  next_qualifier_ = 0;
  cells_in_row_ = 0;
  version_hint_.reset();
  row_hint_.reset();
  if (has_passed_many_hidden() && read_.reversed) [[unlikely]] {
    SkipDeleted();
  }
}

StoreScanner::Found StoreScanner::FindCell() {
  while (may_have_more()) {
    if (--read_.fuel < 0) return Found::kOutOfFuel;
    if (cursor_.starts_column()) {
      if (has_passed_many_hidden() && !read_.reversed && SkipDeleted()) [[unlikely]] {
        continue;
      }
      if (!BeginColumn()) continue;
    }
    Step step = Judge(cursor_.cell());
    if (step.include && ++cells_in_row_ > query_.offset) {
      if (query_.limit && cells_in_row_ - query_.offset >= *query_.limit) step.move = Move::kEndRow;
      after_cell_ = step.move;
      return Found::kCell;
    }
    Perform(step.move);
  }
  return Found::kEndOfRow;
}

[[gnu::always_inline]] inline bool StoreScanner::BeginColumn() {
  markers_.BeginColumn();
  versions_offered_ = versions_returned_ = 0;
  previous_timestamp_ = -1;
  if (query_.qualifiers.empty()) return true;

  const std::string_view qualifier = cursor_.cell().qualifier;
  const auto& wanted = query_.qualifiers;
  next_qualifier_ =
      std::lower_bound(wanted.begin() + next_qualifier_, wanted.end(), qualifier) - wanted.begin();
  if (next_qualifier_ == wanted.size()) {
    row_done_ = true;
    return false;
  }
  if (wanted[next_qualifier_] == qualifier) return true;
  SeekColumn(wanted[next_qualifier_]);
  return false;
}

[[gnu::always_inline]] inline StoreScanner::Step StoreScanner::Judge(const StoredCell& cell) {
  constexpr Step kSkipCell{false, Move::kNextCell};
  constexpr Step kSkipColumn{false, Move::kNextColumn};
  if (!IsVisible(cell)) return kSkipCell;
  if (cell.timestamp < oldest_unexpired_ && store_.settings.min_versions == 0) return kSkipColumn;
  if (!read_.raw) {
    if (cell.IsMarker()) {
      ++hidden_in_succession_;
      return NoteMarker(cell) ? Step{false, Move::kPastColumn} : kSkipCell;
    }
    if (const Fate fate = markers_.Judge(cell); fate != Fate::kLive) {
      ++hidden_in_succession_;
      return fate == Fate::kHidden ? kSkipCell : kSkipColumn;
    }
    hidden_in_succession_ = 0;
  }
  if (cell.timestamp >= query_.time_range.to) return kSkipCell;
  if (cell.timestamp < query_.time_range.from) return kSkipColumn;
  if (version_hint_) [[unlikely]] {
    if (cell.qualifier == version_hint_->qualifier && cell.timestamp > version_hint_->timestamp)
      return kSkipCell;
    version_hint_.reset();
  }
  const Step step = CountVersion(cell);
  return step.include && read_.filter != nullptr ? ApplyFilter(step.move) : step;
}

inline StoreScanner::Step StoreScanner::CountVersion(const StoredCell& cell) {
  // Writes with the same coordinates are one version, and the latest has come first.
  if (cell.timestamp == previous_timestamp_ && cell.type == previous_type_) return {false, Move::kNextCell};
  previous_timestamp_ = cell.timestamp;
  previous_type_ = cell.type;
  if (!cell.IsMarker()) ++versions_offered_;
  if (versions_offered_ > versions_to_offer_) return {false, Move::kNextColumn};
  if (cell.timestamp < oldest_unexpired_ && versions_offered_ > store_.settings.min_versions) {
    // When columns are named, HBase returns the first expired version past MIN_VERSIONS, unless the last
    // version that it had to keep was expired too.
    const bool is_returned = !query_.qualifiers.empty() && !store_.settings.new_version_behavior;
    return {is_returned, Move::kNextColumn};
  }
  const bool ends_with_expired =
      cell.timestamp < oldest_unexpired_ && versions_offered_ == store_.settings.min_versions;
  const bool is_last =
      ends_with_expired || (versions_offered_ == versions_to_offer_ && leaves_at_last_version_);
  return {true, is_last ? Move::kNextColumn : Move::kNextCell};
}

StoreScanner::Step StoreScanner::ApplyFilter(Move move) {
  ScanFilter& filter = *read_.filter;
  if (filter.IsDone()) return {false, Move::kEndRow};
  const auto exclude = [&](Move next) {
    read_.row_abandoned = filter.HasRejectedRow();
    return Step{false, read_.row_abandoned ? Move::kEndRow : next};
  };
  switch (filter.Judge(view())) {
    case Verdict::kSkip: return exclude(move);
    case Verdict::kNextColumn: return exclude(Move::kNextColumn);
    case Verdict::kNextRow: return exclude(Move::kEndRow);
    case Verdict::kSeek: return exclude(Move::kSeek);
    case Verdict::kInclude: break;
    case Verdict::kIncludeAndNextColumn: move = Move::kNextColumn; break;
    case Verdict::kIncludeAndNextRow: move = Move::kEndRow; break;
  }
  // The filter sees versions past the last that is returned, since it may count them.
  if (++versions_returned_ > versions_to_return_)
    return {false, move == Move::kEndRow ? move : Move::kNextColumn};
  return {true, move};
}

bool StoreScanner::NoteMarker(const StoredCell& marker) {
  // Where deleted cells are kept, a read of the past does not see the markers of its future.
  const bool sees_later_markers = store_.settings.keep_deleted_cells == KeepDeletedCells::kFalse;
  // What follows a marker below the range is below it too.
  if (marker.timestamp < query_.time_range.from) return true;
  if (!sees_later_markers && marker.timestamp >= query_.time_range.to) return false;
  markers_.AddMarker(marker);
  return markers_.EndsColumn(marker);
}

bool StoreScanner::SkipDeleted() {
  hidden_in_succession_ = 0;
  const bool sees_deleted_cells = store_.settings.keep_deleted_cells != KeepDeletedCells::kFalse &&
                                  query_.time_range.to != kLatestTimestamp;
  if (read_.skippable_rows == nullptr || sees_deleted_cells) return false;
  const std::string row(cursor_.row());
  if (skipper_ == nullptr) {
    skipper_ = std::make_unique<DeletionSkipper>(
        store_, read_.context, fill_cache_, DeletedSpans::Reader{read_.generation, read_.read_point},
        is_for_one_row_ ? RowRange{row, RowAfter(row)} : *read_.skippable_rows, read_.reversed);
  }
  DeletionSkipper::Skip skip = read_.reversed
                                   ? skipper_->Backwards(row)
                                   : skipper_->Forwards({row, std::string(cursor_.cell().qualifier)});
  read_.fuel -= static_cast<int32_t>(skip.steps);
  if (read_.reversed ? skip.to.row <= row : skip.to.row > row) {
    row_hint_ = std::move(skip.to.row);
    row_done_ = true;
  } else if (!read_.reversed && skip.to.qualifier > cursor_.cell().qualifier) {
    SeekColumn(skip.to.qualifier);
  } else {
    return false;
  }
  if (skip.may_go_on) hidden_in_succession_ = DeletionSkipper::kCellsWorthSkipping;
  return true;
}

void StoreScanner::Perform(Move move) {
  switch (move) {
    case Move::kNextCell: cursor_.NextCell(); break;
    case Move::kNextColumn: LeaveColumn(); break;
    case Move::kPastColumn: cursor_.NextColumn(); break;
    case Move::kEndRow: row_done_ = true; break;
    case Move::kSeek: FollowHint(); break;
  }
}

inline void StoreScanner::LeaveColumn() {
  if (!query_.qualifiers.empty() && ++next_qualifier_ == query_.qualifiers.size()) {
    row_done_ = true;
  } else if (!cursor_.cell().qualifier.empty() || (!may_have_family_markers_ && read_.filter == nullptr)) {
    cursor_.NextColumn();
  } else if (query_.qualifiers.empty()) {
    // Family markers may follow. As in HBase, a filter is then shown the versions that it asked to pass over.
    cursor_.NextCell();
  } else {
    ReadFamilyMarkers();
  }
}

void StoreScanner::SeekColumn(std::string_view qualifier) {
  if (cursor_.cell().qualifier.empty() && !read_.raw) ReadFamilyMarkers();
  if (cursor_.has_cell() && cursor_.cell().qualifier < qualifier) cursor_.SeekColumn(qualifier);
}

// Family markers share the empty column with ordinary cells. To leave it without reading them would bring
// deleted cells of other columns back.
void StoreScanner::ReadFamilyMarkers() {
  do {
    const StoredCell& cell = cursor_.cell();
    --read_.fuel;
    if (!may_have_family_markers_ || (cell.CoversFamily() && IsVisible(cell) && NoteMarker(cell))) {
      hidden_in_succession_ += static_cast<uint32_t>(cell.IsMarker());
      cursor_.NextColumn();
      return;
    }
    cursor_.NextCell();
  } while (cursor_.has_cell() && !cursor_.starts_column());
}

void StoreScanner::FollowHint() {
  const StoredCell& cell = cursor_.cell();
  std::optional<SeekHint> hint = read_.filter->Hint(view());
  if (hint && hint->row) {
    if (read_.reversed ? *hint->row < read_.row : *hint->row > read_.row) {
      row_hint_ = read_.reversed ? RowAfter(*hint->row) : *std::move(hint->row);
      row_done_ = true;
      return;
    }
    hint.reset();
  }
  if (hint && hint->qualifier > cell.qualifier) {
    SeekColumn(hint->qualifier);
  } else {
    cursor_.NextCell();
  }
  // Versions are stepped through, not jumped over, so that the markers among them are still read.
  if (hint && hint->timestamp != kLatestTimestamp) version_hint_ = std::move(hint);
}

}  // namespace basalt::storage
