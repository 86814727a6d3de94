#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "basalt/status.h"
#include "common/clock.h"
#include "common/mutex.h"
#include "filesystem/hdfs/data_node.pb.h"
#include "filesystem/hdfs/ipc_connection.h"
#include "filesystem/hdfs/settings.h"
#include "filesystem/hdfs/socket.h"

namespace basalt::hdfs {

inline constexpr uint32_t kTransferSuccess = 0;

enum class Operation : uint8_t { kWriteBlock = 80, kReadBlock = 81 };

// As Hadoop writes it.
std::string AddressOf(const pb::DataNode& node);
// Takes a node out of a block's locations, with what the lists beside them say of it.
void RemoveNode(pb::LocatedBlock& located, int index);
pb::OperationHeader HeaderFor(const pb::LocatedBlock& located, const std::string& client_name);
// Sends the request and receives the first answer, whatever its status.
Result<pb::OperationReply> BeginOperation(Socket& socket, Operation operation, const Message& request);
// kIoError, unless the status is success.
Status CheckReply(const pb::OperationReply& reply, const pb::DataNode& node);
// Fills `into` over one connection. kCorruption if a checksum fails.
Status ReadRange(Socket& socket, const pb::DataNode& node, const pb::ReadOperation& request,
                 std::span<char> into);

// What this client knows of the DataNodes: connections to use again, and which nodes have failed. The
// NameNode takes ten minutes to count one as dead, and hands it out until then. Thread-safe.
class DataNodes {
 public:
  explicit DataNodes(const Settings& settings) : settings_(settings) {}

  Result<Socket> Connect(const pb::DataNode& node, std::chrono::milliseconds timeout) const;
  // Fills `into` from one replica, and verifies it. kCorruption if the replica is damaged.
  Status Read(const pb::DataNode& node, const pb::ReadOperation& request, std::span<char> into);
  // How much of a block that is being written may be read. kNotFound if the node has no replica yet.
  Result<uint64_t> VisibleLength(const pb::DataNode& node, const pb::Block& block) const;

  // Readers try a suspect last, and writers leave it out, until it answers again.
  void Suspect(const pb::DataNode& node);
  bool IsSuspect(const pb::DataNode& node) const;
  std::vector<pb::DataNode> Suspects() const;
  // Grows whenever a suspect is cleared.
  uint64_t revivals() const { return revivals_; }

  // Closes old connections and asks after the suspects. Call it every second or so.
  void Tend();

 private:
  struct IdleSocket {
    Socket socket;
    Instant expiry;
  };
  struct SuspectNode {
    pb::DataNode node;
    Instant expiry;
  };

  Endpoint EndpointOf(const pb::DataNode& node, uint32_t port) const;
  Result<std::optional<RemoteException>> Call(const pb::DataNode& node, std::string_view method,
                                              const Message& request, Message& reply,
                                              std::chrono::milliseconds timeout) const;
  std::optional<Socket> TakeIdle(const std::string& address);

  const Settings& settings_;
  std::atomic<uint64_t> revivals_ = 0;
  mutable Mutex mutex_;
  // By address, and the newest last.
  std::map<std::string, std::vector<IdleSocket>> idle_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, SuspectNode> suspects_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace basalt::hdfs
