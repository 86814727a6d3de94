#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "common/errors.h"
#include "filesystem/hdfs/ipc.pb.h"
#include "filesystem/hdfs/socket.h"

namespace basalt::hdfs {

// A connection to a daemon that has said all that it will, which must fit a socket's buffer.
struct ScriptedPeer {
  static ScriptedPeer Saying(std::string_view bytes) {
    std::array<int, 2> ends{};
    BASALT_CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    BASALT_CHECK(std::cmp_equal(write(ends[1], bytes.data(), bytes.size()), bytes.size()));
    shutdown(ends[1], SHUT_WR);
    return {Socket(Descriptor(ends[0]), "the peer"), Descriptor(ends[1])};
  }

  Socket socket;
  Descriptor far_end;
};

// A NameNode's answer to call 0. Hadoop's statuses are 0 for success, 1 for an error and 2 for a fatal one.
inline std::string ReplyFrame(uint32_t status, const std::string& exception, const Message& reply) {
  pb::ReplyHeader header;
  header.set_call_id(0);
  header.set_status(status);
  header.set_exception_class(exception);
  header.set_error_message("why\n\tat there");
  std::string body;
  AppendDelimited(body, header);
  AppendDelimited(body, reply);
  std::string frame;
  AppendBigEndian(frame, static_cast<uint32_t>(body.size()));
  return frame + body;
}

}  // namespace basalt::hdfs
