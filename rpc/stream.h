#pragma once

// TCP connections, incoming and outgoing, for any protocol.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/status.h"
#include "common/byte_buffer.h"
#include "rpc/event_loop.h"

namespace basalt::rpc {

class Allowance;

// An open connection. Use it only on its loop, from OnOpen until OnClosed. What is sent while one event is
// handled leaves in one write.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual EventLoop& loop() = 0;
  // "address:port"
  virtual const std::string& peer() const = 0;
  // In numbers, also if a name was dialled.
  virtual std::string PeerAddress() const = 0;

  virtual void Send(std::string_view bytes) = 0;
  // Takes over a large buffer rather than copy it. All that is unsent then counts against the shared memory.
  virtual void Send(ByteBuffer bytes) = 0;
  // The buffer to append to, for those who encode in place. Valid until the next call on this stream.
  virtual ByteBuffer& Output() = 0;
  virtual size_t unsent_bytes() const = 0;

  // Keeps the bytes given to the current OnBytes alive and in place. Drop it on the loop.
  virtual std::shared_ptr<const void> PinInput() = 0;

  // From OnBytes, which then waits for the rest of a message that may be large. Reading pauses while there is
  // no memory for it. If the message must be given up, OnBytes is called again and this fails: then close.
  virtual Status AwaitRest(size_t arrived_bytes, size_t whole_bytes) = 0;
  // Once that message has been handled.
  virtual void EndAwaiting() = 0;

  // While it is held, no bytes are delivered and few are read.
  virtual void HoldInput(bool held) = 0;

  // Delivers no more bytes, and closes once the peer has taken what was sent, or after a few seconds.
  // OnClosed comes later, never inside this call.
  virtual void Close() = 0;
  // The same without waiting for the peer, to make room for another.
  virtual void Sever() = 0;
};

// The protocol's side of a stream, which keeps it alive until OnClosed. Called on the stream's loop.
class StreamHandler {
 public:
  virtual ~StreamHandler() = default;

  virtual void OnOpen(Stream& stream) = 0;
  // Gets all that has arrived and is not yet consumed. Handles the first message and returns its length, or 0
  // to wait for more. The stream holds whatever is waited for, so close it if a message claims too much.
  virtual size_t OnBytes(std::string_view bytes) = 0;
  // In place of OnOpen, for a peer that is not let in: the protocol's chance to tell it why.
  virtual void OnRefused(Stream& /*stream*/, std::string_view /*reason*/) {}
  // Called exactly once, even if the stream never opened. `reason` is never OK.
  virtual void OnClosed(const Status& reason) = 0;
};

// Opens a stream, from any thread. If the loop has stopped, OnClosed runs inside this call.
void Connect(EventLoop& loop, std::string host, uint16_t port, std::chrono::milliseconds timeout,
             const std::shared_ptr<StreamHandler>& handler);

// On the loop, which later runs `done`: the name of an address, if that name leads back to it; or "".
void LookUpName(EventLoop& loop, const std::string& address, std::function<void(const std::string&)> done);

// Whether all of a host's addresses are this machine's loopback. It may wait for DNS.
Result<bool> IsLoopback(const std::string& host);

struct ListenerLimits {
  // Connections beyond these are closed at once.
  size_t max_connections = 16384;
  // A peer that leaves this much unread is not read from until it catches up.
  size_t max_unsent_bytes = size_t{8} << 20;
  // For the large messages of all connections, on their way in and out. Null is no limit.
  std::shared_ptr<Allowance> requests;
  std::shared_ptr<Allowance> replies;
};

// A listening port. Destroy it before its loops, on none of them; its streams last until their loop stops.
class Listener {
 public:
  // Runs on the loop that will serve the new stream, possibly until that loop stops.
  using HandlerFactory = std::function<std::shared_ptr<StreamHandler>()>;

  // Claims the port, or any free one for port 0. Peers that connect wait until Serve.
  static Result<std::unique_ptr<Listener>> Bind(EventLoop& loop, const std::string& host, uint16_t port);
  virtual ~Listener() = default;

  virtual uint16_t port() const = 0;
  // Call once. Deals the streams out to `loops` in turn, or keeps them on the listener's if there are none.
  virtual void Serve(HandlerFactory factory, ListenerLimits limits = {},
                     std::vector<EventLoop*> loops = {}) = 0;
};

}  // namespace basalt::rpc
