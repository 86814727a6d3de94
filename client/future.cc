#include "basalt/future.h"

#include <cstdlib>

#include "common/log.h"

namespace basalt::internal {
namespace {

thread_local bool is_outside_client_callbacks = true;

void CheckMayWait() {
  if (is_outside_client_callbacks) return;
  LogError(
      "a callback has made a blocking call on the client's own thread, which could never answer it; use the "
      "call's Async form there");
  std::abort();
}

}  // namespace

void ForbidWaitingOnThisThread() { is_outside_client_callbacks = false; }

void Completion::Complete() {
  std::function<void()> listener;
  {
    const std::lock_guard lock(mutex_);
    complete_ = true;
    listener.swap(listener_);
  }
  completed_.notify_all();
  if (listener) listener();
}

bool Completion::WaitFor(std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  if (complete_ || timeout.count() <= 0) return complete_;
  CheckMayWait();
  return completed_.wait_for(lock, timeout, [this] { return complete_; });
}

void Completion::Wait() {
  std::unique_lock lock(mutex_);
  if (!complete_) CheckMayWait();
  completed_.wait(lock, [this] { return complete_; });
}

bool Completion::Listen(std::function<void()>& listener) {
  const std::lock_guard lock(mutex_);
  if (!complete_) listener_.swap(listener);
  return !complete_;
}

}  // namespace basalt::internal
