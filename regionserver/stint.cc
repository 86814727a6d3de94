#include "regionserver/stint.h"

#include <algorithm>
#include <ctime>

#include "common/errors.h"

namespace basalt::regionserver {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds kTimeOnLoop = std::chrono::milliseconds(2);
constexpr nanoseconds kTimeInDiskLane = std::chrono::milliseconds(50);
// A large request is served in turn with others like it, so it may stay longer. A bulk load then needs no
// hand-over.
constexpr nanoseconds kTimeForEachRequestByte{20};
constexpr nanoseconds kLongestTimeForRequest = std::chrono::milliseconds(100);
constexpr size_t kLargestStepOnLoop = 4'000'000;
constexpr size_t kLargestReplyOnLoop = 16 << 20;
// A growing reply asks for this much more than it needs, or for as much again.
constexpr size_t kReplyStepBytes = 512 << 10;

nanoseconds ProcessorTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

}  // namespace

Status Stint::MoveTo(Lane lane) {
  next_lane_ = std::max(next_lane_, lane);
  return {ErrorCode::kWouldBlock, "this is work for another thread"};
}

bool Stint::HasRunFor(nanoseconds time) {
  const Instant now = SystemClock().Steady();
  if (!start_) start_ = now;
  const auto request_bytes = static_cast<int64_t>(call_.request_bytes());
  return now - *start_ > time + std::min(kTimeForEachRequestByte * request_bytes, kLongestTimeForRequest);
}

Status Stint::Judge(size_t effort) {
  if (lane_ == Lane::kLoop) {
    if (effort > kLargestStepOnLoop || HasRunFor(kTimeOnLoop)) return MoveTo(Lane::kLong);
    return {};
  }
  if (last_processor_time_ && ProcessorTime() > *last_processor_time_) {
    return {ErrorCode::kInvalidArgument,
            "the condition's filter takes too long, and holds up all writes to its region; simplify it"};
  }
  return call_.CheckWanted();
}

Status Stint::CheckPace() {
  // One preemption can use up the loop's time, and that is no reason to wait behind scans.
  if (lane_ == Lane::kLoop) return HasRunFor(kTimeOnLoop) ? MoveTo(Lane::kDisk) : Status();
  if (lane_ == Lane::kDisk && HasRunFor(kTimeInDiskLane)) return MoveTo(Lane::kLong);
  return call_.CheckWanted();
}

bool Stint::TryReserveReply(size_t bytes) {
  if (bytes > reserved_bytes_ && call_.TryReserveReply(bytes)) reserved_bytes_ = bytes;
  return bytes <= reserved_bytes_;
}

Status Stint::ReserveMore(size_t bytes) {
  if (bytes > kLargestReplyOnLoop) BASALT_TRY(Require(Lane::kDisk));
  const size_t wanted = bytes + std::min(bytes, kReplyStepBytes);
  if (!TryReserveReply(wanted)) {
    BASALT_TRY(Require(Lane::kLong));
    BASALT_TRY(call_.ReserveReply(wanted));
  }
  reserved_bytes_ = wanted;
  return {};
}

void Stint::LimitProcessorTime(std::optional<std::chrono::milliseconds> limit) {
  last_processor_time_ = limit ? std::optional(ProcessorTime() + *limit) : std::nullopt;
}

}  // namespace basalt::regionserver
