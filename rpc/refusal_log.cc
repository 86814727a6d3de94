#include "rpc/refusal_log.h"

#include <string>

#include "common/clock.h"
#include "common/log.h"

namespace basalt::rpc {

void LogRefusal(std::string_view peer, std::string_view reason) {
  constexpr std::chrono::seconds kQuietTime(10);
  constexpr int kLinesPerSecond = 50;
  thread_local std::string last_message;
  thread_local Instant last_time;
  thread_local Instant burst_start;
  thread_local int lines_in_burst = 0;
  std::string message = fmt::format("no connection with {}: {}", peer, reason);
  const Instant now = SystemClock().Steady();
  if (message == last_message && now - last_time < kQuietTime) return;
  if (now - burst_start > std::chrono::seconds(1)) {
    burst_start = now;
    lines_in_burst = 0;
  }
  if (++lines_in_burst > kLinesPerSecond) return;
  LogWarning("{}", message);
  last_message = std::move(message);
  last_time = now;
}

}  // namespace basalt::rpc
