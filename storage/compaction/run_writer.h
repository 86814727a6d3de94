#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/compaction/retention.h"
#include "storage/engine_context.h"
#include "storage/scan/merged_cursor.h"
#include "storage/storefile/store_file_writer.h"

namespace basalt::storage {

// Writes the run that a flush or a compaction makes of one store, cut into files between rows. The files are
// synced, but their folder is not. The destructor removes them, unless they were kept.
class RunWriter {
 public:
  // It gives up with kNotServingRegion soon after `cancelled` is set.
  RunWriter(EngineContext& engine, const Store& store, const Surroundings& surroundings,
            std::function<FileId()> next_file, const std::atomic<bool>& cancelled);
  ~RunWriter();
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;

  // Call one of these, once. WriteRuns gives up with kNoSpace rather than use up the disk's reserve.
  Status WriteMemstores(std::span<const std::shared_ptr<const Memstore>> memstores);
  Status WriteRuns(std::span<const std::shared_ptr<const Run>> runs, bool may_move_files);

  // Null if no cell was kept.
  std::shared_ptr<const Run> run() const { return run_; }
  // The last edit among the cells that it read, if it dropped any; otherwise 0.
  SequenceId intact_sequence() const { return dropped_cells_ ? last_sequence_ : 0; }
  // Leaves the files in place if the commit of their manifest took effect, or may have.
  void KeepIfNamed(const Status& commit) {
    if (commit.ok() || commit.code() == ErrorCode::kFenced) written_.clear();
  }

 private:
  // Copies rows from where the cursor is up to `end`, or all if that is empty.
  Status CopyRows(MergedCursor& cursor, std::string_view end);
  Status CopyRow(MergedCursor& cursor);
  void ReportProgress(uint64_t written_bytes);
  Status CheckDiskReserve();
  void CacheIfWanted(BlockNumber number, std::string_view block);
  Status StartFile();
  Status FinishFile();
  Status FinishRun();

  EngineContext& engine_;
  StoreFileOptions file_options_;
  Retention retention_;
  const std::function<FileId()> next_file_;
  const std::atomic<bool>& cancelled_;

  ReadContext context_;
  // Whether readers have been using the cells at hand, and so should not lose them from memory.
  bool is_in_demand_ = false;
  std::optional<StoreFileWriter> file_;
  uint64_t cache_key_ = 0;
  std::vector<FileId> written_;
  std::vector<Slice> slices_;
  std::shared_ptr<const Run> run_;
  uint64_t finished_file_bytes_ = 0;
  WorkDone* work_done_ = &engine_.flushes;
  uint64_t reported_bytes_ = 0;
  // A flush never checks: the reserve is there for it.
  uint64_t next_disk_check_ = std::numeric_limits<uint64_t>::max();
  bool dropped_cells_ = false;
  SequenceId last_sequence_ = 0;
};

}  // namespace basalt::storage
