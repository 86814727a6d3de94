#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <utility>

namespace basalt::coordination {

// The time since the machine started. Unlike the steady clock it counts while the machine sleeps.
inline std::chrono::nanoseconds Uptime() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

// How long a ZooKeeper session is sure to last, judged by the writes that it has had answered.
//
// A write proves only that the session was alive. It is ZooKeeper's leader that ends sessions, and a follower
// tells it of a client's activity as much as half a tick later, which is at most a quarter of the timeout. So
// each write vouches for the one before it, a quarter of the timeout earlier, and the lease runs from there.
//
// One thread renews it, and any may ask. Times are from Uptime.
class Lease {
 public:
  using Time = std::chrono::nanoseconds;

  // The leader itself makes the session, some time after `asked`.
  Lease(Time timeout, Time asked)
      : timeout_(timeout), start_(asked), last_sent_(asked), last_answered_(asked) {
    SetEnd();
  }

  bool IsHeld(Time now) const { return now < end_.load(std::memory_order_relaxed); }
  Time next_renewal() const { return last_answered_ + (timeout_ / 4); }

  // `sent` is not before next_renewal().
  void NoteRenewal(Time sent, Time answered) {
    start_ = std::exchange(last_sent_, sent);
    last_answered_ = answered;
    SetEnd();
  }

  // Each connection agrees on the timeout anew, and another member of the ensemble may grant less.
  void NoteTimeout(Time timeout) {
    timeout_ = std::min(timeout_, timeout);
    SetEnd();
  }

 private:
  // The last tenth allows for clocks that run at different speeds.
  void SetEnd() { end_ = start_ + (timeout_ * 9 / 10); }

  Time timeout_;
  Time start_;
  Time last_sent_;
  Time last_answered_;
  std::atomic<Time> end_;
};

}  // namespace basalt::coordination
