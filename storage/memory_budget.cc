#include "storage/memory_budget.h"

#include <algorithm>

namespace basalt::storage {
namespace {

// Flushes begin here, so beyond it they are behind.
constexpr double kSlowdownStart = 0.5;
// Until a flush has been timed, it is taken to free 500 MB a second.
constexpr double kLeastFlushCost = 2;
constexpr double kMostTimesSlowerThanFlush = 8;
// Two megabytes a second at the greatest lag, and two hundred a tenth of the way there.
constexpr double kCostOfGreatestLag = 500;
constexpr std::chrono::seconds kLongestDelay{1};
constexpr int64_t kMostNonceBytes = 64 << 20;

int64_t NonceLimit(int64_t total) { return std::min(total / 16, kMostNonceBytes); }

// A flush frees its memory only when it ends, so writers must spread what is left over that time. They get
// twice the speed of flushes when memstores are half full, the same speed at two thirds, and half of it at
// four fifths.
double TimesSlowerThanFlush(double fullness) {
  if (fullness <= kSlowdownStart) return 0;
  return fullness >= 1 ? kMostTimesSlowerThanFlush
                       : std::min(fullness / (1 - fullness) / 2, kMostTimesSlowerThanFlush);
}

}  // namespace

bool MemoryBudget::nonces_are_over_limit() const { return nonces_ > NonceLimit(total_); }
bool MemoryBudget::spent_nonces_are_over_limit() const { return spent_nonces_ > NonceLimit(total_); }

int64_t MemoryBudget::share_of_nonces() const {
  return NonceLimit(total_) / std::max<int64_t>(nonce_holders_, 1);
}

uint64_t MemoryBudget::cache_capacity() const {
  return std::max(total_ - memstores_ - calls_ - spent_nonces_ - nonces_ - flushed_, total_ / 16);
}

std::chrono::microseconds MemoryBudget::WriteDelay(uint64_t bytes, const Clock& clock) {
  const double fullness = static_cast<double>(memstore_bytes()) / static_cast<double>(memstore_limit());
  const double lag = std::min(1.0, compaction_lag_.load());
  const double cost_per_byte =
      std::max(TimesSlowerThanFlush(fullness) * std::max(flush_cost_.load(), kLeastFlushCost),
               kCostOfGreatestLag * lag * lag);
  if (cost_per_byte <= 0) return {};
  const std::chrono::nanoseconds cost(static_cast<int64_t>(static_cast<double>(bytes) * cost_per_byte));
  const Instant now = clock.Steady();
  Instant booked = next_turn_;
  Instant turn;
  do {
    turn = std::min<Instant>(std::max(booked, now) + cost, now + kLongestDelay);
  } while (!next_turn_.compare_exchange_weak(booked, turn));
  return std::chrono::duration_cast<std::chrono::microseconds>(turn - now);
}

}  // namespace basalt::storage
