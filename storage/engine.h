#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "basalt/region_info.h"
#include "common/clock.h"
#include "common/table_schema.h"
#include "filesystem/file_system.h"
#include "storage/engine_options.h"
#include "storage/engine_stats.h"
#include "storage/region.h"
#include "storage/write_turn.h"

namespace basalt::storage {

struct RegionOpening {
  RegionInfo info;
  TableSchema schema;
  // Above that of every earlier opening, or the open fails with kFenced.
  Epoch epoch = 0;
  // Set until the region is known to have been opened once. Without it, a missing manifest is kCorruption.
  bool may_create = false;
  // A region that is created takes its rows from these, sharing their files. They must have been closed.
  std::vector<std::string> parents;
};

// One server's share of storage: a log, a memory budget, and the regions that use them, which it flushes and
// compacts in the background. Thread-safe. Drop its regions and scanners before it. Destroying it without
// closing the regions leaves what a crash would.
class Engine {
 public:
  static Result<std::unique_ptr<Engine>> Start(FileSystem& file_system, Clock& clock, EngineOptions options);
  virtual ~Engine() = default;

  // One result for each opening. The log that a region's manifest names must have been fenced; it is read
  // once for all of these regions.
  virtual std::vector<Result<std::shared_ptr<Region>>> OpenRegions(
      std::span<const RegionOpening> openings) = 0;
  // Flushes the region and commits a manifest that names no log. After an error the region is still open.
  virtual Status CloseRegion(Region& region) = 0;

  virtual Log& log() = 0;

  // Back-pressure: the turn that a call which writes this much must wait for. None until flushes fall behind;
  // the wait then grows smoothly. Apply fails with kRegionTooBusy only once the budget is spent.
  virtual std::optional<WriteTurn> BookWrite(uint64_t bytes) = 0;
  // How long to wait before asking again; zero once the turn has come.
  virtual std::chrono::microseconds PauseBefore(const WriteTurn& turn) = 0;
  // Counts the memory of calls in flight against the budget; a negative number gives it back.
  virtual void ChargeCallMemory(int64_t bytes) = 0;
  // Whether flushed memstores, which scanners keep alive, have outgrown their share of the budget.
  virtual bool ScannersHoldTooMuch() const = 0;

  virtual EngineStats Stats() const = 0;
  // What keeps writes from being taken or made durable, other than a moment's back-pressure. A log that has
  // stalled is noticed only by asking again and again.
  virtual Status CheckHealth() = 0;

  // While off, no compaction starts, not even on request. Returns whether they were on.
  virtual bool SwitchCompactions(bool on) = 0;
  // Does now, on this thread, all the flushes, compactions and tidying that are due.
  virtual Status Maintain() = 0;
};

}  // namespace basalt::storage
