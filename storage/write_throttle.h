#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "common/clock.h"
#include "storage/memory_budget.h"
#include "storage/write_turn.h"

namespace basalt::storage {

// Holds writers to a rate that they share, which is lower the further flushes or compactions are behind.
// They queue by their bytes and not for a set time, so that the end of a slow flush also frees those that
// are waiting. Thread-safe, with no lock.
class WriteThrottle {
 public:
  WriteThrottle(const Clock& clock, const MemoryBudget& budget) : clock_(clock), budget_(budget) {}

  // From 0, when compaction keeps up, to 1, when writes should be at their slowest.
  void SetCompactionLag(double lag) { compaction_lag_ = lag; }
  // How long a flush takes at present for each byte of memory that it frees.
  void SetFlushCost(double nanoseconds_per_byte) { flush_cost_ = nanoseconds_per_byte; }

  // Nothing if the write may go at once.
  std::optional<WriteTurn> Book(uint64_t bytes);
  // How long to wait before asking again; zero once the turn has come.
  std::chrono::microseconds Pause(const WriteTurn& turn);

 private:
  double NanosecondsPerByte() const;
  // Moves the queue on by the time since it last moved.
  void Advance(Instant now, double nanoseconds_per_byte);

  const Clock& clock_;
  const MemoryBudget& budget_;
  std::atomic<double> compaction_lag_ = 0;
  std::atomic<double> flush_cost_ = 0;
  std::atomic<double> booked_bytes_ = 0;
  std::atomic<double> passed_bytes_ = 0;
  std::atomic<Instant> advanced_at_;
};

}  // namespace basalt::storage
