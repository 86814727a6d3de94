#pragma once

#include <google/protobuf/arena.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "basalt/status.h"
#include "common/byte_buffer.h"
#include "common/clock.h"
#include "rpc/allowance.h"
#include "rpc/cell_block.h"
#include "rpc/event_loop.h"
#include "rpc/messages.h"

namespace basalt::rpc {

class ServerConnection;

// A call that the server has read and not yet answered. It may move between threads; one uses it at a time.
// If it is dropped without Finish, the client is told that the server is stopping.
class ServerCall {
 public:
  ServerCall(ServerCall&&) noexcept = default;
  ServerCall& operator=(ServerCall&& other) noexcept;
  ~ServerCall();

  // Sends the response and its cells, or only the error. From any thread; the call is then of no more use.
  void Finish(const Status& status = {});

  // The loop that the call came in on, and its number within the server.
  EventLoop& loop() const;
  size_t loop_index() const;

  // The request's cell block.
  std::string_view request_cells() const { return state_->request_cells; }
  // Lets go of the cell block early, on the call's loop, so that the connection can read into its memory.
  void ReleaseRequestCells();
  size_t request_bytes() const { return state_->request_bytes; }

  ReplyBlock reply_block();
  // False for a client that does not say its version.
  bool ClientIsAtLeast(uint32_t major, uint32_t minor) const;
  ByteBuffer& response_cells() { return state_->response_cells; }

  // A reply above kSmallMessageBytes needs memory that all connections share. These take its whole size.
  bool TryReserveReply(size_t bytes) { return state_->reply_claim.Grow(bytes); }
  // Not on a loop. Fails if the call is no longer wanted, or after kLongestWaitForMemory.
  Status ReserveReply(size_t bytes);
  // Empties the response, so that it can be made again.
  void DiscardReply();
  // Where a reply that may end anywhere should: it leaves most of the free memory to others.
  size_t FairReplyBytes() const;

  // The same for all calls of a connection.
  const void* client() const { return state_->connection.get(); }

  // When the client stops waiting.
  std::optional<Instant> deadline() const { return state_->deadline; }
  // An error if the client has gone, has stopped waiting or has stopped reading. Ask before work that was
  // queued.
  Status CheckWanted() const;

  // For the log of slow calls, if the request does not say what it is about.
  void SetSubject(std::string subject) { state_->subject = std::move(subject); }

 protected:
  // In one allocation with the messages of a small call.
  struct State {
    static constexpr size_t kInlineArenaBytes = 2048;

    // It does not zero the arena's block.
    State(Allowance* requests, Allowance* replies)
        : request_claim(requests), reply_claim(replies), arena(arena_block.data(), arena_block.size()) {}

    // First, so that they are given back after the memory.
    Claim request_claim;
    Claim reply_claim;
    alignas(std::max_align_t) std::array<char, kInlineArenaBytes> arena_block;
    google::protobuf::Arena arena;
    Message* request = nullptr;
    Message* response = nullptr;
    std::shared_ptr<ServerConnection> connection;
    std::shared_ptr<const void> input_pin;
    std::string_view request_cells;
    ByteBuffer response_cells;
    Instant arrival;
    std::optional<Instant> deadline;
    std::string subject;
    size_t meter_number = 0;
    size_t request_bytes = 0;
    size_t held_bytes = 0;  // With what the message decodes to, and as much again for its results.
    uint32_t id = 0;
  };

  std::unique_ptr<State> state_;

 private:
  friend class ServerConnection;
  explicit ServerCall(std::unique_ptr<State> state) : state_(std::move(state)) {}
};

// A call with the types of its method. The messages stay in place when it moves.
template <typename Request, typename Response>
class Call : public ServerCall {
 public:
  explicit Call(ServerCall call) : ServerCall(std::move(call)) {}

  const Request& request() const { return static_cast<const Request&>(*state_->request); }
  Response& response() { return static_cast<Response&>(*state_->response); }
};

}  // namespace basalt::rpc
