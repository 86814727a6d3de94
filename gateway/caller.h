#pragma once

#include <cstddef>
#include <memory>

#include "basalt/future.h"
#include "basalt/status.h"
#include "rpc/allowance.h"
#include "rpc/event_loop.h"

namespace basalt::gateway {

// The client of the call that a connection is running, and the shared memory that the call holds on its way
// to a reply. It outlives the call. For the loop.
class Caller {
 public:
  Caller(rpc::EventLoop& loop, rpc::Allowance& replies) : loop_(loop), replies_(replies), claim_(&replies) {}

  void Begin(size_t call_bytes) { call_bytes_ = call_bytes; }
  void End() { claim_.Release(); }
  void Leave();

  size_t call_bytes() const { return call_bytes_; }
  // An error once the client has gone.
  Status CheckPresent() const;

  // Whether the call may hold this much in all. If not, it is put in line: let go of what can be fetched
  // again, and await Room.
  bool TryHold(size_t bytes) { return bytes <= rpc::kSmallMessageBytes || Claim(bytes); }
  void HoldAtMost(size_t bytes) { claim_.Shrink(bytes); }
  // Fails if the client goes, or after rpc::kLongestWaitForMemory.
  Future<Status> Room();
  // For a call that cannot wait.
  Status HoldOrRefuse(size_t bytes);

 private:
  struct Wait {
    Promise<Status> outcome;
    rpc::EventLoop::TimerId timer = 0;
    bool is_over = false;

    void End(rpc::EventLoop& loop, const Status& status);
  };

  bool Claim(size_t bytes);

  rpc::EventLoop& loop_;
  const rpc::Allowance& replies_;
  rpc::Claim claim_;
  std::shared_ptr<Wait> wait_;  // The latest.
  size_t call_bytes_ = 0;
  bool has_left_ = false;
};

}  // namespace basalt::gateway
