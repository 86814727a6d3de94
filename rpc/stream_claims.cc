#include "rpc/stream_claims.h"

#include <algorithm>
#include <utility>

#include "rpc/stream_buffers.h"

namespace basalt::rpc {
namespace {

// While memory is short, a peer must move a part of what is held for it in each period.
constexpr std::chrono::seconds kPeriod{2};
constexpr size_t kPartsToMove = 16;
constexpr std::chrono::minutes kLongestSilence{1};
// The claim grows before the buffer has to.
constexpr size_t kMarginBytes = 8 << 10;

}  // namespace

void Pace::Restart() {
  start_ = SystemClock().Steady();
  silence_ = {};
  moved_bytes_ = 0;
}

Instant::duration Pace::age() const { return SystemClock().Steady() - start_; }

bool Pace::HasLagged(size_t held_bytes) {
  const Instant::duration period = age();
  if (period < kPeriod) return false;
  start_ += period;
  silence_ = moved_bytes_ == 0 ? silence_ + period : Instant::duration();
  return std::exchange(moved_bytes_, 0) < held_bytes / kPartsToMove;
}

bool InputClaim::IsShortFor(size_t arrived_bytes, size_t whole_bytes) const {
  return std::min(whole_bytes, arrived_bytes + kMarginBytes) > std::max(wanted_bytes_, kSmallMessageBytes);
}

void InputClaim::GrowFor(size_t arrived_bytes, size_t whole_bytes, std::function<void()> on_granted) {
  wanted_bytes_ = RoomFor(arrived_bytes, whole_bytes);
  claim_.Grow(wanted_bytes_, std::move(on_granted));
  pace_.Restart();
}

void InputClaim::Release() {
  wanted_bytes_ = 0;
  waited_at_last_review_ = false;
  claim_.Release();
}

Status InputClaim::Review() {
  if (!is_held() || allowance_ == nullptr) return {};
  // The grant may have come before the stream has heard of it and gone on reading.
  const bool had_waited = std::exchange(waited_at_last_review_, waits());
  if (waited_at_last_review_) {
    return pace_.age() < kLongestWaitForMemory
               ? Status()
               : allowance_->Refusal("a large request found no memory in time");
  }
  if (had_waited) pace_.Restart();
  if (pace_.HasLagged(wanted_bytes_) && (allowance_->is_crowded() || pace_.silence() >= kLongestSilence))
    return allowance_->Refusal("a large request arrived too slowly");
  return {};
}

void OutputClaim::Update(size_t unsent_bytes, bool is_blocked) {
  if (allowance_ == nullptr) return;
  const size_t bytes = unsent_bytes > kSmallMessageBytes ? unsent_bytes : 0;
  if (bytes != claim_.bytes()) claim_.Settle(bytes);
  if (is_blocked && !has_blocked_) pace_.Restart();
  has_blocked_ = bytes > 0 && (has_blocked_ || is_blocked);
}

Status OutputClaim::Review() {
  if (!has_blocked_ || !pace_.HasLagged(claim_.bytes()) || !is_crowded()) return {};
  return allowance_->Refusal("large replies were left unread");
}

}  // namespace basalt::rpc
