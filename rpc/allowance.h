#pragma once

// Memory that all the connections of a port share, for large requests or for large replies.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <string_view>

#include "basalt/status.h"
#include "common/mutex.h"

namespace basalt::rpc {

// A request or a reply of up to this size needs no claim, and so never waits.
inline constexpr size_t kSmallMessageBytes = 32 << 10;
// Whoever has waited this long for memory is refused.
inline constexpr std::chrono::seconds kLongestWaitForMemory{10};

class Claim;

// A message that is being put together can only free its memory by getting more. So that such messages cannot
// wait for each other for ever, and so that one may be larger than the limit, one of them at a time may
// overdraw. Thread-safe; its lock is taken only once memory is short.
class Allowance {
 public:
  // `key` is the setting that refusals name, and must outlive it.
  Allowance(std::string_view key, size_t limit) : key_(key), limit_(limit) {}

  size_t free_bytes() const { return limit_ - std::min(limit_, used_bytes_.load()); }
  // Whether it is spent, or somebody waits.
  bool is_crowded() const { return used_bytes_ > limit_ || has_waiters_; }
  // An error that clients retry.
  Status Refusal(std::string_view what_happened) const;

 private:
  friend class Claim;

  bool GrantWithinLimit(Claim& claim, size_t bytes);
  bool Grant(Claim& claim, size_t bytes, bool may_overdraw) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Serve(Claim& waiter) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ServeWaiters() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TakeOutOfLine(Claim& claim) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string_view key_;
  const size_t limit_;
  std::atomic<size_t> used_bytes_ = 0;  // By all but the claim that overdraws.
  std::atomic<size_t> settled_bytes_ = 0;
  std::atomic<bool> has_waiters_ = false;

  Mutex mutex_;
  Claim* overdrawn_ ABSL_GUARDED_BY(mutex_) = nullptr;
  std::list<Claim*> waiters_ ABSL_GUARDED_BY(mutex_);
};

// A share of an allowance, which must outlive it. One thread at a time.
class Claim {
 public:
  // Without an allowance everything is granted.
  explicit Claim(Allowance* allowance = nullptr) : allowance_(allowance) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { Release(); }

  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }

  // Whether it now has `bytes`. If not, and there is an `on_granted`, it waits in line and may overdraw. That
  // function runs with the allowance locked, on any thread, perhaps before this call has returned.
  bool Grow(size_t bytes, std::function<void()> on_granted = nullptr);
  // Leaves the line and counts `bytes` whatever the limit, for a message that is complete.
  void Settle(size_t bytes) { Set(bytes, true); }
  // Keeps at most `bytes`, for a message that is still being put together.
  // One that overdraws goes on doing so unless the rest fits.
  void Shrink(size_t bytes) {
    if (bytes < this->bytes()) Set(bytes, false);
  }
  void Release() {
    if (is_engaged_) Settle(0);
  }

 private:
  friend class Allowance;

  void Set(size_t bytes, bool is_complete);
  // Has the allowance count what it now holds, in place of `counted_bytes`.
  void Recount(size_t counted_bytes, bool is_complete);

  Allowance* const allowance_;
  bool is_engaged_ = false;
  size_t settled_bytes_ = 0;
  // It may be in line or overdrawn. The rest then changes only under the allowance's lock.
  bool has_met_limit_ = false;
  std::atomic<size_t> bytes_ = 0;
  size_t wanted_bytes_ = 0;
  std::optional<std::list<Claim*>::iterator> place_in_line_;
  std::function<void()> on_granted_;
};

}  // namespace basalt::rpc
