#include "storage/memory_budget.h"

#include <algorithm>

namespace basalt::storage {
namespace {

constexpr int64_t kMostNonceBytes = 64 << 20;

int64_t NonceLimit(int64_t total) { return std::min(total / 16, kMostNonceBytes); }

}  // namespace

bool MemoryBudget::nonces_are_over_limit() const { return nonces_ > NonceLimit(total_); }
bool MemoryBudget::spent_nonces_are_over_limit() const { return spent_nonces_ > NonceLimit(total_); }

int64_t MemoryBudget::share_of_nonces() const {
  return NonceLimit(total_) / std::max<int64_t>(nonce_holders_, 1);
}

uint64_t MemoryBudget::cache_capacity() const {
  return std::max(total_ - memstores_ - calls_ - spent_nonces_ - nonces_ - flushed_, total_ / 16);
}

}  // namespace basalt::storage
