#include "storage/compaction/run_writer.h"

#include <algorithm>

#include "common/errors.h"
#include "common/log.h"

namespace basalt::storage {
namespace {

// The first check comes only after this much, so that a compaction with a small result can free a full disk.
constexpr uint64_t kBytesBetweenDiskChecks = 2 << 20;
constexpr uint64_t kBytesBetweenReports = 1 << 20;

StoreFileOptions FileOptionsFor(const Store& store, const EngineContext& engine) {
  return {.compression = store.settings.compression,
          .block_bytes = store.settings.block_bytes.value_or(engine.options.block_bytes),
          .bloom_filter = store.settings.bloom_filter,
          .written_at = engine.clock.NowMillis()};
}

// The slices that share no row with any other, in row order.
std::vector<const Slice*> LoneSlices(std::span<const std::shared_ptr<const Run>> runs) {
  std::vector<const Slice*> all;
  for (const auto& run : runs) {
    for (const Slice& slice : run->slices()) all.push_back(&slice);
  }
  std::ranges::sort(all, {}, [](const Slice* slice) -> std::string_view { return slice->rows.start; });
  std::vector<const Slice*> lone;
  std::string_view covered_to;
  for (size_t index = 0; index < all.size(); ++index) {
    const RowRange& rows = all[index]->rows;
    if (rows.start >= covered_to && (index + 1 == all.size() || all[index + 1]->rows.start >= rows.end))
      lone.push_back(all[index]);
    covered_to = std::max<std::string_view>(covered_to, rows.end);
  }
  return lone;
}

}  // namespace

RunWriter::RunWriter(EngineContext& engine, const Store& store, const Surroundings& surroundings,
                     std::function<FileId()> next_file, const std::atomic<bool>& cancelled)
    : engine_(engine),
      file_options_(FileOptionsFor(store, engine)),
      retention_(store, surroundings, file_options_.written_at),
      next_file_(std::move(next_file)),
      cancelled_(cancelled) {
  if (store.settings.block_cache) file_options_.on_block = std::bind_front(&RunWriter::CacheIfWanted, this);
}

RunWriter::~RunWriter() {
  if (file_) engine_.cache->Forget(cache_key_);
  file_.reset();
  for (const FileId& id : written_) {
    const Status removed = engine_.file_system.Remove(engine_.layout.StoreFilePath(id));
    if (!removed.ok() && removed.code() != ErrorCode::kNotFound)
      LogWarning("an unfinished file is left for the master to collect: {}", removed.message());
  }
}

Status RunWriter::WriteMemstores(std::span<const std::shared_ptr<const Memstore>> memstores) {
  MergedCursor cursor;
  for (const auto& memstore : memstores) {
    cursor.Add(memstore->NewCursor());
    is_in_demand_ |= memstore->read_cost().bytes() >= memstore->bytes();
  }
  cursor.Start({});
  BASALT_TRY(CopyRows(cursor, {}));
  return FinishRun();
}

Status RunWriter::WriteRuns(std::span<const std::shared_ptr<const Run>> runs, bool may_move_files) {
  next_disk_check_ = kBytesBetweenDiskChecks;
  work_done_ = &engine_.compactions;
  MergedCursor cursor;
  for (const auto& run : runs) cursor.Add(run->NewCursor(context_, false));
  cursor.Start({});
  for (const Slice* slice : may_move_files ? LoneSlices(runs) : std::vector<const Slice*>()) {
    // Small files are better merged, and a shared one would keep the other region's half on disk.
    if (slice->bytes < engine_.options.store_file_bytes / 4 || !slice->IsWhole()) continue;
    BASALT_TRY(CopyRows(cursor, slice->rows.start));
    BASALT_TRY(FinishFile());
    slices_.push_back(*slice);
    cursor.SkipTo(slice->rows.end);
  }
  BASALT_TRY(CopyRows(cursor, {}));
  return FinishRun();
}

Status RunWriter::CopyRows(MergedCursor& cursor, std::string_view end) {
  for (; context_.status.ok() && cursor.has_row() && (end.empty() || cursor.row() < end); cursor.NextRow()) {
    if (cancelled_.load(std::memory_order_relaxed))
      return {ErrorCode::kNotServingRegion, "the region is closing"};
    BASALT_TRY(CopyRow(cursor));
    if (!file_) continue;
    BASALT_TRY(file_->status());
    const uint64_t written = finished_file_bytes_ + file_->size();
    if (written >= reported_bytes_ + (2 * kBytesBetweenReports))
      ReportProgress(written - kBytesBetweenReports);
    if (written >= next_disk_check_) BASALT_TRY(CheckDiskReserve());
    if (file_->size() >= engine_.options.store_file_bytes) BASALT_TRY(FinishFile());
  }
  return context_.status;
}

Status RunWriter::CopyRow(MergedCursor& cursor) {
  retention_.BeginRow();
  for (bool row_begun = false; cursor.has_cell(); cursor.NextCell()) {
    const StoredCell& cell = cursor.cell();
    last_sequence_ = std::max(last_sequence_, cell.sequence);
    if (cursor.starts_column()) retention_.BeginColumn();
    if (!retention_.Keeps(cell)) {
      dropped_cells_ = true;
      continue;
    }
    if (!std::exchange(row_begun, true)) {
      if (!file_) BASALT_TRY(StartFile());
      file_->BeginRow(cursor.row());
    }
    file_->Add(cell);
  }
  return {};
}

// While a file is open its last block counts at its size before compression, so CopyRows holds some back.
void RunWriter::ReportProgress(uint64_t written_bytes) {
  if (written_bytes > reported_bytes_)
    work_done_->bytes += written_bytes - std::exchange(reported_bytes_, written_bytes);
}

// The last of the disk is for the log and for flushes.
Status RunWriter::CheckDiskReserve() {
  next_disk_check_ += kBytesBetweenDiskChecks;
  BASALT_ASSIGN(const uint64_t free_bytes, engine_.file_system.FreeBytes(engine_.options.root));
  if (free_bytes >= engine_.disk.BytesToLeaveFree() + kBytesBetweenDiskChecks) return {};
  return Error(ErrorCode::kNoSpace, "the disk that holds {} has no room for the new files",
               engine_.options.root);
}

void RunWriter::CacheIfWanted(BlockNumber number, std::string_view block) {
  if (const int64_t balance = std::exchange(context_.cache_balance, 0); balance != 0)
    is_in_demand_ = balance > 0;
  if (is_in_demand_) engine_.cache->InsertIfThereIsRoom(cache_key_, number, block);
}

Status RunWriter::StartFile() {
  FileId id = next_file_();
  BASALT_ASSIGN(auto file, engine_.file_system.Create(engine_.layout.StoreFilePath(id)));
  written_.push_back(std::move(id));
  cache_key_ = engine_.cache->NewFileKey();
  file_.emplace(std::move(file), file_options_);
  return {};
}

Status RunWriter::FinishFile() {
  if (!file_) return {};
  BASALT_TRY(file_->Finish());
  finished_file_bytes_ += file_->size();
  ReportProgress(finished_file_bytes_);
  file_.reset();
  const FileId& id = written_.back();
  BASALT_ASSIGN(auto file, engine_.OpenStoreFile(id, cache_key_));
  BASALT_ASSIGN(Slice slice, Slice::Of(id, std::move(file), {}));
  slices_.push_back(std::move(slice));
  return {};
}

Status RunWriter::FinishRun() {
  BASALT_TRY(FinishFile());
  if (!slices_.empty()) run_ = std::make_shared<const Run>(std::move(slices_));
  return {};
}

}  // namespace basalt::storage
