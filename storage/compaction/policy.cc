#include "storage/compaction/policy.h"

#include <algorithm>
#include <chrono>

namespace basalt::storage {
namespace {

// Runs below this size are all alike: merging them costs next to nothing.
constexpr uint64_t kSmallRunBytes = 1 << 20;
// A second run costs a read less than a merge costs the cache.
constexpr size_t kFewestRunsMergedForReads = 3;
// The syncs of a file and a manifest, as the bytes that could be merged meanwhile.
constexpr uint64_t kCostOfCommit = 16 << 20;
constexpr uint64_t kMarkersWorthCompacting = 1000;
// One marker can hide any amount, which no count shows. HBase compacts as often, for the same reason.
constexpr std::chrono::milliseconds kLongestBetweenFullCompactions = std::chrono::days(7);

// A new file keeps its expired cells this long. Short TTLs then do not have each flush rewritten at once, and
// a raw scan still shows what has just expired, as in HBase.
constexpr std::chrono::milliseconds kGraceOfNewFile = std::chrono::seconds(10);

bool IsNew(const StoreFileSummary& file, Timestamp now) {
  return now - file.written_at < kGraceOfNewFile.count();
}

uint64_t BytesOf(const Store& store, size_t run) { return store.runs[run]->summary().file_bytes; }

// Most of the run must be in such files, or one of them could have a large run rewritten.
bool HasLostAQuarterToCellTtls(const Run& run, Timestamp now) {
  uint64_t bytes = 0;
  for (const Slice& slice : run.slices())
    bytes += slice.file->summary().quarter_expiry < now ? slice.bytes : 0;
  return bytes * 2 >= run.summary().file_bytes;
}

// Each rule below stops holding once the run has been rewritten, so none can make compaction run for ever.
bool HoldsMuchThatHasExpired(const Run& files, const Store& store, Timestamp now) {
  const StoreFileSummary& run = files.summary();
  if (IsNew(run, now)) return false;
  if (HasLostAQuarterToCellTtls(files, now)) return true;
  if (!store.settings.ttl_ms) return false;
  const Timestamp oldest_unexpired = store.OldestUnexpired(now);
  if (store.settings.min_versions == 0) {
    return oldest_unexpired > run.min_timestamp + ((run.max_timestamp - run.min_timestamp) / 2);
  }
  const bool has_expired_since_written =
      run.max_timestamp < oldest_unexpired && run.max_timestamp >= store.OldestUnexpired(run.written_at);
  return has_expired_since_written && store.settings.max_versions > store.settings.min_versions;
}

bool NeedsFullCompaction(const Store& store, Timestamp now) {
  uint64_t cells = 0;
  uint64_t markers = 0;
  for (const auto& run : store.runs) {
    cells += run->summary().cell_count;
    markers += run->summary().marker_count;
  }
  if (store.settings.keep_deleted_cells == KeepDeletedCells::kFalse && markers >= kMarkersWorthCompacting &&
      markers * 4 >= cells)
    return true;
  const bool is_old = now - store.runs.back()->summary().written_at > kLongestBetweenFullCompactions.count();
  return is_old && (markers > 0 || store.runs.size() > 1);
}

}  // namespace

bool HasExpired(const Slice& slice, const Store& store, Timestamp now) {
  const StoreFileSummary& file = slice.file->summary();
  if (IsNew(file, now)) return false;
  if (file.ttl_cell_count == file.cell_count && file.last_cell_expiry < now) return true;
  return store.settings.min_versions == 0 && file.max_timestamp < store.OldestUnexpired(now);
}

std::optional<CompactionPlan> PlanBySize(const Store& store, uint32_t trigger_runs) {
  const size_t count = store.runs.size();
  for (size_t first = 0; first + trigger_runs <= count; ++first) {
    // An older run joins while it is not much larger than all the newer ones together. So a byte is rewritten
    // about once each time that its run doubles.
    uint64_t bytes = BytesOf(store, first);
    size_t end = first + 1;
    for (; end < count && BytesOf(store, end) <= std::max(kSmallRunBytes, bytes + (bytes / 4)); ++end)
      bytes += BytesOf(store, end);
    if (end - first >= trigger_runs) return CompactionPlan{first, end - first, true};
  }
  if (count <= std::max<size_t>(kMaxRuns, trigger_runs)) return std::nullopt;
  size_t cheapest = 0;
  for (size_t first = 1; first + 1 < count; ++first) {
    if (BytesOf(store, first) + BytesOf(store, first + 1) <
        BytesOf(store, cheapest) + BytesOf(store, cheapest + 1))
      cheapest = first;
  }
  return CompactionPlan{cheapest, 2, true};
}

std::optional<CompactionPlan> PlanForReads(const Store& store) {
  std::optional<CompactionPlan> plan;
  uint64_t merge_cost = kCostOfCommit;
  uint64_t read_cost = 0;
  uint64_t unavoidable_cost = 0;  // One run is left.
  for (size_t count = 1; count <= store.runs.size(); ++count) {
    const Run& run = *store.runs[count - 1];
    const uint64_t cost = run.read_cost().bytes();
    merge_cost += run.summary().uncompressed_bytes;
    read_cost += cost;
    unavoidable_cost = std::max(unavoidable_cost, cost);
    if (count >= kFewestRunsMergedForReads && read_cost - unavoidable_cost >= merge_cost)
      plan = CompactionPlan{0, count, true};
  }
  return plan;
}

std::optional<CompactionPlan> PlanForSpace(const Store& store, Timestamp now) {
  if (store.runs.empty()) return std::nullopt;
  if (NeedsFullCompaction(store, now)) return CompactionPlan{0, store.runs.size(), false};
  for (size_t index = 0; index < store.runs.size(); ++index) {
    if (HoldsMuchThatHasExpired(*store.runs[index], store, now)) return CompactionPlan{index, 1, false};
  }
  return std::nullopt;
}

}  // namespace basalt::storage
