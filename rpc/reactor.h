#pragma once

// The inside of an EventLoop. It includes Asio, which is slow to compile: only the loop and its kinds of
// stream include it.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/byte_buffer.h"
#include "common/mutex.h"
#include "rpc/event_loop.h"
#include "rpc/stream.h"

namespace basalt::rpc {

namespace asio = boost::asio;

// Something with operations that would keep a loop from ending.
class LoopResource {
 public:
  virtual ~LoopResource() = default;
  virtual void Abort() = 0;
};

class EventLoop::Reactor {
 public:
  explicit Reactor(std::string thread_name);

  asio::io_context& context() { return context_; }

  // The rest is for the loop's thread.

  // Keeps the resource until it is forgotten, and aborts it when the loop stops. False if that has happened.
  bool Keep(std::shared_ptr<LoopResource> resource);
  void Forget(const std::shared_ptr<LoopResource>& resource) { resources_.erase(resource); }

  // One large input buffer passes among the loop's streams, so that idle ones hold little memory and busy
  // ones do not grow a buffer for each message.
  ByteBuffer& spare_input() { return spare_input_; }
  // By address; see rpc/shortcut.h.
  absl::flat_hash_map<std::string, Listener::HandlerFactory>& shortcuts() { return shortcuts_; }

 private:
  friend class EventLoop;

  struct Timer {
    std::unique_ptr<asio::steady_timer> clock;
    Task task;
  };

  void Run();
  void AbortEverything();

  asio::io_context context_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{context_.get_executor()};

  Mutex mutex_;
  bool refuses_tasks_ ABSL_GUARDED_BY(mutex_) = false;
  std::once_flag stopped_;

  bool aborted_ = false;
  std::vector<Task> deferred_;
  std::deque<Task> in_turn_;  // The first is due, or running.
  absl::flat_hash_map<TimerId, Timer> timers_;
  TimerId last_timer_ = 0;
  absl::flat_hash_set<std::shared_ptr<LoopResource>> resources_;
  ByteBuffer spare_input_;
  absl::flat_hash_map<std::string, Listener::HandlerFactory> shortcuts_;

  std::thread thread_;
};

}  // namespace basalt::rpc
