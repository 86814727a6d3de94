#pragma once

#include <google/protobuf/message_lite.h>

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

#include "basalt/status.h"
#include "common/byte_buffer.h"
#include "filesystem/descriptor.h"
#include "filesystem/hdfs/settings.h"

namespace basalt::hdfs {

using Message = google::protobuf::MessageLite;

// Hadoop puts a varint of its length before each message.
void AppendDelimited(std::string& to, const Message& message);
bool ParseMessage(std::string_view bytes, Message& message);

// A TCP connection for one thread at a time, which waits. A peer that is silent for too long is kTimedOut,
// and any other failure kUnreachable. After either, only destroy it.
class Socket {
 public:
  static Result<Socket> Connect(const Endpoint& peer, std::chrono::milliseconds connect_timeout,
                                std::chrono::milliseconds silence_timeout);
  Socket(Descriptor descriptor, std::string peer)
      : descriptor_(std::move(descriptor)), peer_(std::move(peer)) {}

  Status Send(std::string_view bytes);
  // Exactly so many bytes, which last until the next call.
  Result<std::string_view> Receive(size_t count);
  Status ReceiveDelimited(Message& message);

  // For poll(2), which does not know of the bytes that have been read ahead.
  int number() const { return descriptor_.number(); }
  bool has_unread_bytes() const { return taken_ < input_.size(); }

  Status Silence() const;
  Status Nonsense(std::string_view what) const;

 private:
  Status Failure(int error_number) const;

  Descriptor descriptor_;
  std::string peer_;
  ByteBuffer input_;
  size_t taken_ = 0;
};

}  // namespace basalt::hdfs
