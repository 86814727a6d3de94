#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace basalt {

// A condition variable without a mutex, for conditions on atomics in the default memory order. Whoever may
// have made one true calls NotifyAll, which is a single load while nobody sleeps.
class EventCount {
 public:
  // Returns once `holds` does, or once the time has run out.
  void Await(absl::FunctionRef<bool()> holds, std::optional<std::chrono::nanoseconds> timeout = {});
  void NotifyAll();

 private:
  // Odd while somebody may sleep. Each wake-up makes it the next even number.
  std::atomic<uint32_t> state_ = 0;
};

}  // namespace basalt
