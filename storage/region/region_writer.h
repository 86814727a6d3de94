#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "storage/engine_context.h"
#include "storage/region.h"
#include "storage/region/edit.h"
#include "storage/region/nonce_table.h"
#include "storage/region/region_clock.h"
#include "storage/region/snapshot_holder.h"

namespace basalt::storage {

// Where the frozen memstores end. A flush commits this together with their files.
struct FlushMark {
  Receipt receipt;
  Timestamp last_stamp = 0;
  std::vector<NonceRecord> nonces;
  std::vector<NonceBatch> spent_nonces;
};

// What a region holds that is not yet in files.
struct Unflushed {
  uint64_t bytes = 0;
  uint64_t active_bytes = 0;
  std::optional<Instant> since;
  // The log must keep the records from this one on.
  std::optional<LogPosition> first_record;
};

// The write path of one region. One short lock covers the sequence id, the timestamp, the log's queue and the
// memstores; nothing waits for the log under it. Thread-safe.
class RegionWriter {
 public:
  RegionWriter(EngineContext& engine, const RegionInfo& info, const std::string& region,
               SnapshotHolder& snapshots, const Manifest& manifest);

  Result<WriteOutcome> Apply(const AtomicWrite& write, IoMode mode);
  // Takes the rows to be for the family that was written last.
  void PrefetchRows(const RowsToPrefetch& rows) const;
  void Publish(SequenceId sequence);
  SequenceId read_point() const { return read_point_; }

  // Applies an edit from a dead server's log, unless it had been flushed.
  Status Replay(const Edit& edit);

  // Starts new memstores and returns the mark of all that are frozen. Only one flush may run at a time.
  FlushMark Freeze();
  // The frozen memstores have left the snapshot.
  void NoteFlushed();

  // While it is set, writes fail with kNotServingRegion.
  void SetClosed(bool closed);
  void ExpireNonces();
  // Gives its memory back to the budget. The region is not used again.
  void Discard();

  Unflushed unflushed() const;
  uint64_t write_count() const { return write_count_; }

 private:
  enum class Obstacle : uint8_t { kNone, kNeedsDisk, kNeedsNextMillisecond };

  struct Memory {
    uint64_t bytes = 0;
    std::optional<Instant> since;
    std::optional<LogPosition> first_record;
  };

  Result<WriteOutcome> TryApply(const AtomicWrite& write, IoMode mode, Obstacle& obstacle)
      ABSL_LOCKS_EXCLUDED(mutex_);
  // Loads the blocks that the write reads, without the lock.
  Status WarmCache(const AtomicWrite& write) const;
  Status CheckOpenForWrites(const Snapshot& snapshot) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Commit(const Snapshot& snapshot, Durability durability) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Insert(const Snapshot& snapshot, const Edit& edit) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  EngineContext& engine_;
  const RegionInfo& info_;
  SnapshotHolder& snapshots_;
  std::atomic<SequenceId> read_point_;
  std::atomic<uint64_t> write_count_ = 0;
  std::atomic<FamilyId> last_family_ = 0;

  mutable Mutex mutex_;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  // Of the last edit. Its barrier includes those of all earlier edits, which keeps the read point in order.
  Receipt last_ ABSL_GUARDED_BY(mutex_);
  SequenceId last_logged_ ABSL_GUARDED_BY(mutex_) = 0;
  RegionClock clock_ ABSL_GUARDED_BY(mutex_);
  NonceTable nonces_ ABSL_GUARDED_BY(mutex_);
  Memory active_ ABSL_GUARDED_BY(mutex_);
  Memory frozen_ ABSL_GUARDED_BY(mutex_);
  // Kept between writes for its memory.
  Edit edit_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace basalt::storage
