#include "rpc/server_call.h"

#include <algorithm>
#include <future>

#include "common/errors.h"
#include "rpc/server_connection.h"

namespace basalt::rpc {

ServerCall& ServerCall::operator=(ServerCall&& other) noexcept {
  ServerCall replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

ServerCall::~ServerCall() {
  if (state_ != nullptr) Finish({ErrorCode::kServerNotRunning, "the server is stopping"});
}

void ServerCall::Finish(const Status& status) {
  EventLoop& home = loop();
  std::unique_ptr<State> state = std::move(state_);
  if (home.IsCurrentThread()) {
    state->connection->Answer(*state, status);
  } else {
    home.Post([state = std::move(state), status] { state->connection->Answer(*state, status); });
  }
}

EventLoop& ServerCall::loop() const { return state_->connection->loop(); }

size_t ServerCall::loop_index() const { return state_->connection->loop_index(); }

void ServerCall::ReleaseRequestCells() {
  state_->request_cells = {};
  state_->input_pin.reset();
}

ReplyBlock ServerCall::reply_block() {
  const ServerConnection& connection = *state_->connection;
  return {connection.takes_cell_blocks() ? &response_cells() : nullptr, connection.takes_tags()};
}

Status ServerCall::ReserveReply(size_t bytes) {
  constexpr std::chrono::milliseconds kCheckPeriod{50};
  if (TryReserveReply(bytes)) return {};
  const auto granted = std::make_shared<std::promise<void>>();
  const std::future<void> grant = granted->get_future();
  if (state_->reply_claim.Grow(bytes, [granted] { granted->set_value(); })) return {};
  Status outcome;
  for (auto waited = kCheckPeriod; outcome.ok(); waited += kCheckPeriod) {
    if (grant.wait_for(kCheckPeriod) == std::future_status::ready) return {};
    outcome = waited < kLongestWaitForMemory
                  ? CheckWanted()
                  : state_->connection->replies().Refusal("a large reply found no memory in time");
  }
  state_->reply_claim.Release();
  return outcome;
}

void ServerCall::DiscardReply() {
  state_->response->Clear();
  state_->response_cells = {};
  state_->reply_claim.Release();
}

size_t ServerCall::FairReplyBytes() const {
  return std::max(state_->connection->replies().free_bytes() / 4, kSmallMessageBytes / 2);
}

bool ServerCall::ClientIsAtLeast(uint32_t major, uint32_t minor) const {
  return state_->connection->client_version() >= std::pair(major, minor);
}

Status ServerCall::CheckWanted() const {
  const ServerConnection& connection = *state_->connection;
  if (connection.closed()) return {ErrorCode::kUnreachable, "the client has gone"};
  if (connection.far_behind()) return {ErrorCode::kCallQueueTooBig, "the client is not reading its answers"};
  if (state_->deadline && connection.clock().Steady() > *state_->deadline) {
    return {ErrorCode::kTimedOut, "the call's time ran out in the server"};
  }
  return {};
}

}  // namespace basalt::rpc
