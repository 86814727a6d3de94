#include "regionserver/lanes.h"

namespace basalt::regionserver {

void FairPool::Submit(const void* client, ThreadPool::Task task) {
  {
    const MutexLock lock(mutex_);
    std::list<ThreadPool::Task>& tasks = tasks_[client];
    if (tasks.empty()) clients_in_turn_.push_back(client);
    tasks.push_back(std::move(task));
  }
  threads_.Submit([this] { TakeNext()(); });
}

ThreadPool::Task FairPool::TakeNext() {
  const MutexLock lock(mutex_);
  const auto entry = tasks_.find(clients_in_turn_.front());
  clients_in_turn_.pop_front();
  ThreadPool::Task task = std::move(entry->second.front());
  entry->second.pop_front();
  if (entry->second.empty()) {
    tasks_.erase(entry);
  } else {
    clients_in_turn_.push_back(entry->first);
  }
  return task;
}

}  // namespace basalt::regionserver
