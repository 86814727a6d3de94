#pragma once

#include <atomic>
#include <chrono>

#include "basalt/cell.h"

namespace basalt {

using Instant = std::chrono::steady_clock::time_point;

// Thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  // The time of day, which may jump.
  virtual Timestamp NowMillis() const = 0;
  // For leases and deadlines; never goes back.
  virtual Instant Steady() const = 0;
  virtual void Sleep(std::chrono::microseconds duration) = 0;
};

Clock& SystemClock();

inline double SecondsSince(Instant start) {
  return std::chrono::duration<double>(SystemClock().Steady() - start).count();
}

// Moves only when told to, or when someone sleeps on it.
class FakeClock final : public Clock {
 public:
  explicit FakeClock(Timestamp start = 1'700'000'000'000) : start_(start) {}

  Timestamp NowMillis() const override { return start_ + (elapsed_micros_ / 1000); }
  Instant Steady() const override { return Instant(std::chrono::microseconds(elapsed_micros_)); }
  void Sleep(std::chrono::microseconds duration) override { Advance(duration); }

  void Advance(std::chrono::microseconds duration) { elapsed_micros_ += duration.count(); }
  // Changes the time of day alone, as an operator might.
  void Jump(std::chrono::milliseconds offset) { start_ += offset.count(); }

 private:
  std::atomic<Timestamp> start_;
  std::atomic<int64_t> elapsed_micros_ = 0;
};

}  // namespace basalt
