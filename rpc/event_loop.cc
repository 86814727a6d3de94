#include "rpc/event_loop.h"

#include <boost/asio/post.hpp>
#include <utility>

#include "common/thread_pool.h"
#include "rpc/reactor.h"

namespace basalt::rpc {
namespace {

constexpr std::chrono::milliseconds kLongTurn{50};
constexpr int kTurnsPerPause = 16;

thread_local const EventLoop::Reactor* current_reactor = nullptr;

}  // namespace

EventLoop::Reactor::Reactor(std::string thread_name)
    : thread_([this, name = std::move(thread_name)] {
        NameThisThread(name);
        Run();
      }) {}

void EventLoop::Reactor::Run() {
  current_reactor = this;
  std::vector<Task> due;
  while (context_.run_one() > 0) {
    while (!deferred_.empty()) {
      due.swap(deferred_);
      for (Task& task : due) task();
      due.clear();
    }
  }
}

bool EventLoop::Reactor::Keep(std::shared_ptr<LoopResource> resource) {
  if (!aborted_) resources_.insert(std::move(resource));
  return !aborted_;
}

void EventLoop::Reactor::AbortEverything() {
  aborted_ = true;
  for (const auto& resource : std::exchange(resources_, {})) resource->Abort();
  // Moved out first, because a task's destructor may cancel another timer.
  const auto timers = std::exchange(timers_, {});
  const auto in_turn = std::exchange(in_turn_, {});
  keep_running_.reset();
}

EventLoop::EventLoop(std::string thread_name) : reactor_(std::make_unique<Reactor>(std::move(thread_name))) {}

EventLoop::~EventLoop() { Stop(); }

void EventLoop::Stop() {
  Reactor& reactor = *reactor_;
  std::call_once(reactor.stopped_, [&reactor] {
    {
      const MutexLock lock(reactor.mutex_);
      reactor.refuses_tasks_ = true;
    }
    asio::post(reactor.context_, [&reactor] { reactor.AbortEverything(); });
    reactor.thread_.join();
  });
}

bool EventLoop::Post(Task task) {
  Reactor& reactor = *reactor_;
  const MutexLock lock(reactor.mutex_);
  if (reactor.refuses_tasks_) return false;
  asio::post(reactor.context_, std::move(task));
  return true;
}

bool EventLoop::IsCurrentThread() const { return current_reactor == reactor_.get(); }

void EventLoop::Defer(Task task) { reactor_->deferred_.push_back(std::move(task)); }

void EventLoop::RunInTurn(Task task) {
  reactor_->in_turn_.push_back(std::move(task));
  if (reactor_->in_turn_.size() == 1) asio::post(reactor_->context_, [this] { RunNextInTurn(); });
}

void EventLoop::RunNextInTurn() {
  std::deque<Task>& tasks = reactor_->in_turn_;
  if (tasks.empty()) return;
  const auto start = std::chrono::steady_clock::now();
  tasks.front()();
  tasks.pop_front();
  if (tasks.empty()) return;
  // To connect and call takes several rounds of the loop, which should not each wait for a long task.
  const auto took = std::chrono::steady_clock::now() - start;
  if (took > kLongTurn) {
    RunAfter(std::chrono::ceil<std::chrono::microseconds>(took / kTurnsPerPause),
             [this] { RunNextInTurn(); });
  } else {
    asio::post(reactor_->context_, [this] { RunNextInTurn(); });
  }
}

EventLoop::TimerId EventLoop::RunAfter(std::chrono::microseconds delay, Task task) {
  Reactor& reactor = *reactor_;
  const TimerId id = ++reactor.last_timer_;
  if (reactor.aborted_) return id;
  auto clock = std::make_unique<asio::steady_timer>(reactor.context_, delay);
  clock->async_wait([&reactor, id](boost::system::error_code /*cancelled timers are not in the map*/) {
    if (auto timer = reactor.timers_.extract(id)) timer.mapped().task();
  });
  reactor.timers_.emplace(id, Reactor::Timer{std::move(clock), std::move(task)});
  return id;
}

void EventLoop::Cancel(TimerId timer) { const auto cancelled = reactor_->timers_.extract(timer); }

}  // namespace basalt::rpc
