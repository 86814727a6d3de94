#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "common/striped.h"
#include "storage/engine_context.h"
#include "storage/region.h"
#include "storage/region/region_compactor.h"
#include "storage/region/region_files.h"
#include "storage/region/region_writer.h"
#include "storage/scan/row_scanner.h"

namespace basalt::storage {

// Ties a region's write path, files and compactions together, and flushes it.
class LiveRegion final : public Region, public std::enable_shared_from_this<LiveRegion> {
 public:
  // Opens the files that the manifest names, and commits nothing. Its epoch is that of this opening.
  static Result<std::shared_ptr<LiveRegion>> Load(EngineContext& engine, const RegionInfo& info,
                                                  const TableSchema& schema, const Manifest& manifest);

  const RegionInfo& info() const override { return info_; }
  const std::string& encoded_name() const override { return encoded_name_; }
  Status Get(std::string_view row, const Selection& selection, IoMode mode, RowSink& sink) override;
  Result<std::unique_ptr<Scanner>> Scan(ScanQuery query, std::optional<SequenceId> read_point) override;
  Result<WriteOutcome> Apply(const AtomicWrite& write, IoMode mode) override {
    return writer_.Apply(write, mode);
  }
  void PrefetchRows(const RowsToPrefetch& rows) const override { writer_.PrefetchRows(rows); }
  void Publish(const Receipt& receipt) override { writer_.Publish(receipt.sequence); }
  Result<WriteOutcome> ApplyAndWait(const AtomicWrite& write) override;
  Status Flush() override;
  Status Compact(CompactionKind kind, std::string_view family) override;
  Status RequestCompaction(CompactionKind kind, std::string_view family) override;
  Status ChangeSchema(const TableSchema& schema) override;
  Result<std::optional<std::string>> FindSplitRow() override;
  RegionStats Stats() const override;

  // Flushes what was replayed, and commits a manifest that names this engine's log.
  Status TakeOver();
  Status Close();
  // Stops serving without writing anything.
  void Abandon();

  RegionWriter& writer() { return writer_; }
  RegionCompactor& compactor() { return compactor_; }
  std::shared_ptr<const Snapshot> snapshot() const { return snapshots_.Get(); }

 private:
  class OpenScanner;

  // The snapshot holds every edit up to the read point, and its files hold no later one.
  struct Moment {
    std::shared_ptr<const Snapshot> snapshot;
    SequenceId read_point = 0;
  };

  LiveRegion(EngineContext& engine, const RegionInfo& info, const Manifest& manifest);
  Status CheckOpen() const;
  Moment Present() const;
  ReadView ViewOf(const Moment& moment) const;
  // With `log`, the manifest names that log from now on, and is committed even if there is nothing to flush.
  Status FlushLocked(const std::optional<std::string>& log) ABSL_EXCLUSIVE_LOCKS_REQUIRED(flush_mutex_);
  // One attempt, with the space that is free.
  Status TryFlush(const std::optional<std::string>& log);

  EngineContext& engine_;
  const RegionInfo info_;
  const std::string encoded_name_;
  SnapshotHolder snapshots_;
  RegionWriter writer_;
  RegionFiles files_;
  RegionCompactor compactor_;
  std::atomic<bool> closed_ = false;
  StripedCounter read_count_;
  std::atomic<uint64_t> filtered_count_ = 0;
  // Taken before any other lock of the region. It orders flushes, schema changes and closing.
  Mutex flush_mutex_;
};

}  // namespace basalt::storage
