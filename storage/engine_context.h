#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "common/clock.h"
#include "common/mutex.h"
#include "storage/disk_space.h"
#include "storage/engine_options.h"
#include "storage/layout.h"
#include "storage/memory_budget.h"
#include "storage/storefile/store_file.h"
#include "storage/wal/log.h"
#include "storage/write_throttle.h"

namespace basalt::storage {

// Flushes or compactions: how many have ended, and how much they have written so far.
struct WorkDone {
  std::atomic<uint64_t> count = 0;
  std::atomic<uint64_t> bytes = 0;
};

// What the regions of one engine share. Thread-safe once the engine has started.
class EngineContext {
 public:
  EngineContext(FileSystem& file_system, Clock& clock, EngineOptions options);

  FileSystem& file_system;
  Clock& clock;
  const EngineOptions options;
  const Layout layout;
  MemoryBudget budget;
  WriteThrottle throttle{clock, budget};
  DiskSpace disk;
  const std::shared_ptr<BlockCache> cache;
  // Asks maintenance to look at the regions soon.
  std::function<void()> wake_maintenance = [] {};
  std::atomic<bool> compactions_on = true;
  WorkDone flushes;
  WorkDone compactions;

  Status StartLog();
  Log& log() { return *log_; }

  Result<std::shared_ptr<const StoreFile>> OpenStoreFile(
      const FileId& id, std::optional<uint64_t> cache_key = std::nullopt) const;

  // From now on nothing is written: the engine has been fenced, or cannot tell what is durable.
  void Fail(const Status& error);
  Status failure() const;
  // Why no write can be taken just now, if none can.
  Status CheckWritable() const;
  // Whether the disk has room for an edit of this size.
  Status CheckRoomFor(uint64_t bytes) const {
    if (disk.Admits(log_->end() + bytes)) return {};
    wake_maintenance();
    return disk.Refusal(bytes);
  }

 private:
  std::atomic<bool> has_failed_ = false;
  mutable Mutex mutex_;
  Status failure_ ABSL_GUARDED_BY(mutex_);
  // Last, because its thread reports to the members above until it is destroyed.
  std::unique_ptr<Log> log_;
};

}  // namespace basalt::storage
