#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "regionserver/commit_queue.h"
#include "regionserver/lanes.h"
#include "regionserver/operation.h"
#include "storage/engine.h"

namespace basalt::regionserver {

// Takes operations from the event loop, through a worker if they must wait, to their answer.
class Dispatcher {
 public:
  // There is one queue for each loop of the RPC server.
  Dispatcher(storage::Engine& engine, size_t worker_threads,
             std::span<const std::unique_ptr<CommitQueue>> commits, std::function<bool()> holds_lease);

  // Once the loops have stopped. Waits for the workers.
  void Stop();

  // On the call's loop.
  void Run(std::unique_ptr<Operation> operation);
  // The same, after any pause that the engine asks of writers.
  void RunWrite(std::unique_ptr<Operation> operation);

 private:
  void RunInTurn(const storage::WriteTurn& turn, std::unique_ptr<Operation> operation);
  void RunIn(Lane lane, std::unique_ptr<Operation> operation);
  void MoveTo(Lane lane, std::unique_ptr<Operation> operation);
  void Conclude(std::unique_ptr<Operation> operation, const Status& outcome);
  void AnswerWhenDurable(Commit commit);

  storage::Engine& engine_;
  std::span<const std::unique_ptr<CommitQueue>> commits_;
  const std::function<bool()> holds_lease_;
  FairPool disk_lane_;
  FairPool long_lane_;
  FairPool costly_lane_;
};

}  // namespace basalt::regionserver
