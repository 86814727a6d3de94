#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "storage/store.h"

namespace basalt::storage {

// Runs that are next to each other in age, to be merged into one.
struct CompactionPlan {
  size_t first_run = 0;
  size_t run_count = 0;
  // Whether files that overlap nothing may be taken over as they are. Not if the aim is to get rid of cells.
  bool may_move_files = false;

  bool operator==(const CompactionPlan&) const = default;
};

// Whether every cell of the slice has expired, so that it can be dropped unread.
bool HasExpired(const Slice& slice, const Store& store, Timestamp now);

// Merges at least `trigger_runs` runs of similar size, or fewer once the store has too many.
std::optional<CompactionPlan> PlanBySize(const Store& store, uint32_t trigger_runs);

// Merges three or more of the newest runs once reads have lost as much to their number as the merge costs. So
// such merges never take longer than the reads that caused them, and a table that is only read ends with few.
std::optional<CompactionPlan> PlanForReads(const Store& store);

// Rewrites runs that hold much that is expired or deleted, and old stores that may hold some.
std::optional<CompactionPlan> PlanForSpace(const Store& store, Timestamp now);

}  // namespace basalt::storage
