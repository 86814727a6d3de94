#include "regionserver/dispatcher.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace basalt::regionserver {
namespace {

// More would only take the processors from other calls.
size_t CostlyThreads() { return std::max(std::thread::hardware_concurrency(), 4U); }

// Counts a request that has to wait against the engine's memory budget.
class MemoryCharge {
 public:
  MemoryCharge(storage::Engine& engine, const rpc::ServerCall& call)
      : engine_(engine), bytes_(static_cast<int64_t>(call.request_bytes())) {
    engine_.ChargeCallMemory(bytes_);
  }
  MemoryCharge(MemoryCharge&& other) noexcept
      : engine_(other.engine_), bytes_(std::exchange(other.bytes_, 0)) {}
  ~MemoryCharge() {
    if (bytes_ != 0) engine_.ChargeCallMemory(-bytes_);
  }

 private:
  storage::Engine& engine_;
  int64_t bytes_;
};

}  // namespace

Dispatcher::Dispatcher(storage::Engine& engine, size_t worker_threads,
                       std::span<const std::unique_ptr<CommitQueue>> commits,
                       std::function<bool()> holds_lease)
    : engine_(engine),
      commits_(commits),
      holds_lease_(std::move(holds_lease)),
      disk_lane_("rpc-worker", worker_threads),
      long_lane_("rpc-long", worker_threads),
      costly_lane_("rpc-costly", std::min(worker_threads, CostlyThreads())) {}

// In the order in which calls move.
void Dispatcher::Stop() {
  disk_lane_.Stop();
  long_lane_.Stop();
  costly_lane_.Stop();
}

void Dispatcher::Run(std::unique_ptr<Operation> operation) {
  // If the regions are still ours now that the call has arrived, they hold every write that was acknowledged
  // before it was sent. So a pause after this check cannot make the answer stale.
  if (holds_lease_ && !holds_lease_()) {
    Conclude(std::move(operation),
             {ErrorCode::kNotServingRegion, "this server has lost touch with ZooKeeper"});
    return;
  }
  RunIn(Lane::kLoop, std::move(operation));
}

void Dispatcher::RunIn(Lane lane, std::unique_ptr<Operation> operation) {
  Status outcome;
  Lane next_lane{};
  {
    Stint stint(operation->call(), lane);
    outcome = operation->Proceed(stint);
    next_lane = stint.next_lane();
  }
  if (WouldBlock(outcome) && next_lane > lane) {
    MoveTo(next_lane, std::move(operation));
  } else {
    Conclude(std::move(operation), outcome);
  }
}

void Dispatcher::RunWrite(std::unique_ptr<Operation> operation) {
  if (const auto turn = engine_.BookWrite(operation->call().request_bytes())) {
    RunInTurn(*turn, std::move(operation));
  } else {
    Run(std::move(operation));
  }
}

void Dispatcher::RunInTurn(const storage::WriteTurn& turn, std::unique_ptr<Operation> operation) {
  rpc::ServerCall& call = operation->call();
  if (const std::chrono::microseconds pause = engine_.PauseBefore(turn); pause.count() > 0) {
    call.loop().RunAfter(
        pause, [this, turn, charge = MemoryCharge(engine_, call),
                operation = std::move(operation)]() mutable { RunInTurn(turn, std::move(operation)); });
  } else if (const Status wanted = call.CheckWanted(); wanted.ok()) {
    Run(std::move(operation));
  } else {
    Conclude(std::move(operation), wanted);
  }
}

void Dispatcher::MoveTo(Lane lane, std::unique_ptr<Operation> operation) {
  MemoryCharge charge(engine_, operation->call());
  const void* const client = operation->call().client();
  FairPool& pool = lane == Lane::kDisk ? disk_lane_ : (lane == Lane::kLong ? long_lane_ : costly_lane_);
  pool.Submit(client, [this, lane, charge = std::move(charge), operation = std::move(operation)]() mutable {
    if (const Status wanted = operation->call().CheckWanted(); wanted.ok()) {
      RunIn(lane, std::move(operation));
    } else {
      Conclude(std::move(operation), wanted);
    }
  });
}

void Dispatcher::Conclude(std::unique_ptr<Operation> operation, const Status& outcome) {
  Commit commit{
      .call = std::move(operation->call()), .outcome = outcome, .receipts = operation->TakeReceipts()};
  // Before the answer leaves, so that the client's next call finds no scanner still borrowed.
  operation.reset();
  rpc::EventLoop& loop = commit.call.loop();
  if (commit.receipts.empty()) {
    commit.call.Finish(outcome);
  } else if (loop.IsCurrentThread()) {
    AnswerWhenDurable(std::move(commit));
  } else {
    loop.Post([this, commit = std::move(commit)]() mutable { AnswerWhenDurable(std::move(commit)); });
  }
}

void Dispatcher::AnswerWhenDurable(Commit commit) {
  commit.call.ReleaseRequestCells();
  CommitQueue& queue = *commits_[commit.call.loop_index()];
  queue.Add(engine_.log(), std::move(commit));
}

}  // namespace basalt::regionserver
