// std::atomic can wait too, but not for a limited time, and it spins and yields before it sleeps.

#include "common/event_count.h"

#include <absl/time/time.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <limits>

namespace basalt {

void EventCount::Await(absl::FunctionRef<bool()> holds, std::optional<std::chrono::nanoseconds> timeout) {
  if (holds()) return;
  const auto start = std::chrono::steady_clock::now();
  do {
    timespec rest{};
    if (timeout) {
      const auto left = start + *timeout - std::chrono::steady_clock::now();
      if (left.count() <= 0) return;
      rest = absl::ToTimespec(absl::FromChrono(left));
    }
    // Either the second look sees a change, or its maker sees this mark.
    const uint32_t marked = state_.fetch_or(1) | 1;
    if (holds()) return;
    ::syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, marked, timeout ? &rest : nullptr);
  } while (!holds());
}

void EventCount::NotifyAll() {
  // If another thread takes the mark away first, it wakes the same sleepers.
  if (uint32_t state = state_; state % 2 == 1 && state_.compare_exchange_strong(state, state + 1))
    ::syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, std::numeric_limits<int>::max());
}

}  // namespace basalt
