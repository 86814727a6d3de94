#pragma once

#include <absl/functional/any_invocable.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace basalt::rpc {

// A thread that serves sockets, timers and posted tasks, one at a time. Nothing that runs on it may wait.
class EventLoop {
 public:
  using Task = absl::AnyInvocable<void()>;
  using TimerId = uint64_t;  // Never 0.

  // Starts the thread.
  explicit EventLoop(std::string thread_name);
  ~EventLoop();

  // Runs the tasks that were posted, closes the loop's streams and listeners, drops its timers and waits for
  // the thread. From any other thread, any number of times.
  void Stop();

  // From any thread. Once the loop is stopping, drops the task and returns false.
  bool Post(Task task);
  bool IsCurrentThread() const;

  // The rest is for the loop's own thread.

  // Runs the task as soon as the current event has been handled, at the cost of no system call. One read may
  // bring many calls; this is how they come to share one write.
  void Defer(Task task);
  // For work that keeps the loop busy. Such tasks run in order, and the loop serves all else between two of
  // them; so however many there are, a small call waits for one.
  void RunInTurn(Task task);
  TimerId RunAfter(std::chrono::microseconds delay, Task task);
  // A timer that has run is fine.
  void Cancel(TimerId timer);

  class Reactor;  // rpc/reactor.h, which only rpc/ includes.
  Reactor& reactor() { return *reactor_; }

 private:
  void RunNextInTurn();

  std::unique_ptr<Reactor> reactor_;
};

}  // namespace basalt::rpc
