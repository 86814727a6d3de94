#pragma once

#include <absl/functional/any_invocable.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "basalt/status.h"
#include "rpc/event_loop.h"
#include "rpc/messages.h"

namespace basalt::rpc {

class TlsContext;

struct ChannelOptions {
  std::string host;
  uint16_t port = 0;
  std::string service;
  std::string user = "basalt";
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(10);
  size_t max_response_bytes = (size_t{2} << 30) - 1;
  std::shared_ptr<TlsContext> tls;  // Null for plaintext.
  // For a caller that must never give a call up: a connection that is refused is logged, and is kUnreachable.
  bool outlasts_refusals = false;
};

// A successful call's answer.
struct Reply {
  std::string_view message;  // For rpc::Parse.
  std::string_view cells;    // For a CellBlockReader.
};

// One connection to one service of a server. Any number of calls share it, and are answered in any order. It
// does not retry or reconnect: once broken it fails every call, and the owner opens another. Thread-safe.
class Channel {
 public:
  // Runs exactly once, on the loop, or inside Call if the loop has stopped or the request cannot be framed.
  // The reply's bytes last until it returns. Errors are the server's, kTimedOut, or kUnreachable; after those
  // two the call may have been done.
  using Callback = absl::AnyInvocable<void(const Result<Reply>&)>;

  // Starts to connect; calls may be made at once. The loop must outlive the channel.
  static std::unique_ptr<Channel> Open(EventLoop& loop, const ChannelOptions& options);
  // Closes the connection. Calls that still wait fail soon after.
  virtual ~Channel() = default;

  // Has copied the request and its cell block when it returns.
  virtual void Call(std::string_view method, const Message& request, std::string_view cells,
                    std::chrono::milliseconds timeout, Callback done) = 0;
  virtual bool broken() const = 0;
};

}  // namespace basalt::rpc
