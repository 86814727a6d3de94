#include "storage/region/live_region.h"

#include <algorithm>
#include <map>

#include "basalt/bytes.h"
#include "common/crash_point.h"
#include "common/errors.h"
#include "storage/compaction/run_writer.h"
#include "storage/region/split_row.h"

namespace basalt::storage {
namespace {

// A region with more than this in memory is flushed before it stops taking writes, to keep that pause short.
constexpr uint64_t kBytesWorthFlushingEarly = 4 << 20;

// A snapshot of the schema with no cells, which may be given files with edits up to `last_edit`.
Result<Snapshot> EmptySnapshot(const TableSchema& schema, SequenceId last_edit) {
  Snapshot snapshot{.table = schema.descriptor.name.ToString(),
                    .is_meta = schema.descriptor.name == TableName::Meta()};
  BASALT_ASSIGN(snapshot.settings, TableSettings::From(schema.descriptor));
  for (const auto& [name, id] : schema.family_ids) {
    const FamilyDescriptor* family = schema.descriptor.FindFamily(name);
    BASALT_CHECK(family != nullptr);
    BASALT_ASSIGN(const FamilySettings settings, FamilySettings::From(*family));
    snapshot.stores.push_back(
        {.id = id, .family = name, .settings = settings, .active = std::make_shared<Memstore>(last_edit)});
  }
  return snapshot;
}

// Gives `snapshot` the families and settings of `empty`, keeping the cells of the families that stay.
void AdoptSchema(Snapshot& snapshot, Snapshot empty) {
  empty.intact_sequence = snapshot.intact_sequence;
  for (Store& store : empty.stores) {
    if (Store* old = snapshot.Find(store.id)) {
      old->settings = store.settings;
      store = std::move(*old);
    }
  }
  snapshot = std::move(empty);
}

Surroundings SurroundingsOfFlush(const Store& store) {
  Surroundings surroundings;
  for (const auto& run : store.runs)
    surroundings.oldest_put_outside =
        std::min(surroundings.oldest_put_outside, run->summary().min_put_timestamp);
  return surroundings;
}

}  // namespace

class LiveRegion::OpenScanner final : public Scanner {
 public:
  OpenScanner(std::shared_ptr<LiveRegion> region, ScanQuery query, std::optional<SequenceId> read_point)
      : region_(std::move(region)),
        query_(std::move(query)),
        moment_(region_->Present()),
        rows_(ViewAt(read_point), query_.selection) {}

  Status Open() { return rows_.Open(query_, region_->info_.rows); }

  Result<ScanProgress> Next(const ScanLimits& limits, IoMode mode, RowSink& sink) override {
    BASALT_TRY(region_->CheckOpen());
    Result<ScanProgress> progress = rows_.Next(limits, mode, sink);
    BASALT_TRY(progress.status());
    region_->read_count_.Add(progress->rows_scanned - progress->rows_filtered);
    if (progress->rows_filtered > 0)
      region_->filtered_count_.fetch_add(progress->rows_filtered, std::memory_order_relaxed);
    return progress;
  }

  SequenceId read_point() const override { return rows_.read_point(); }
  std::string CurrentRow() const override { return rows_.CurrentRow(); }
  size_t HeldBytes() const override { return sizeof(*this) + rows_.HeldBytes(); }

  bool HoldsFlushedMemory() const override {
    return std::ranges::any_of(moment_.snapshot->stores, [](const Store& store) {
      return store.active->is_flushed() || std::ranges::any_of(store.frozen, &Memstore::is_flushed);
    });
  }

 private:
  // An earlier read point that is no longer intact would miss whole rows, so the scan goes on at a newer one.
  ReadView ViewAt(std::optional<SequenceId> earlier) const {
    ReadView view = region_->ViewOf(moment_);
    if (earlier && *earlier >= moment_.snapshot->intact_sequence)
      view.read_point = std::min(view.read_point, *earlier);
    return view;
  }

