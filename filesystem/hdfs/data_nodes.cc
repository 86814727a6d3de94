#include "filesystem/hdfs/data_nodes.h"

#include <algorithm>
#include <utility>

#include "common/coding.h"
#include "common/errors.h"
#include "filesystem/hdfs/ipc.pb.h"
#include "filesystem/hdfs/packet.h"

namespace basalt::hdfs {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kProtocol = "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol";
constexpr uint16_t kTransferVersion = 28;
constexpr uint32_t kChecksumsWereRight = 6;
// A DataNode hangs up on a connection that has been idle for four seconds.
constexpr std::chrono::seconds kIdleLife(3);
constexpr size_t kMaxIdlePerNode = 32;
constexpr milliseconds kProbeTimeout(1000);
// By then the NameNode has either heard from the node or given it up.
constexpr std::chrono::minutes kLongestSuspicion(11);

}  // namespace

// The DataNode sends whole chunks, so the packets may begin before the range and end after it.
Status ReadRange(Socket& socket, const pb::DataNode& node, const pb::ReadOperation& request,
                 std::span<char> into) {
  BASALT_ASSIGN(const pb::OperationReply reply, BeginOperation(socket, Operation::kReadBlock, request));
  BASALT_TRY(CheckReply(reply, node));
  const pb::Checksum& checksum = reply.read_info().checksum();
  if (checksum.type() > static_cast<uint32_t>(ChecksumType::kCrc32c) || checksum.chunk_bytes() == 0)
    return socket.Nonsense("an unknown kind of checksum");

  for (uint64_t next = request.offset();;) {
    BASALT_ASSIGN(const ReceivedPacket packet,
                  ReceivePacket(socket, static_cast<ChecksumType>(checksum.type()), checksum.chunk_bytes()));
    if (!into.empty()) {
      if (packet.head.offset > next || next - packet.head.offset >= packet.data.size())
        return socket.Nonsense("other bytes than were asked for");
      const std::string_view wanted = packet.data.substr(next - packet.head.offset, into.size());
      PutBytes(into.data(), wanted);
      into = into.subspan(wanted.size());
      next += wanted.size();
    }
    if (packet.head.is_last && into.empty()) break;
  }
  // Only after this does the DataNode take another request on the connection.
  pb::OperationReply verdict;
  verdict.set_status(kChecksumsWereRight);
  std::string bytes;
  AppendDelimited(bytes, verdict);
  return socket.Send(bytes);
}

std::string AddressOf(const pb::DataNode& node) {
  return fmt::format("{}:{}", node.id().ip_address(), node.id().transfer_port());
}

void RemoveNode(pb::LocatedBlock& located, int index) {
  const auto remove = [index](auto* list) {
    if (index < list->size()) list->erase(list->begin() + index);
  };
  remove(located.mutable_nodes());
  remove(located.mutable_storage_types());
  remove(located.mutable_storage_ids());
  located.clear_is_cached();
}

pb::OperationHeader HeaderFor(const pb::LocatedBlock& located, const std::string& client_name) {
  pb::OperationHeader header;
  *header.mutable_base()->mutable_block() = located.block();
  header.mutable_base()->set_token(located.token());
  header.set_client(client_name);
  return header;
}

Result<pb::OperationReply> BeginOperation(Socket& socket, Operation operation, const Message& request) {
  std::string bytes;
  AppendBigEndian(bytes, kTransferVersion);
  AppendBigEndian(bytes, static_cast<uint8_t>(operation));
  AppendDelimited(bytes, request);
  BASALT_TRY(socket.Send(bytes));
  pb::OperationReply reply;
  BASALT_TRY(socket.ReceiveDelimited(reply));
  if (!reply.has_status()) return socket.Nonsense("a malformed reply");
  return reply;
}

Status CheckReply(const pb::OperationReply& reply, const pb::DataNode& node) {
  if (reply.status() == kTransferSuccess) return {};
  return Error(ErrorCode::kIoError, "{} answers with status {}{}{}", AddressOf(node), reply.status(),
               reply.message().empty() ? "" : ": ", reply.message());
}

Endpoint DataNodes::EndpointOf(const pb::DataNode& node, uint32_t port) const {
  return {settings_.dial_host_names ? node.id().host_name() : node.id().ip_address(),
          static_cast<uint16_t>(port)};
}

