#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "basalt/status.h"
#include "common/clock.h"
#include "common/work_watch.h"
#include "filesystem/file_system.h"
#include "regionserver/lanes.h"
#include "rpc/server_call.h"

namespace basalt::regionserver {

inline bool WouldBlock(const Status& status) { return status.code() == ErrorCode::kWouldBlock; }

// A call's stay in one lane. It stops work that is too long for the loop, or that nobody wants any more.
// kWouldBlock from it, or from the engine, means that the call must go on in next_lane().
class Stint final : public WorkWatch {
 public:
  Stint(rpc::ServerCall& call, Lane lane) : call_(call), lane_(lane) {}

  IoMode io_mode() const { return lane_ == Lane::kLoop ? IoMode::kNoWait : IoMode::kMayWait; }
  Lane next_lane() const { return next_lane_; }

  // Succeeds in this lane or a later one.
  Status Require(Lane lane) { return lane_ >= lane ? Status() : MoveTo(lane); }
  // Between the actions of a batch, where it can stop and go on elsewhere.
  Status CheckPace();
  // Before the reply grows to `bytes` in all.
  Status ReserveReply(size_t bytes) { return bytes <= reserved_bytes_ ? Status() : ReserveMore(bytes); }
  // The same for memory that the reply can do without.
  bool TryReserveReply(size_t bytes);
  // For a condition's filter, during which the region takes no other write. Null lifts the limit.
  void LimitProcessorTime(std::optional<std::chrono::milliseconds> limit);

 private:
  Status Judge(size_t effort) override;
  Status MoveTo(Lane lane);
  Status ReserveMore(size_t bytes);
  bool HasRunFor(std::chrono::nanoseconds time);

  rpc::ServerCall& call_;
  const Lane lane_;
  Lane next_lane_ = Lane::kDisk;
  size_t reserved_bytes_ = rpc::kSmallMessageBytes;
  std::optional<Instant> start_;  // Of the first question, so that a short call reads no clock.
  std::optional<std::chrono::nanoseconds> last_processor_time_;
};

}  // namespace basalt::regionserver
