#include "storage/flush_timer.h"

#include <algorithm>
#include <cmath>

namespace basalt::storage {
namespace {

// Nothing tells when a flush that is overdue, such as the first, will end. With too hopeful a guess, writers
// would use up the memory before it does.
constexpr double kGuessedTimesOverdue = 6;

}  // namespace

Status FlushTimer::Time(uint64_t bytes, absl::FunctionRef<Status()> flush) {
  // While memory is plentiful, flushes are of crumbs, and their time is that of their syncs.
  const uint64_t sample_bytes = budget_.memstore_limit() / 4;
  if (budget_.memstore_bytes() < sample_bytes) return flush();
  std::list<Flush>::iterator own;
  {
    const MutexLock lock(mutex_);
    own = running_.insert(running_.end(), {clock_.Steady(), static_cast<double>(bytes)});
  }
  Status status = flush();
  const MutexLock lock(mutex_);
  if (status.ok()) {
    const double kept = std::exp(-own->bytes / static_cast<double>(sample_bytes));
    bytes_ = (bytes_ * kept) + own->bytes;
    nanoseconds_ = (nanoseconds_ * kept) + NanosecondsSince(own->start);
  }
  running_.erase(own);
  return status;
}

double FlushTimer::NanosecondsPerByte() const {
  const double sample_bytes = static_cast<double>(budget_.memstore_limit()) / 4;
  const MutexLock lock(mutex_);
  const double usual = nanoseconds_ / std::max(bytes_, sample_bytes);
  double cost = usual;
  for (const Flush& flush : running_) {
    const double so_far = NanosecondsSince(flush.start) / std::max(flush.bytes, sample_bytes);
    cost = std::max(cost, usual + (kGuessedTimesOverdue * (so_far - usual)));
  }
  return cost;
}

double FlushTimer::NanosecondsSince(Instant start) const {
  return std::chrono::duration<double, std::nano>(clock_.Steady() - start).count();
}

}  // namespace basalt::storage
