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

bool Allowance::Grant(Claim& claim, size_t bytes, bool may_overdraw) {
  if (overdrawn_ != &claim) {
    const size_t of_others = used_bytes_ - claim.bytes();
    if (of_others + bytes <= limit_ + (bytes <= kModestBytes ? limit_ / 2 : 0)) {
      used_bytes_ = of_others + bytes;
    } else if (may_overdraw && overdrawn_ == nullptr && settled_bytes_ <= limit_) {
      used_bytes_ = of_others;
      overdrawn_ = &claim;
    } else {
      return false;
    }
  }
  claim.bytes_ = bytes;
  return true;
}

void Allowance::ServeWaiters() {
  for (auto place = waiters_.begin(); place != waiters_.end();) {
    Claim& claim = **place++;
    if (!Grant(claim, claim.wanted_bytes_, true)) continue;
    waiters_.erase(*std::exchange(claim.place_in_line_, std::nullopt));
    std::exchange(claim.on_granted_, nullptr)();
  }
}

void Allowance::Publish() {
  free_bytes_.store(limit_ - std::min(limit_, used_bytes_), std::memory_order_relaxed);
  is_crowded_.store(used_bytes_ > limit_ || !waiters_.empty(), std::memory_order_relaxed);
}

bool Claim::Grow(size_t bytes, std::function<void()> on_granted) {
  if (bytes <= this->bytes()) return true;
  is_engaged_ = true;
  if (allowance_ == nullptr) {
    bytes_ = bytes;
    return true;
  }
  const MutexLock lock(allowance_->mutex_);
  if (bytes <= this->bytes()) return true;
  const bool is_granted = !place_in_line_ && allowance_->Grant(*this, bytes, on_granted != nullptr);
  if (!is_granted && on_granted) {
    wanted_bytes_ = bytes;
    on_granted_ = std::move(on_granted);
    if (!place_in_line_) place_in_line_ = allowance_->waiters_.insert(allowance_->waiters_.end(), this);
  }
  allowance_->Publish();
  return is_granted;
}

void Claim::Set(size_t bytes, bool is_complete) {
  is_engaged_ = bytes > 0;
  if (allowance_ == nullptr) {
    bytes_ = bytes;
    return;
  }
  Allowance& allowance = *allowance_;
  const MutexLock lock(allowance.mutex_);
  if (place_in_line_) allowance.waiters_.erase(*std::exchange(place_in_line_, std::nullopt));
  on_granted_ = nullptr;
  const bool was_overdrawn = allowance.overdrawn_ == this;
  const size_t before = bytes_.exchange(bytes);
  if (was_overdrawn && !is_complete && bytes > 0 && allowance.used_bytes_ + bytes > allowance.limit_) return;
  if (was_overdrawn) allowance.overdrawn_ = nullptr;
  const size_t settled_bytes = is_complete ? bytes : 0;
  allowance.used_bytes_ += bytes - (was_overdrawn ? 0 : before);
  allowance.settled_bytes_ += settled_bytes - std::exchange(settled_bytes_, settled_bytes);
  if (was_overdrawn || bytes < before) allowance.ServeWaiters();
  allowance.Publish();
}

}  // namespace basalt::rpc
