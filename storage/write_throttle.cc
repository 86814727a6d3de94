#include "storage/write_throttle.h"

#include <algorithm>

#include "common/atomic_maximum.h"

namespace basalt::storage {
namespace {

using Nanoseconds = std::chrono::duration<double, std::nano>;

// Flushes begin here, so beyond it they are behind.
constexpr double kSlowdownStart = 0.5;
// Until a flush has been timed, it is taken to free 500 MB a second.
constexpr double kLeastFlushCost = 2;
constexpr double kMostTimesSlowerThanFlush = 8;
// Two megabytes a second at the greatest lag, and two hundred a tenth of the way there.
constexpr double kCostOfGreatestLag = 500;
constexpr std::chrono::seconds kLongestDelay{1};
// The rate may have risen by then.
constexpr std::chrono::milliseconds kLongestPause{20};

// A flush frees its memory only when it ends, so writers must spread what is left over that time. They get
// twice the speed of flushes when memstores are half full, the same speed at two thirds, and half of it at
// four fifths.
double TimesSlowerThanFlush(double fullness) {
  if (fullness <= kSlowdownStart) return 0;
  return fullness >= 1 ? kMostTimesSlowerThanFlush
                       : std::min(fullness / (1 - fullness) / 2, kMostTimesSlowerThanFlush);
}

}  // namespace

std::optional<WriteTurn> WriteThrottle::Book(uint64_t bytes) {
  const double cost = NanosecondsPerByte();
  if (cost <= 0) return std::nullopt;
  const Instant now = clock_.Steady();
  Advance(now, cost);
  const WriteTurn turn{booked_bytes_ += static_cast<double>(bytes), now + kLongestDelay};
  return Pause(turn).count() > 0 ? std::optional(turn) : std::nullopt;
}

std::chrono::microseconds WriteThrottle::Pause(const WriteTurn& turn) {
  const double cost = NanosecondsPerByte();
  const Instant now = clock_.Steady();
  if (cost <= 0 || now >= turn.at_the_latest) {
    // Those behind it do not wait for the bytes of a write that has gone.
    RaiseTo(passed_bytes_, turn.after_bytes);
    return {};
  }
  Advance(now, cost);
  const Nanoseconds left(std::max(turn.after_bytes - passed_bytes_, 0.0) * cost);
  return std::min(std::chrono::round<std::chrono::microseconds>(std::min<Nanoseconds>(left, kLongestPause)),
                  std::chrono::ceil<std::chrono::microseconds>(turn.at_the_latest - now));
}

double WriteThrottle::NanosecondsPerByte() const {
  const double fullness =
      static_cast<double>(budget_.memstore_bytes()) / static_cast<double>(budget_.memstore_limit());
  const double lag = std::min(1.0, compaction_lag_.load());
  return std::max(TimesSlowerThanFlush(fullness) * std::max(flush_cost_.load(), kLeastFlushCost),
                  kCostOfGreatestLag * lag * lag);
}

void WriteThrottle::Advance(Instant now, double nanoseconds_per_byte) {
  Instant last = advanced_at_;
  // Another thread may have read the clock later. If one wins the exchange, it moves the queue.
  if (now <= last || !advanced_at_.compare_exchange_strong(last, now)) return;
  const double earned = Nanoseconds(now - last).count() / nanoseconds_per_byte;
  double passed = passed_bytes_;
  // Time in which nobody waits is not saved up.
  while (!passed_bytes_.compare_exchange_weak(passed, std::min(passed + earned, booked_bytes_.load()))) {
  }
}

}  // namespace basalt::storage
