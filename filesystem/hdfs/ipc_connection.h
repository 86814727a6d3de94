#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "basalt/status.h"
#include "filesystem/hdfs/socket.h"

namespace basalt::hdfs {

// The NameNode remembers its answers by client and call id, so a change that is repeated under the same pair
// is made once.
struct CallIdentity {
  static constexpr size_t kClientIdBytes = 16;

  std::string client_id = std::string(kClientIdBytes, '\0');
  int32_t call_id = 0;
  int32_t retry_count = 0;
};

struct RemoteException {
  // Without its package.
  std::string name;
  // Without the stack trace.
  std::string message;
};

// Hadoop's RPC with simple authentication, one call at a time.
class IpcConnection {
 public:
  // `protocol` is the name of a Java interface.
  static Result<IpcConnection> Open(const Endpoint& server, std::string_view protocol,
                                    const Settings& settings, std::chrono::milliseconds timeout);
  IpcConnection(Socket socket, std::string server, std::string_view protocol, std::string user)
      : socket_(std::move(socket)), server_(std::move(server)), protocol_(protocol), user_(std::move(user)) {}

  // Nothing if `reply` has been filled. After an error, only destroy the connection: it is the socket's, or
  // kUnsupported if the server will not speak to this client.
  Result<std::optional<RemoteException>> Call(const CallIdentity& identity, std::string_view method,
                                              const Message& request, Message& reply);

 private:
  std::string Greeting(const CallIdentity& identity) const;
  Status Refusal(const RemoteException& exception) const;

  Socket socket_;
  std::string server_;
  std::string protocol_;
  std::string user_;
  bool has_greeted_ = false;
};

}  // namespace basalt::hdfs
