#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "basalt/status.h"

namespace basalt {

// Lets whoever runs a call stop its work, however deep in a scan or a filter that is. A watch covers what its
// thread does for as long as it exists.
class WorkWatch {
 public:
  WorkWatch(const WorkWatch&) = delete;
  WorkWatch& operator=(const WorkWatch&) = delete;

  // For work that can grow without bound to call as it goes; `effort` is roughly in nanoseconds. It must give
  // up with any error that comes back. Without a watch there is none.
  static Status Spend(size_t effort) {
    WorkWatch* const watch = current_;
    if (watch == nullptr) return {};
    watch->credit_ -= static_cast<int64_t>(effort);
    if (watch->credit_ >= 0) return {};
    Status verdict = watch->Judge(effort);
    if (verdict.ok()) watch->credit_ = kEffortBetweenVerdicts;
    return verdict;
  }

 protected:
  WorkWatch() : outer_(std::exchange(current_, this)) {}
  virtual ~WorkWatch() { current_ = outer_; }

  // Asked now and then, with the effort of the step at hand.
  virtual Status Judge(size_t effort) = 0;

 private:
  static constexpr int64_t kEffortBetweenVerdicts = 32 << 10;
  static inline thread_local WorkWatch* current_ = nullptr;

  WorkWatch* const outer_;
  int64_t credit_ = kEffortBetweenVerdicts;
};

}  // namespace basalt
