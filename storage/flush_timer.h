#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <list>

#include "basalt/status.h"
#include "common/clock.h"
#include "common/mutex.h"
#include "storage/memory_budget.h"

namespace basalt::storage {

// Finds out how fast flushes free memory, which is the speed that writers can be allowed. Thread-safe.
class FlushTimer {
 public:
  FlushTimer(const Clock& clock, const MemoryBudget& budget) : clock_(clock), budget_(budget) {}

  // Runs the flush of this many bytes of memstores.
  Status Time(uint64_t bytes, absl::FunctionRef<Status()> flush);
  // That of the latest flushes, or more if one that is running has already proved slower. 0 if unknown.
  double NanosecondsPerByte() const;

 private:
  struct Flush {
    Instant start;
    double bytes = 0;
  };

  double NanosecondsSince(Instant start) const;

  const Clock& clock_;
  const MemoryBudget& budget_;
  mutable Mutex mutex_;
  std::list<Flush> running_ ABSL_GUARDED_BY(mutex_);
  // Sums in which older flushes count for less.
  double bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  double nanoseconds_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace basalt::storage
