#include "storage/region/region_writer.h"

#include <algorithm>
#include <limits>

#include "common/atomic_maximum.h"
#include "common/errors.h"
#include "common/hash.h"
#include "storage/region/edit_builder.h"

namespace basalt::storage {
namespace {

// Maintenance looks at memory and at the disk's free space each time that memstores have grown by this much.
constexpr uint64_t kBytesBetweenChecks = 4 << 20;
// Appends can make an edit far larger than its request.
constexpr size_t kMaxEditBytes = size_t{768} << 20;
constexpr size_t kCellsWorthKeepingRoomFor = 256;

// Writers see every edit, durable or not: their replies wait for whatever they have seen.
ReadView WriterView(const Snapshot& snapshot, Timestamp stamp, const EngineContext& engine) {
  return {snapshot,
          std::numeric_limits<SequenceId>::max(),
          stamp,
          engine.clock,
          snapshot.settings.max_row_bytes.value_or(engine.options.max_row_bytes),
          true};
}

uint64_t MaxCellBytes(const Snapshot& snapshot, const EngineContext& engine) {
  return snapshot.settings.max_cell_bytes.value_or(engine.options.max_cell_bytes);
}

Durability StrongestOf(const AtomicWrite& write, const TableSettings& table) {
  Durability strongest = Durability::kSkipWal;
  for (const Mutation& mutation : write.mutations) {
    strongest = std::max(
        strongest, mutation.durability == Durability::kUseDefault ? table.durability : mutation.durability);
  }
  return strongest;
}

LogPosition AppendTo(Log& log, const Edit& edit) {
  return log.Append(edit.MaxEncodedSize(), [&](char* out) { return edit.Encode(out); });
}

const Mutation* FindWithNonce(const AtomicWrite& write) {
  const auto found = std::ranges::find_if(write.mutations,
                                          [](const Mutation& mutation) { return mutation.nonce.value != 0; });
  return found == write.mutations.end() ? nullptr : &*found;
}

using EditCells = std::vector<EditCell>::const_iterator;

// Of the first few rows from `next` on. Returns where they end.
EditCells PrefetchFirstRows(const Memstore& memstore, EditCells next, EditCells end) {
  if (next->row.data() == std::prev(end)->row.data()) return end;
  RowsToPrefetch rows;
  for (; next != end && rows.size() < kRowsToPrefetch; ++next) {
    if (rows.empty() || rows.back().data() != next->row.data()) rows.push_back(next->row);
  }
  memstore.PrefetchRows(rows);
  return next;
}

}  // namespace

RegionWriter::RegionWriter(EngineContext& engine, const RegionInfo& info, const std::string& region,
                           SnapshotHolder& snapshots, const Manifest& manifest)
    : engine_(engine),
      info_(info),
      snapshots_(snapshots),
      read_point_(manifest.flushed_sequence),
      last_{.sequence = manifest.flushed_sequence},
      clock_(manifest.last_stamp),
      nonces_(engine.budget, manifest, engine.clock.NowMillis()),
      edit_{.region = region} {}

Result<WriteOutcome> RegionWriter::Apply(const AtomicWrite& write, IoMode mode) {
  for (IoMode locked_mode = IoMode::kNoWait;;) {
    Obstacle obstacle = Obstacle::kNone;
    Result<WriteOutcome> outcome = TryApply(write, locked_mode, obstacle);
    if (obstacle == Obstacle::kNone || mode == IoMode::kNoWait) return outcome;
    if (obstacle == Obstacle::kNeedsNextMillisecond) {
      engine_.clock.Sleep(std::chrono::microseconds(200));
    } else {
      // The next try may wait under the lock, so that it is sure to finish, but will hardly ever have to.
      BASALT_TRY(WarmCache(write));
      locked_mode = IoMode::kMayWait;
    }
  }
}

Status RegionWriter::WarmCache(const AtomicWrite& write) const {
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.Get();
  std::vector<EditCell> unused;
  EditBuilder builder(WriterView(*snapshot, engine_.clock.NowMillis(), engine_), info_.rows,
                      MaxCellBytes(*snapshot, engine_), IoMode::kMayWait, unused);
  const Result<bool> built = builder.Build(write);
  // The real attempt meets any other error again. For this one it would wait under the lock, and with it
  // every event loop that writes to the region.
  return built.status().code() == ErrorCode::kIoError ? built.status() : Status();
}

Status RegionWriter::CheckOpenForWrites(const Snapshot& snapshot) const {
  if (closed_)
    return Error(ErrorCode::kNotServingRegion, "region {} of table {} is closing", edit_.region,
                 snapshot.table);
  if (snapshot.settings.read_only)
    return Error(ErrorCode::kInvalidArgument, "table {} is read only", snapshot.table);
  return engine_.CheckWritable();
}

Result<WriteOutcome> RegionWriter::TryApply(const AtomicWrite& write, IoMode mode, Obstacle& obstacle) {
  const Timestamp arrival = write.arrival != 0 ? write.arrival : engine_.clock.NowMillis();
  const Mutation* with_nonce = FindWithNonce(write);
  const uint64_t row_hash = with_nonce != nullptr ? Hash64(with_nonce->row) : 0;

  const MutexLock lock(mutex_);
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.Get();
  BASALT_TRY(CheckOpenForWrites(*snapshot));
  const bool is_repeat =
      with_nonce != nullptr && nonces_.spent().Contains(KeyOf(with_nonce->nonce, row_hash));
  if (const NonceRecord* answer = is_repeat ? nonces_.Find(with_nonce->nonce, row_hash) : nullptr)
    return WriteOutcome{.receipt = last_, .cells = DecodeResultCells(answer->result)};

  for (Timestamp stamp = clock_.StampFor(arrival);;) {
    edit_.cells.clear();
    EditBuilder builder(WriterView(*snapshot, stamp, engine_), info_.rows, MaxCellBytes(*snapshot, engine_),
                        mode, edit_.cells);
    const Result<bool> holds = is_repeat ? builder.Recall(write) : builder.Build(write);
    if (holds.status().code() == ErrorCode::kWouldBlock) obstacle = Obstacle::kNeedsDisk;
    BASALT_TRY(holds.status());
    if (is_repeat) return WriteOutcome{.receipt = last_, .cells = builder.TakeResults()};
    if (!*holds || edit_.cells.empty()) return WriteOutcome{.receipt = last_, .applied = *holds};

    if (clock_.WouldHideAny(builder.stamped_rows(), stamp)) {
      const std::optional<Timestamp> later = clock_.NextStamp(engine_.clock);
      if (!later) {
        obstacle = Obstacle::kNeedsNextMillisecond;
        return Status(ErrorCode::kWouldBlock, "the row was deleted in this millisecond");
      }
      stamp = *later;
      continue;
    }

    std::vector<Cell> results = builder.TakeResults();
    edit_.stamp = stamp;
    edit_.nonce.reset();
    if (with_nonce != nullptr)
      edit_.nonce = NonceRecord{with_nonce->nonce, row_hash, stamp, EncodeResultCells(results)};
    const size_t edit_bytes = edit_.MaxEncodedSize();
    if (edit_bytes > kMaxEditBytes) {
      edit_.nonce.reset();
      return Error(ErrorCode::kInvalidArgument,
                   "one atomic write cannot have more than {} MiB of changes and results",
                   kMaxEditBytes >> 20);
    }
    BASALT_TRY(engine_.CheckRoomFor(edit_bytes));
    Commit(*snapshot, StrongestOf(write, snapshot->settings));
    return WriteOutcome{.receipt = last_, .cells = std::move(results)};
  }
}

void RegionWriter::Commit(const Snapshot& snapshot, Durability durability) {
  edit_.sequence = last_.sequence + 1;
  if (durability != Durability::kSkipWal) {
    edit_.previous_logged = std::exchange(last_logged_, edit_.sequence);
    const LogPosition position = AppendTo(engine_.log(), edit_);
    if (!active_.first_record) active_.first_record = position;
    // Nothing else holds back asynchronous writers that are faster than the disk.
    if (durability >= Durability::kSyncWal || engine_.log().queued_bytes() > engine_.budget.log_queue_limit())
      last_.barrier.written = position;
    if (durability == Durability::kFsyncWal) last_.barrier.synced = position;
  }
  Insert(snapshot, edit_);
  if (edit_.nonce) nonces_.Add(*std::move(edit_.nonce));
  if (edit_.cells.capacity() > kCellsWorthKeepingRoomFor) edit_.cells = std::vector<EditCell>();
  write_count_.store(write_count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void RegionWriter::Insert(const Snapshot& snapshot, const Edit& edit) {
  last_.sequence = edit.sequence;
  clock_.Advance(edit.stamp);
  uint64_t grown = 0;
  for (auto next = edit.cells.begin(), prefetched = next; next != edit.cells.end();) {
    const auto end = std::find_if(next, edit.cells.end(), [&](const EditCell& cell) {
      return cell.family != next->family || cell.row.data() != next->row.data();
    });
    // A replayed edit may name a family that has been dropped since.
    if (const Store* store = snapshot.Find(next->family)) {
      Memstore& memstore = *store->active;
      if (next >= prefetched) prefetched = PrefetchFirstRows(memstore, next, edit.cells.end());
      last_family_.store(next->family, std::memory_order_relaxed);
      const size_t before = memstore.bytes();
      Memstore::RowNode& row = memstore.FindOrAddRow(next->row);
      for (; next != end; ++next) {
        StoredCell cell = next->cell;
        cell.sequence = edit.sequence;
        memstore.Add(row, cell);
        if (cell.IsMarker() && cell.timestamp == edit.stamp) clock_.NoteDeleted(next->row);
      }
      grown += memstore.bytes() - before;
    }
    next = end;
  }

  if (!active_.since) active_.since = engine_.clock.Steady();
  active_.bytes += grown;
  const uint64_t total = engine_.budget.ChargeMemstores(static_cast<int64_t>(grown));
  const uint64_t flush_bytes = snapshot.settings.flush_bytes.value_or(engine_.options.flush_bytes);
  const uint64_t step = std::min(kBytesBetweenChecks, (engine_.budget.memstore_limit() / 16) + 1);
  if ((active_.bytes >= flush_bytes && active_.bytes - grown < flush_bytes) ||
      total / step != (total - grown) / step)
    engine_.wake_maintenance();
}

void RegionWriter::PrefetchRows(const RowsToPrefetch& rows) const {
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.Get();
  if (const Store* store = snapshot->Find(last_family_.load(std::memory_order_relaxed)))
    store->active->PrefetchRows(rows);
}

void RegionWriter::Publish(SequenceId sequence) { RaiseTo(read_point_, sequence); }

Status RegionWriter::Replay(const Edit& edit) {
  const MutexLock lock(mutex_);
  if (edit.sequence <= last_.sequence) return {};
  BASALT_TRY(edit.CheckFollows(last_.sequence));
  Insert(*snapshots_.Get(), edit);
  if (edit.nonce) nonces_.Add(*edit.nonce);
  return {};
}

FlushMark RegionWriter::Freeze() {
  const MutexLock lock(mutex_);
  if (active_.since) {
    snapshots_.Update([last_edit = last_.sequence](Snapshot& snapshot) {
      for (Store& store : snapshot.stores) {
        if (!store.active->empty())
          store.frozen.push_back(std::exchange(store.active, std::make_shared<Memstore>(last_edit)));
      }
    });
  }
  // Memstores of a flush that failed are still frozen, and are the older ones.
  frozen_.bytes += active_.bytes;
  if (!frozen_.since) frozen_.since = active_.since;
  if (!frozen_.first_record) frozen_.first_record = active_.first_record;
  active_ = {};
  return {last_, clock_.last_stamp(), nonces_.MostRecent(), nonces_.spent().MostRecent()};
}

void RegionWriter::NoteFlushed() {
  const MutexLock lock(mutex_);
  engine_.budget.ChargeMemstores(-static_cast<int64_t>(std::exchange(frozen_, {}).bytes));
}

void RegionWriter::SetClosed(bool closed) {
  const MutexLock lock(mutex_);
  closed_ = closed;
}

void RegionWriter::ExpireNonces() {
  const MutexLock lock(mutex_);
  nonces_.Expire(engine_.clock.NowMillis());
}

void RegionWriter::Discard() {
  const MutexLock lock(mutex_);
  closed_ = true;
  nonces_.Clear();
  engine_.budget.ChargeMemstores(
      -static_cast<int64_t>(std::exchange(active_, {}).bytes + std::exchange(frozen_, {}).bytes));
}

Unflushed RegionWriter::unflushed() const {
  const MutexLock lock(mutex_);
  return {.bytes = active_.bytes + frozen_.bytes,
          .active_bytes = active_.bytes,
          .since = frozen_.since ? frozen_.since : active_.since,
          .first_record = frozen_.first_record ? frozen_.first_record : active_.first_record};
}

}  // namespace basalt::storage
