#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstdint>
#include <limits>
#include <string>

#include "common/mutex.h"
#include "filesystem/space_holding.h"
#include "storage/engine_options.h"
#include "storage/layout.h"
#include "storage/memory_budget.h"
#include "storage/wal/log.h"

namespace basalt::storage {

// Keeps room on the disk for what an engine must still be able to do when it is full: to log the writes that
// it has taken, to flush them, to close regions and to start again. That *reserve* is the configured amount
// plus the memstores. Writes are refused before they would cut into it, and on a local disk a file holds it
// against other programs. Thread-safe.
class DiskSpace {
 public:
  DiskSpace(FileSystem& file_system, const EngineOptions& options, const MemoryBudget& budget);

  // Looks at the disk, resizes the file, and decides how much may be written until the next look.
  void Measure(LogPosition written);
  // Whether to flush all memstores now, which frees their part of the reserve and their log.
  bool WantsFlush() const { return wants_flush_; }
  // What a compaction must leave free.
  uint64_t BytesToLeaveFree() const;

  // kNoSpace while the disk is full.
  Status CheckNotFull() const { return is_full_ || log_waits_ ? Full() : Status(); }
  // Whether the last look found room for the log to grow to `end`.
  bool Admits(LogPosition end) const { return end <= ceiling_.load(std::memory_order_relaxed); }
  // For a write that was not admitted: kRegionTooBusy if a new look or a flush may find room, or else
  // kNoSpace.
  Status Refusal(uint64_t bytes) const;

  // Repeats `write`, which needs about this much, with more of the reserve for as long as it fails with
  // kNoSpace.
  Status WithReserve(uint64_t bytes, absl::FunctionRef<Status()> write);
  // The same, but once the reserve is spent it waits for space: a log cannot leave a record out.
  Status WithReserveOrWait(uint64_t bytes, absl::FunctionRef<Status()> write);
  bool log_waits() const { return log_waits_; }

  // Until the engine has started, it draws on the reserves of other servers, such as its last run. It waits
  // for space only between these two calls.
  void NoteStarted() { phase_ = Phase::kRunning; }
  void NoteStopping() { phase_ = Phase::kStopping; }

 private:
  enum class Phase : uint8_t { kStarting, kRunning, kStopping };

  Status Full() const;
  uint64_t Reserve() const { return options_.reserved_disk_bytes + budget_.memstore_bytes(); }
  uint64_t HeldBy(const std::string& path) const;
  // Returns what is free and what the file holds together.
  Result<uint64_t> Hold();
  void SetFull(bool is_full, uint64_t usable_bytes);
  // These return whether they freed anything.
  bool Draw(uint64_t bytes);
  bool Shrink(const std::string& path, uint64_t bytes);

  FileSystem& file_system_;
  SpaceHoldingFileSystem* const holder_;  // Null if the file system is of another kind.
  const EngineOptions& options_;
  const MemoryBudget& budget_;
  const Layout layout_;
  const std::string path_;

  std::atomic<Phase> phase_ = Phase::kStarting;
  std::atomic<LogPosition> ceiling_ = std::numeric_limits<LogPosition>::max();
  std::atomic<uint64_t> room_ = std::numeric_limits<uint64_t>::max();
  std::atomic<uint64_t> held_ = 0;
  std::atomic<bool> is_full_ = false;
  std::atomic<bool> wants_flush_ = false;
  std::atomic<bool> flush_makes_room_ = false;
  std::atomic<bool> reserve_fell_short_ = false;
  std::atomic<bool> log_waits_ = false;

  // Held while the file changes.
  Mutex mutex_;
  // While a write uses what it has drawn, the file must not take that back.
  int borrowers_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace basalt::storage