Result<Socket> DataNodes::Connect(const pb::DataNode& node, milliseconds timeout) const {
  return Socket::Connect(EndpointOf(node, node.id().transfer_port()),
                         std::min(settings_.connect_timeout, timeout), timeout);
}

Status DataNodes::Read(const pb::DataNode& node, const pb::ReadOperation& request, std::span<char> into) {
  const std::string address = AddressOf(node);
  std::optional<Socket> socket = TakeIdle(address);
  Status status = socket ? ReadRange(*socket, node, request, into) : Status();
  if (!socket || status.code() == ErrorCode::kUnreachable) {
    Result<Socket> fresh = Connect(node, settings_.transfer_timeout);
    status = fresh.ok() ? ReadRange(*fresh, node, request, into) : fresh.status();
    if (status.ok()) socket = *std::move(fresh);
  }
  if (status.code() == ErrorCode::kUnreachable || status.code() == ErrorCode::kTimedOut) Suspect(node);
  BASALT_TRY(status);
  const MutexLock lock(mutex_);
  std::vector<IdleSocket>& idle = idle_[address];
  if (idle.size() < kMaxIdlePerNode) idle.push_back({*std::move(socket), SystemClock().Steady() + kIdleLife});
  return {};
}

std::optional<Socket> DataNodes::TakeIdle(const std::string& address) {
  const MutexLock lock(mutex_);
  std::vector<IdleSocket>& idle = idle_[address];
  if (idle.empty() || idle.back().expiry < SystemClock().Steady()) return std::nullopt;
  Socket socket = std::move(idle.back().socket);
  idle.pop_back();
  return socket;
}

Result<std::optional<RemoteException>> DataNodes::Call(const pb::DataNode& node, std::string_view method,
                                                       const Message& request, Message& reply,
                                                       milliseconds timeout) const {
  BASALT_ASSIGN(IpcConnection connection,
                IpcConnection::Open(EndpointOf(node, node.id().ipc_port()), kProtocol, settings_, timeout));
  return connection.Call({}, method, request, reply);
}

Result<uint64_t> DataNodes::VisibleLength(const pb::DataNode& node, const pb::Block& block) const {
  pb::VisibleLengthRequest request;
  *request.mutable_block() = block;
  pb::VisibleLengthReply reply;
  BASALT_ASSIGN(const auto exception,
                Call(node, "getReplicaVisibleLength", request, reply, settings_.transfer_timeout));
  if (exception) {
    return Error(exception->name == "ReplicaNotFoundException" ? ErrorCode::kNotFound : ErrorCode::kIoError,
                 "{}: {}", AddressOf(node), exception->message);
  }
  // A DataNode that has restarted does not know how much had been acknowledged.
  if (static_cast<int64_t>(reply.length()) < 0)
    return Error(ErrorCode::kIoError,
                 "the replica on {} awaits the recovery of its lease, for which a server must be started",
                 AddressOf(node));
  return reply.length();
}

void DataNodes::Suspect(const pb::DataNode& node) {
  const MutexLock lock(mutex_);
  suspects_[AddressOf(node)] = {node, SystemClock().Steady() + kLongestSuspicion};
  idle_.erase(AddressOf(node));
}

bool DataNodes::IsSuspect(const pb::DataNode& node) const {
  const MutexLock lock(mutex_);
  return !suspects_.empty() && suspects_.contains(AddressOf(node));
}

std::vector<pb::DataNode> DataNodes::Suspects() const {
  std::vector<pb::DataNode> nodes;
  const MutexLock lock(mutex_);
  nodes.reserve(suspects_.size());
  for (const auto& [address, suspect] : suspects_) nodes.push_back(suspect.node);
  return nodes;
}

void DataNodes::Tend() {
  const Instant now = SystemClock().Steady();
  {
    const MutexLock lock(mutex_);
    for (auto& [address, idle] : idle_)
      std::erase_if(idle, [&](const IdleSocket& one) { return one.expiry < now; });
    revivals_ += std::erase_if(suspects_, [&](const auto& entry) { return entry.second.expiry < now; });
  }
  for (const pb::DataNode& node : Suspects()) {
    // A connection would prove nothing: the kernel accepts them for a process that hangs.
    pb::Empty nothing;
    if (!Call(node, "getDatanodeInfo", pb::Empty(), nothing, kProbeTimeout).ok()) continue;
    const MutexLock lock(mutex_);
    revivals_ += suspects_.erase(AddressOf(node));
  }
}

}  // namespace basalt::hdfs
