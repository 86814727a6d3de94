#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <list>
#include <string>
#include <utility>

#include "common/mutex.h"
#include "common/thread_pool.h"

namespace basalt::regionserver {

// Where a call runs. Each has threads of its own, so a call waits only behind calls of its own kind. A call
// starts on the loop, and moves only down this list.
enum class Lane : uint8_t {
  kLoop,
  kDisk,    // It has little to do but wait for the disk or the log.
  kLong,    // It reads many cells, or waits for memory for its reply.
  kCostly,  // Its filter can take any time for one cell, or much memory.
};

// Threads that take the tasks of their clients in turn, so that one with thousands delays another by one.
// Thread-safe.
class FairPool {
 public:
  FairPool(std::string name, size_t max_threads) : threads_(std::move(name), max_threads) {}

  // Not after Stop.
  void Submit(const void* client, ThreadPool::Task task);
  // Runs what is queued, and waits for it.
  void Stop() { threads_.Stop(); }

 private:
  ThreadPool::Task TakeNext();

  Mutex mutex_;
  absl::flat_hash_map<const void*, std::list<ThreadPool::Task>> tasks_ ABSL_GUARDED_BY(mutex_);
  std::deque<const void*> clients_in_turn_ ABSL_GUARDED_BY(mutex_);
  ThreadPool threads_;
};

}  // namespace basalt::regionserver
