#pragma once

#include <atomic>
#include <cstdint>

namespace basalt::storage {

// What reads have spent on a memstore or a run because it is one of several, as the bytes that a flush or a
// compaction would rewrite in that time. Thread-safe.
class ReadCost {
 public:
  static constexpr uint64_t kOfFilter = 64;
  static constexpr uint64_t kOfSeek = 512;
  static constexpr uint64_t kOfMergedColumn = 24;

  uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  void Reset() { bytes_.store(0, std::memory_order_relaxed); }

  // One read in so many is charged for all, so that threads rarely write here. A prime cannot fall in step
  // with the families of a table.
  static bool IsSampled() {
    thread_local uint32_t reads = 0;
    return ++reads % kReadsInSample == 0;
  }
  void ChargeSample(uint64_t bytes) { Charge(kReadsInSample * bytes); }

  // Gets of narrow rows go free: their rows are mostly those that are about to be written again.
  void ChargeMerging(uint64_t columns) {
    if (columns >= kFewestColumnsCharged) Charge(columns * kOfMergedColumn);
  }

 private:
  static constexpr uint32_t kReadsInSample = 61;
  static constexpr uint64_t kFewestColumnsCharged = 64;

  void Charge(uint64_t bytes) { bytes_.fetch_add(bytes, std::memory_order_relaxed); }

  std::atomic<uint64_t> bytes_ = 0;
};

}  // namespace basalt::storage
