#include "rpc/allowance.h"

#include <algorithm>
#include <utility>

#include "common/errors.h"

namespace basalt::rpc {
namespace {

// Claims up to this size may use half as much again, so that huge messages cannot shut them out.
constexpr size_t kModestBytes = 1 << 20;

}  // namespace

Status Allowance::Refusal(std::string_view what_happened) const {
  return Error(ErrorCode::kCallQueueTooBig, "{}, and the connections share {} bytes ({}); try again",
               what_happened, limit_, key_);
}

bool Allowance::GrantWithinLimit(Claim& claim, size_t bytes) {
  const size_t more = bytes - claim.bytes();
  size_t used = used_bytes_;
  do {
    if (used + more > limit_ + (bytes <= kModestBytes ? limit_ / 2 : 0)) return false;
  } while (!used_bytes_.compare_exchange_weak(used, used + more));
  claim.bytes_ = bytes;
  return true;
}

bool Allowance::Grant(Claim& claim, size_t bytes, bool may_overdraw) {
  if (overdrawn_ != &claim) {
    if (GrantWithinLimit(claim, bytes)) return true;
    if (!may_overdraw || overdrawn_ != nullptr || settled_bytes_ > limit_) return false;
    used_bytes_ -= claim.bytes();
    overdrawn_ = &claim;
  }
  claim.bytes_ = bytes;
  return true;
}

void Allowance::Serve(Claim& waiter) {
  if (!Grant(waiter, waiter.wanted_bytes_, true)) return;
  TakeOutOfLine(waiter);
  std::exchange(waiter.on_granted_, nullptr)();
}

void Allowance::ServeWaiters() {
  for (auto place = waiters_.begin(); place != waiters_.end();) Serve(**place++);
}

void Allowance::TakeOutOfLine(Claim& claim) {
  if (claim.place_in_line_) waiters_.erase(*std::exchange(claim.place_in_line_, std::nullopt));
  has_waiters_ = !waiters_.empty();
}

bool Claim::Grow(size_t bytes, std::function<void()> on_granted) {
  if (bytes <= this->bytes()) return true;
  is_engaged_ = true;
  if (allowance_ == nullptr) {
    bytes_ = bytes;
    return true;
  }
  Allowance& allowance = *allowance_;
  if (!has_met_limit_ && allowance.GrantWithinLimit(*this, bytes)) return true;
  has_met_limit_ = true;
  const MutexLock lock(allowance.mutex_);
  if (bytes <= this->bytes()) return true;
  if (!place_in_line_ && allowance.Grant(*this, bytes, on_granted != nullptr)) return true;
  if (!on_granted) return false;
  wanted_bytes_ = bytes;
  on_granted_ = std::move(on_granted);
  if (place_in_line_) return false;
  place_in_line_ = allowance.waiters_.insert(allowance.waiters_.end(), this);
  allowance.has_waiters_ = true;
  // Whoever has freed memory since the try above saw nobody to serve.
  allowance.Serve(*this);
  return false;
}

void Claim::Set(size_t bytes, bool is_complete) {
  is_engaged_ = bytes > 0;
  if (allowance_ == nullptr) {
    bytes_ = bytes;
    return;
  }
  Allowance& allowance = *allowance_;
  if (!has_met_limit_) {
    const size_t before = bytes_.exchange(bytes);
    Recount(before, is_complete);
    if (bytes >= before || !allowance.has_waiters_) return;
    const MutexLock lock(allowance.mutex_);
    allowance.ServeWaiters();
    return;
  }
  const MutexLock lock(allowance.mutex_);
  allowance.TakeOutOfLine(*this);
  on_granted_ = nullptr;
  const bool was_overdrawn = allowance.overdrawn_ == this;
  const size_t before = bytes_.exchange(bytes);
  if (was_overdrawn && !is_complete && bytes > 0 && allowance.used_bytes_ + bytes > allowance.limit_) return;
  if (was_overdrawn) allowance.overdrawn_ = nullptr;
  has_met_limit_ = false;
  Recount(was_overdrawn ? 0 : before, is_complete);
  if (was_overdrawn || bytes < before) allowance.ServeWaiters();
}

void Claim::Recount(size_t counted_bytes, bool is_complete) {
  const size_t settled_bytes = is_complete ? bytes() : 0;
  allowance_->used_bytes_ += bytes() - counted_bytes;
  allowance_->settled_bytes_ += settled_bytes - std::exchange(settled_bytes_, settled_bytes);
}

}  // namespace basalt::rpc