  const std::shared_ptr<LiveRegion> region_;
  const ScanQuery query_;
  const Moment moment_;
  RowScanner rows_;
};

LiveRegion::LiveRegion(EngineContext& engine, const RegionInfo& info, const Manifest& manifest)
    : engine_(engine),
      info_(info),
      encoded_name_(info.EncodedName()),
      writer_(engine, info_, encoded_name_, snapshots_, manifest),
      files_(engine, encoded_name_, snapshots_, manifest),
      compactor_(engine, snapshots_, files_) {}

Result<std::shared_ptr<LiveRegion>> LiveRegion::Load(EngineContext& engine, const RegionInfo& info,
                                                     const TableSchema& schema, const Manifest& manifest) {
  BASALT_ASSIGN(Snapshot loaded, EmptySnapshot(schema, manifest.flushed_sequence));
  loaded.intact_sequence = manifest.intact_sequence;
  for (const auto& [family, runs] : manifest.stores) {
    // The files of a family that has been dropped are left out, and so become garbage.
    Store* store = loaded.Find(family);
    if (store == nullptr) continue;
    for (const RunRecord& run : runs) {
      std::vector<Slice> slices;
      for (const SliceRecord& record : run) {
        BASALT_ASSIGN(auto file, engine.OpenStoreFile(record.file));
        BASALT_ASSIGN(Slice slice, Slice::Of(record.file, std::move(file), record.rows));
        slices.push_back(std::move(slice));
      }
      store->runs.push_back(std::make_shared<const Run>(std::move(slices)));
    }
  }
  std::shared_ptr<LiveRegion> region(new LiveRegion(engine, info, manifest));
  region->snapshots_.Update([&](Snapshot& snapshot) { snapshot = std::move(loaded); });
  return region;
}

Status LiveRegion::CheckOpen() const {
  if (!closed_) return {};
  return Error(ErrorCode::kNotServingRegion, "region {} of table {} is closed", encoded_name_,
               info_.table.ToString());
}

// A read point taken any later could cover an edit that went partly into memstores which the snapshot lacks.
LiveRegion::Moment LiveRegion::Present() const {
  Moment moment;
  moment.snapshot = snapshots_.Get([&] { moment.read_point = writer_.read_point(); });
  return moment;
}

ReadView LiveRegion::ViewOf(const Moment& moment) const {
  const Snapshot& snapshot = *moment.snapshot;
  return {snapshot, moment.read_point, engine_.clock.NowMillis(), engine_.clock,
          snapshot.settings.max_row_bytes.value_or(engine_.options.max_row_bytes)};
}

Status LiveRegion::Get(std::string_view row, const Selection& selection, IoMode mode, RowSink& sink) {
  const Moment present = Present();
  BASALT_TRY(CheckOpen());
  if (!info_.rows.Contains(row)) {
    return Error(ErrorCode::kWrongRegion, "Requested row out of range: '{}' is not in region {}",
                 ToPrintable(row), ToPrintable(info_.Name()));
  }
  BASALT_TRY(RowScanner(ViewOf(present), selection).Get(row, mode, sink));
  read_count_.Add(1);
  return {};
}

Result<std::unique_ptr<Scanner>> LiveRegion::Scan(ScanQuery query, std::optional<SequenceId> read_point) {
  auto scanner = std::make_unique<OpenScanner>(shared_from_this(), std::move(query), read_point);
  BASALT_TRY(CheckOpen());
  BASALT_TRY(scanner->Open());
  return scanner;
}

Result<WriteOutcome> LiveRegion::ApplyAndWait(const AtomicWrite& write) {
  BASALT_ASSIGN(WriteOutcome outcome, Apply(write, IoMode::kMayWait));
  BASALT_TRY(engine_.log().Wait(outcome.receipt.barrier));
  Publish(outcome.receipt);
  return outcome;
}

Status LiveRegion::Flush() {
  const MutexLock lock(flush_mutex_);
  BASALT_TRY(CheckOpen());
  return FlushLocked(std::nullopt);
}

Status LiveRegion::TakeOver() {
  const MutexLock lock(flush_mutex_);
  return FlushLocked(engine_.options.server);
}

Status LiveRegion::FlushLocked(const std::optional<std::string>& log) {
  return engine_.disk.WithReserve(writer_.unflushed().bytes, [&] { return TryFlush(log); });
}

Status LiveRegion::TryFlush(const std::optional<std::string>& log) {
  FlushMark mark = writer_.Freeze();
  if (!log && mark.receipt.sequence == files_.flushed_sequence()) return {};
  // A log that waits for space may do so for ever, and the server must still be able to stop.
  if (engine_.disk.log_waits() && !engine_.log().Reached(mark.receipt.barrier))
    BASALT_TRY(engine_.disk.CheckNotFull());
  // A flush drops the versions that newer ones replace, so those must be visible first.
  BASALT_TRY(engine_.log().Wait(mark.receipt.barrier));
  Publish(mark.receipt);
  CrashPoint("flush.frozen");

  const std::shared_ptr<const Snapshot> frozen = snapshot();
  RegionFiles::Job job(files_);
  std::map<FamilyId, RunWriter> writers;
  for (const Store& store : frozen->stores) {
    if (store.frozen.empty()) continue;
    RunWriter& writer =
        writers
            .try_emplace(
                store.id, engine_, store, SurroundingsOfFlush(store), [&] { return job.NextFile(); }, closed_)
            .first->second;
    BASALT_TRY(writer.WriteMemstores(store.frozen));
  }
  const auto add_runs = [&](Snapshot& snapshot) {
    for (const auto& [family, writer] : writers) {
      Store& store = *snapshot.Find(family);
      store.frozen.clear();
      if (writer.run() != nullptr) store.runs.insert(store.runs.begin(), writer.run());
      snapshot.intact_sequence = std::max(snapshot.intact_sequence, writer.intact_sequence());
    }
  };
  Status committed = files_.Commit(&job, add_runs, [&](Manifest& manifest) {
    manifest.flushed_sequence = mark.receipt.sequence;
    manifest.last_stamp = mark.last_stamp;
    manifest.nonces = std::move(mark.nonces);
    manifest.spent_nonces = std::move(mark.spent_nonces);
    if (log) manifest.log = *log;
    if (manifest.log.empty()) manifest.pinned_files.clear();
  });
  for (auto& [family, writer] : writers) writer.KeepIfNamed(committed);
  BASALT_TRY(committed);
  writer_.NoteFlushed();
  if (!writers.empty()) ++engine_.flushes.count;
  for (const Store& store : frozen->stores) {
    for (const auto& memstore : store.frozen) memstore->MarkFlushed(engine_.budget);
  }
  engine_.wake_maintenance();
  return {};
}

Status LiveRegion::Compact(CompactionKind kind, std::string_view family) {
  BASALT_TRY(CheckOpen());
  BASALT_TRY(compactor_.Request(kind, family));
  return compactor_.Work();
}

Status LiveRegion::RequestCompaction(CompactionKind kind, std::string_view family) {
  BASALT_TRY(CheckOpen());
  BASALT_TRY(compactor_.Request(kind, family));
  engine_.wake_maintenance();
  return {};
}

Status LiveRegion::ChangeSchema(const TableSchema& schema) {
  BASALT_ASSIGN(const Snapshot empty, EmptySnapshot(schema, 0));
  const MutexLock lock(flush_mutex_);
  BASALT_TRY(CheckOpen());
  // HBase reopens a region to change it. So cells are flushed under the settings that they were written
  // under, and raising VERSIONS brings no replaced version back.
  BASALT_TRY(FlushLocked(std::nullopt));
  compactor_.Pause();
  Status committed =
      files_.Commit(nullptr, [&](Snapshot& snapshot) { AdoptSchema(snapshot, empty); }, [](Manifest&) {});
  compactor_.Resume();
  engine_.wake_maintenance();
  return committed;
}

Result<std::optional<std::string>> LiveRegion::FindSplitRow() {
  const std::shared_ptr<const Snapshot> present = snapshot();
  BASALT_TRY(CheckOpen());
  const Store* largest = LargestStore(*present);
  if (largest == nullptr || present->is_meta) return std::optional<std::string>();
  return MiddleRow(*largest);
}

RegionStats LiveRegion::Stats() const {
  const std::shared_ptr<const Snapshot> present = snapshot();
  RegionStats stats{.stores = static_cast<uint32_t>(present->stores.size()),
                    .memstore_bytes = writer_.unflushed().bytes,
                    .read_requests = read_count_.value(),
                    .filtered_read_requests = filtered_count_,
                    .write_requests = writer_.write_count(),
                    .flushed_sequence = files_.flushed_sequence(),
                    .manifest_number = files_.manifest_number(),
                    .compaction = compactor_.state(),
                    .last_major_compaction = files_.last_major_compaction()};
  for (const Store& store : present->stores) {
    for (const auto& run : store.runs) {
      stats.store_files += run->slices().size();
      stats.store_file_bytes += run->summary().file_bytes;
      stats.uncompressed_bytes += run->summary().uncompressed_bytes;
    }
  }
  // Sizes before compression count, because that is what a limit chosen for HBase's default means.
  const Store* largest = LargestStore(*present);
  stats.wants_split =
      largest != nullptr && present->settings.split_enabled && !present->is_meta &&
      UncompressedBytes(*largest) > present->settings.max_file_bytes.value_or(engine_.options.split_bytes);
  return stats;
}

Status LiveRegion::Close() {
  const MutexLock lock(flush_mutex_);
  if (closed_) return {};
  compactor_.Pause();
  Status status = writer_.unflushed().bytes > kBytesWorthFlushingEarly ? FlushLocked(std::nullopt) : Status();
  if (status.ok()) {
    writer_.SetClosed(true);
    status = FlushLocked(std::string());
  }
  if (status.ok()) {
    Abandon();
  } else {
    writer_.SetClosed(false);
    compactor_.Resume();
  }
  return status;
}

void LiveRegion::Abandon() {
  closed_ = true;
  compactor_.Pause();
  writer_.Discard();
}

}  // namespace basalt::storage
