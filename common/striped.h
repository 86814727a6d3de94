#pragma once

// For what many threads read or count at once. A cache line that two cores write takes longer to pass between
// them than a cached read takes, so each thread keeps to one of a few stripes.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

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

// A reader locks one stripe, and a writer all.
class ABSL_LOCKABLE StripedMutex {
 public:
  explicit StripedMutex(size_t stripes = kStripes) : stripes_(stripes) {}

 private:
  friend class ReaderLock;
  friend class WriterLock;

  struct alignas(kStripeBytes) Stripe {
    std::mutex mutex;
  };
  std::vector<Stripe> stripes_;
};

class ABSL_SCOPED_LOCKABLE ReaderLock {
 public:
  explicit ReaderLock(StripedMutex& mutex, size_t stripe = StripeOfThisThread())
      ABSL_SHARED_LOCK_FUNCTION(mutex)
      : lock_(mutex.stripes_[stripe].mutex) {}
  ~ReaderLock() ABSL_UNLOCK_FUNCTION() = default;

 private:
  const std::scoped_lock<std::mutex> lock_;
};

class ABSL_SCOPED_LOCKABLE WriterLock {
 public:
  explicit WriterLock(StripedMutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : mutex_(mutex) {
    for (StripedMutex::Stripe& stripe : mutex_.stripes_) stripe.mutex.lock();
  }
  ~WriterLock() ABSL_UNLOCK_FUNCTION() {
    for (StripedMutex::Stripe& stripe : mutex_.stripes_) stripe.mutex.unlock();
  }
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;

 private:
  StripedMutex& mutex_;
};

}  // namespace basalt
