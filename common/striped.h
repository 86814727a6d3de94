#pragma once

// For what many threads read or count at once. A cache line that two cores write takes longer to pass between
// them than a cached read takes, so each thread keeps to one of a few stripes.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "common/mutex.h"

namespace basalt {

inline constexpr size_t kStripes = 8;
inline constexpr size_t kStripeBytes = 64;

inline size_t StripeOfThisThread() {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t stripe = threads.fetch_add(1, std::memory_order_relaxed) % kStripes;
  return stripe;
}

class StripedCounter {
 public:
  void Add(uint64_t amount) {
    stripes_[StripeOfThisThread()].value.fetch_add(amount, std::memory_order_relaxed);
  }

  uint64_t value() const {
    uint64_t total = 0;
    for (const Stripe& stripe : stripes_) total += stripe.value.load(std::memory_order_relaxed);
    return total;
  }

 private:
  struct alignas(kStripeBytes) Stripe {
    std::atomic<uint64_t> value = 0;
  };
  std::array<Stripe, kStripes> stripes_;
};

// A reader locks its own stripe, and a writer all.
class ABSL_LOCKABLE StripedMutex {
 private:
  friend class ReaderLock;
  friend class WriterLock;

  struct alignas(kStripeBytes) Stripe {
    std::mutex mutex;
  };
  std::array<Stripe, kStripes> stripes_;
};

class ABSL_SCOPED_LOCKABLE ReaderLock {
 public:
  explicit ReaderLock(StripedMutex& mutex) ABSL_SHARED_LOCK_FUNCTION(mutex)
      : lock_(mutex.stripes_[StripeOfThisThread()].mutex) {}
  ~ReaderLock() ABSL_UNLOCK_FUNCTION() = default;

 private:
  const std::scoped_lock<std::mutex> lock_;
};

class ABSL_SCOPED_LOCKABLE WriterLock {
 public:
  explicit WriterLock(StripedMutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) {
    for (size_t stripe = 0; stripe < kStripes; ++stripe)
      locks_[stripe] = std::unique_lock(mutex.stripes_[stripe].mutex);
  }
  ~WriterLock() ABSL_UNLOCK_FUNCTION() = default;

 private:
  std::array<std::unique_lock<std::mutex>, kStripes> locks_;
};

}  // namespace basalt
