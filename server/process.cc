#include "server/process.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "common/log.h"
#include "common/mutex.h"
#include "common/thread_pool.h"
#include "server/machine.h"
#include "server/settings_reference.h"

namespace basalt::server {
namespace {

struct Events {
  std::atomic<bool> stop_requested = false;
  Mutex mutex;
  ConditionVariable changed;
  bool woken ABSL_GUARDED_BY(mutex) = false;
};

// Never destroyed, because a signal may come while the process exits.
Events& TheEvents() {
  static auto* const events = new Events();
  return *events;
}

}  // namespace

void BecomeServer() {
  // Threads inherit the mask, so these reach nobody but sigwait.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  RaiseOpenFileLimit();
  FitStacksToAddressSpace();
  std::thread([stop_signals] {
    NameThisThread("signals");
    int signal = 0;
    sigwait(&stop_signals, &signal);
    LogInfo("stopping on {}; a second signal ends the process at once, and loses no logged write",
            signal == SIGTERM ? "SIGTERM" : "SIGINT");
    RequestStop();
    pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);
    while (true) pause();
  }).detach();
}

void RequestStop() {
  TheEvents().stop_requested = true;
  WakeMainThread();
}

bool StopIsRequested() { return TheEvents().stop_requested; }

void WakeMainThread() {
  Events& events = TheEvents();
  const MutexLock lock(events.mutex);
  events.woken = true;
  events.changed.NotifyAll();
}

bool Await(absl::FunctionRef<bool()> condition, std::chrono::milliseconds timeout) {
  Events& events = TheEvents();
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!StopIsRequested()) {
    if (condition()) return true;
    const MutexLock lock(events.mutex);
    while (!std::exchange(events.woken, false)) {
      if (!events.changed.WaitFor(events.mutex, deadline - std::chrono::steady_clock::now())) return false;
    }
  }
  return false;
}

void AnnounceReady(const Configuration& configuration, std::string_view details) {
  if (const auto ignored = DescribeUnusedKeys(configuration); !ignored.empty())
    LogWarning("these settings have no effect on this server: {}", ignored);
  fmt::print("{}: {}\n", kReadyLine, details);
  std::fflush(stdout);
}

void ExitAtOnce(const Status& error) {
  static std::once_flag once;
  std::call_once(once, [&] {
    LogError("stopping: {}", error.message());
    std::_Exit(EXIT_FAILURE);
  });
}

}  // namespace basalt::server
