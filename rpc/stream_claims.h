#pragma once

// The shared memory that one stream holds, and the rules by which it must give that up.

#include <cstddef>
#include <functional>
#include <memory>

#include "basalt/status.h"
#include "common/clock.h"
#include "rpc/allowance.h"

namespace basalt::rpc {

// How fast a peer sends or takes the bytes that memory is held for.
class Pace {
 public:
  void Restart();
  void Count(size_t bytes) { moved_bytes_ += bytes; }
  Instant::duration age() const;
  // Whether a period has just ended in which too little of `held_bytes` moved.
  bool HasLagged(size_t held_bytes);
  // How long nothing had moved when the latest period ended.
  Instant::duration silence() const { return silence_; }

 private:
  Instant start_;
  Instant::duration silence_{};
  size_t moved_bytes_ = 0;
};

// For the message that a stream is receiving.
class InputClaim {
 public:
  explicit InputClaim(std::shared_ptr<Allowance> allowance)
      : allowance_(std::move(allowance)), claim_(allowance_.get()) {}

  bool is_held() const { return wanted_bytes_ > 0; }
  // While it does, nothing more may be read.
  bool waits() const { return claim_.bytes() < wanted_bytes_; }
  Pace& pace() { return pace_; }

  // Whether a message of which so much has arrived is about to outgrow the claim.
  bool IsShortFor(size_t arrived_bytes, size_t whole_bytes) const;
  // `on_granted` runs, on any thread, if it has had to wait.
  void GrowFor(size_t arrived_bytes, size_t whole_bytes, std::function<void()> on_granted);
  void Release();
  // Ask now and then. An error if the message must be given up.
  Status Review();

 private:
  const std::shared_ptr<Allowance> allowance_;
  Claim claim_;
  size_t wanted_bytes_ = 0;
  bool waited_at_last_review_ = false;
  Pace pace_;
};

// For what a stream's peer has yet to take.
class OutputClaim {
 public:
  explicit OutputClaim(std::shared_ptr<Allowance> allowance)
      : allowance_(std::move(allowance)), claim_(allowance_.get()) {}

  size_t bytes() const { return claim_.bytes(); }
  bool is_crowded() const { return allowance_ != nullptr && allowance_->is_crowded(); }
  Pace& pace() { return pace_; }

  // `is_blocked` tells whether the socket is full, so that the rest is up to the peer.
  void Update(size_t unsent_bytes, bool is_blocked);
  // Ask now and then. An error if the stream must end.
  Status Review();

 private:
  const std::shared_ptr<Allowance> allowance_;
  Claim claim_;
  bool has_blocked_ = false;
  Pace pace_;
};

}  // namespace basalt::rpc
