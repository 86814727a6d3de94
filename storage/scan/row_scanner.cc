#include "storage/scan/row_scanner.h"

#include <algorithm>
#include <limits>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "common/freed_memory.h"
#include "common/work_watch.h"
#include "storage/key_order.h"
#include "storage/scan/meta_key.h"

namespace basalt::storage {
namespace {

constexpr int32_t kFuel = 1024;
constexpr size_t kEffortOfFuel = 32 * kFuel;
constexpr size_t kTestsThatCostOneCell = 8;
// With this much a read has had a few hundred microseconds of an event loop.
constexpr uint32_t kRefuellingsWithoutWaiting = 16;

// The stored keys that a scan covers.
RowRange RangeOf(const ScanQuery& query, bool is_meta) {
  const auto bound = [&](const std::string& row, bool just_after) {
    std::string stored = is_meta ? EncodeMetaKey(row) : row;
    return just_after && !stored.empty() ? RowAfter(stored) : stored;
  };
  if (query.reversed)
    return {bound(query.stop_row, !query.include_stop_row), bound(query.start_row, query.include_start_row)};
  return {bound(query.start_row, !query.include_start_row), bound(query.stop_row, query.include_stop_row)};
}

FamilyQuery QueryFor(const Selection& selection, const std::string& family) {
  FamilyQuery query{.time_range = selection.time_range,
                    .max_versions = selection.max_versions,
                    .offset = selection.family_offset,
                    .limit = selection.family_limit};
  if (const auto named = selection.columns.find(family); named != selection.columns.end()) {
    query.qualifiers.assign(named->second.begin(), named->second.end());
  }
  if (const auto own = selection.family_time_ranges.find(family); own != selection.family_time_ranges.end())
    query.time_range = own->second;
  return query;
}

// Keeps the order within each family. Clang rejects libstdc++ 12's stable_sort, which calls a deprecated
// function.
void OrderFamilies(std::span<CellView> cells) {
  for (auto first = cells.begin(); first != cells.end();) {
    const std::string_view family = first->family;
    const auto last =
        std::find_if(first, cells.end(), [&](const CellView& cell) { return cell.family != family; });
    std::rotate(std::ranges::upper_bound(cells.begin(), first, family, {}, &CellView::family), first, last);
    first = last;
  }
}

// Room that is never used costs nothing, but the copies that doubling leaves behind cost as much as the row.
void MakeRoomInWideRow(std::vector<CellView>& cells) {
  constexpr size_t kWideRowCells = 16 << 10;
  constexpr size_t kLongestStep = 1 << 20;
  const size_t size = cells.size();
  if (size < kWideRowCells || cells.capacity() - size >= kFuel) return;
  const size_t step = std::max(size, std::min(7 * size, kLongestStep));
  // What a flush has just freed lies in pieces too small for this, and would stay resident beside it.
  if (step >= kLongestStep) ReturnFreedMemory();
  cells.reserve(size + step);
}

}  // namespace

RowScanner::RowScanner(const ReadView& view, const Selection& selection)
    : view_(view), selection_(selection) {
  read_.read_point = view.read_point;
  read_.now = view.now;
  read_.fuel = kFuel;
  read_.generation = view.snapshot.generation;
  // A writer has no read point that others could go by, and in meta a hint is not followed.
  if (view.read_point != std::numeric_limits<SequenceId>::max() && !view.snapshot.is_meta)
    read_.skippable_rows = &range_;
}

Status RowScanner::OpenStores(std::optional<std::string_view> only_row) {
  for (const auto& [family, qualifiers] : selection_.columns) {
    BASALT_TRY(view_.snapshot.Find(family).status());
    if (read_.raw && !qualifiers.empty())
      return {ErrorCode::kInvalidArgument, "Cannot specify any column for a raw scan"};
  }
  if (selection_.filter != nullptr) {
    BASALT_ASSIGN(filter_, MakeScanFilter(*selection_.filter, read_.reversed, read_.context.status,
                                          &read_.context.held_bytes));
    cost_of_cell_ = static_cast<int32_t>(
        std::min<size_t>(1 + (TestsPerCell(*selection_.filter) / kTestsThatCostOneCell), kFuel));
    read_.fuel = kFuel / cost_of_cell_;
    read_.filter = filter_.get();
    whole_rows_ = filter_->JudgesWholeRows();
    filter_remembers_ = filter_->AffectsLaterRows();
  }
  stores_.reserve(selection_.columns.empty() ? view_.snapshot.stores.size() : selection_.columns.size());
  for (const Store& store : view_.snapshot.stores) {
    const bool is_private = view_.snapshot.is_meta && store.family == kPrivateMetaFamily;
    if ((is_private || !selection_.columns.empty()) && !selection_.columns.contains(store.family)) continue;
    const bool on_demand =
        filter_ != nullptr && selection_.families_on_demand && !filter_->NeedsFamily(store.family);
    const bool fill_cache = view_.always_caches || (selection_.cache_blocks && store.settings.block_cache);
    (on_demand ? stores_on_demand_ : stores_)
        .emplace_back(store, QueryFor(selection_, store.family), read_, fill_cache, only_row);
  }
  cells_.reserve(12);
  return read_.context.status;
}

Status RowScanner::Get(std::string_view row, IoMode mode, RowSink& sink) {
  single_row_ = true;
  range_.start = view_.snapshot.is_meta ? EncodeMetaKey(row) : row;
  read_.context.io_mode = mode;
  BASALT_TRY(OpenStores(range_.start));
  return Next({}, mode, sink).status();
}

Status RowScanner::Open(const ScanQuery& query, const RowRange& region_rows) {
  read_.raw = query.raw;
  read_.reversed = query.reversed;
  read_.batched = query.batch_size > 0;
  batch_size_ = query.batch_size;
  range_ = RangeOf(query, view_.snapshot.is_meta).Intersect(region_rows);
  ended_ = range_.IsEmpty();
  BASALT_TRY(OpenStores(std::nullopt));
  if (read_.reversed && !stores_on_demand_.empty()) {
    return Error(
        ErrorCode::kInvalidArgument,
        "Reverse scan with loading CFs on demand is not supported: the filter does not need the family "
        "'{}'. Leave it out, or switch off the loading of families on demand",
        ToPrintable(stores_on_demand_.front().store().family));
  }
  if (whole_rows_ && batch_size_ > 0) {
    return {ErrorCode::kInvalidArgument,
            "a scan cannot have both a batch size and a filter that judges whole rows"};
  }
  return {};
}

Result<ScanProgress> RowScanner::Next(const ScanLimits& limits, IoMode mode, RowSink& sink) {
  if (mode == IoMode::kNoWait && filter_ != nullptr && MayRunLong(*selection_.filter)) {
    return Status(ErrorCode::kWouldBlock, "the filter may run long");
  }
  read_.context.io_mode = mode;
  past_deadline_ = false;
  if (!ended_ && !std::exchange(started_, true)) {
    for (StoreScanner& store : stores_) store.rows().Start(read_.reversed ? range_.end : range_.start);
    ended_ = !FindRow();
    for (StoreScanner& store : stores_on_demand_) {
      if (!ended_) store.rows().Start(row_stores_.front()->rows().row());
    }
  }
  Call call{.limits = limits, .sink = sink, .rows = last_result_was_open_ && !row_was_cut_ ? 1U : 0U};
  std::optional<ScanStop> stop = LimitReached(call);
  while (!stop && read_.context.status.ok()) stop = Step(call);
  // The step to the next row has kept the last one's blocks, which an idle scanner must not hold.
  if (cells_.empty()) read_.context.kept_blocks.clear();
  BASALT_TRY(read_.context.status);
  call.progress.stop = *stop;
  return call.progress;
}

[[gnu::always_inline]] inline std::optional<ScanStop> RowScanner::LimitReached(const Call& call) const {
  if (call.rows >= call.limits.max_rows) return ScanStop::kRowLimit;
  if (!within_row_ && filter_ != nullptr && filter_->IsDone()) return ScanStop::kFilterDone;
  const bool is_full = call.results > 0 && call.bytes >= call.limits.max_bytes;
  // HBase stops at the cell that fills a reply without looking further, and scan metrics count the extra
  // call.
  if (is_full && call.limits.cut_rows_by_size && !whole_rows_) return ScanStop::kSizeLimit;
  if (ended_) return ScanStop::kEnd;
  if (call.results >= call.limits.max_results) return ScanStop::kResultLimit;
  if (is_full) return ScanStop::kSizeLimit;
  if (past_deadline_) return ScanStop::kDeadline;
  return std::nullopt;
}

std::optional<ScanStop> RowScanner::Step(Call& call) {
  if (!within_row_) {
    within_row_ = true;
    row_key_rejected_ = filter_ != nullptr && filter_->RejectsRowKey(read_.row);
    // Going forwards, HBase still passes the cells of such a row through the filter.
    read_.row_abandoned = row_key_rejected_ && (!filter_remembers_ || read_.reversed || filter_->IsDone());
    if (--read_.fuel < 0 && !Refuel(call)) return std::nullopt;
  }
  Fill fill = FillRow(call);
  if (fill == Fill::kRowEnded && filter_ != nullptr && !row_joined_ && PassesRowFilter() &&
      !stores_on_demand_.empty()) {
    JoinStoresOnDemand();
    fill = FillRow(call);
  }
  if (!read_.context.status.ok()) return std::nullopt;
  if (fill == Fill::kRowEnded) {
    FinishRow(call);
  } else if (!cells_.empty()) {
    row_was_cut_ = true;
    Deliver(call, true);
  }
  return LimitReached(call);
}

[[gnu::flatten]] bool RowScanner::FindRow() {
  row_stores_.resize(0);
  std::string_view row;
  for (StoreScanner& store : stores_) {
    if (!store.has_row()) continue;
    const int order = row_stores_.empty() ? 0 : CompareKeys(store.rows().row(), row);
    if (order != 0 && (order < 0) == read_.reversed) continue;
    if (order != 0) row_stores_.resize(0);
    row_stores_.push_back(&store);
    row = store.rows().row();
  }
  if (row_stores_.empty()) return false;
  if (single_row_      ? !SameKey(row, range_.start)
      : read_.reversed ? row < range_.start
                       : !range_.end.empty() && !Precedes(row, range_.end))
    return false;

  read_.row = row;
  if (view_.snapshot.is_meta) read_.row = decoded_row_ = DecodeMetaKey(row);
  for (StoreScanner* store : row_stores_) store->BeginRow();
  next_store_ = 0;
  return true;
}

[[gnu::always_inline]] inline void RowScanner::LeaveRow() {
  within_row_ = row_was_cut_ = row_joined_ = false;
  if (single_row_) {
    ended_ = true;
    return;
  }
  for (StoreScanner* store : row_stores_) {
    // A hint is in the order of plain bytes, which is not meta's.
    if (!store->row_hint() || view_.snapshot.is_meta) {
      store->rows().NextRow();
    } else {
      store->rows().SkipTo(*store->row_hint());
    }
  }
  read_.row = {};
  ended_ = !FindRow();
}

RowScanner::Fill RowScanner::FillRow(Call& call) {
  while (next_store_ < row_stores_.size() && !read_.row_abandoned) {
    StoreScanner& store = *row_stores_[next_store_];
    cell_bytes_ += store.TakePlainCells(BytesBeforeCut(call), cells_);
    switch (store.may_have_more() ? store.FindCell() : StoreScanner::Found::kEndOfRow) {
      case StoreScanner::Found::kCell:
        if (const std::optional<Fill> cut = TakeCell(store, call)) return *cut;
        break;
      case StoreScanner::Found::kEndOfRow:
        // As in HBase, a family in which the filter gives up is not read again, even if the filter revives.
        if (filter_remembers_ && filter_->IsDone()) store.Close();
        ++next_store_;
        break;
      case StoreScanner::Found::kOutOfFuel:
        if (!Refuel(call)) return Fill::kFailed;
        MakeRoomInWideRow(cells_);
        if (past_deadline_ && call.limits.cut_rows_by_time && !whole_rows_) return Fill::kDeadline;
        break;
    }
  }
  return Fill::kRowEnded;
}

[[gnu::always_inline]] inline std::optional<RowScanner::Fill> RowScanner::TakeCell(StoreScanner& store,
                                                                                   Call& call) {
  if (row_key_rejected_) [[unlikely]] {
    store.Advance();
    return std::nullopt;
  }
  CellView& cell = cells_.emplace_back();
  store.ShowCell(cell);
  if (filter_ != nullptr) filter_->Transform(cell);
  cell_bytes_ += ReplyBytesOf(cell);
  store.rows().KeepCell();
  store.Advance();

  if (cells_.size() == batch_size_ && RowMayHaveMore()) return Fill::kBatchFull;
  if (call.bytes + cell_bytes_ >= call.limits.max_bytes && call.limits.cut_rows_by_size && !whole_rows_ &&
      RowMayHaveMore()) {
    return Fill::kSizeLimit;
  }
  if (cell_bytes_ > view_.max_row_bytes) [[unlikely]] {
    read_.context.Fail(Error(ErrorCode::kRowTooBig,
                             "row {} has more than {} bytes; scan it in batches or with partial results",
                             ToPrintable(read_.row), view_.max_row_bytes));
    return Fill::kFailed;
  }
  return std::nullopt;
}

inline uint64_t RowScanner::BytesBeforeCut(const Call& call) const {
  const auto below = [](uint64_t limit, uint64_t used) { return limit - std::min(limit, used); };
  const uint64_t in_row = below(view_.max_row_bytes, cell_bytes_);
  if (!call.limits.cut_rows_by_size) return in_row;
  return std::min(in_row, below(call.limits.max_bytes, call.bytes + cell_bytes_));
}

bool RowScanner::RowMayHaveMore() const {
  return std::any_of(row_stores_.begin() + next_store_, row_stores_.end(),
                     [](const StoreScanner* store) { return store->may_have_more(); });
}

bool RowScanner::PassesRowFilter() {
  if (cells_.empty()) return false;
  if (whole_rows_) filter_->EditRow(cells_);
  // A row that the filter has emptied has not been rejected.
  if (cells_.empty() || !filter_->RejectsRow()) return true;
  cells_.clear();
  return false;
}

void RowScanner::JoinStoresOnDemand() {
  const std::string_view row = row_stores_.front()->rows().row();
  row_joined_ = true;
  read_.row_abandoned = false;
  next_store_ = row_stores_.size();
  for (StoreScanner& store : stores_on_demand_) {
    store.rows().SkipTo(row);
    if (!store.has_row() || store.rows().row() != row) continue;
    store.BeginRow();
    row_stores_.push_back(&store);
  }
}

[[gnu::always_inline]] inline void RowScanner::FinishRow(Call& call) {
  if (row_joined_) OrderFamilies(cells_);
  ++call.progress.rows_scanned;
  if (cells_.empty() && !row_was_cut_) {
    ++call.progress.rows_filtered;
    cell_bytes_ = 0;
    read_.context.kept_blocks.clear();
  } else {
    if (!cells_.empty()) Deliver(call, false);
    ++call.rows;
  }
  if (filter_ != nullptr) filter_->Reset();
  LeaveRow();
}

[[gnu::always_inline]] inline void RowScanner::Deliver(Call& call, bool more_in_row) {
  call.sink.Add(cells_, more_in_row);
  ++call.results;
  call.bytes += std::exchange(cell_bytes_, 0);
  last_result_was_open_ = more_in_row;
  cells_.clear();
  read_.context.kept_blocks.clear();
}

bool RowScanner::Refuel(Call& call) {
  read_.fuel = kFuel / cost_of_cell_;
  if (Status stop = WorkWatch::Spend(kEffortOfFuel); !stop.ok()) read_.context.Fail(std::move(stop));
  if (read_.context.io_mode == IoMode::kNoWait && ++call.refuellings > kRefuellingsWithoutWaiting) {
    read_.context.Fail({ErrorCode::kWouldBlock, "the read is too long for an event loop"});
  }
  past_deadline_ = call.limits.deadline && view_.clock.Steady() >= *call.limits.deadline;
  return read_.context.status.ok();
}

}  // namespace basalt::storage
