#include "coordination/discovery_client.h"

#include <absl/strings/numbers.h>

#include <array>
#include <future>
#include <limits>
#include <memory>
#include <utility>

#include "common/setting.h"
#include "coordination/znodes.h"
#include "coordination/zookeeper_wire.h"
#include "rpc/stream.h"

namespace basalt::coordination {
namespace {

using std::chrono::milliseconds;
using zookeeper::PacketWriter;

const TextSetting kQuorum(
    "Addresses", "hbase.zookeeper.quorum", "127.0.0.1",
    "Where clients look for the server, and a cluster for ZooKeeper: `host` or `host:port`, with commas");
const TextSetting kParentZnode("Addresses", "zookeeper.znode.parent", "/hbase",
                               "The node under which clients look");

constexpr size_t kMaxReplyBytes = 1 << 20;  // ZooKeeper's own bound on a node.
constexpr int32_t kSessionTimeoutMs = 10'000;
// A request's id is its place here.
constexpr std::array<std::string_view, 3> kWanted = {kClusterIdZnode, kMasterZnode, kMetaZnode};

// One session with one member: shakes hands, asks for every node at once, and says goodbye.
class Inquiry final : public rpc::StreamHandler {
 public:
  explicit Inquiry(std::string parent_znode) : parent_znode_(std::move(parent_znode)) {}

  std::future<Result<ClusterLocation>> outcome() { return outcome_.get_future(); }

  void OnOpen(rpc::Stream& stream) override {
    stream_ = &stream;
    PacketWriter hello;
    hello.Int(0).Long(0).Int(kSessionTimeoutMs).Long(0).Buffer(std::string(zookeeper::kPasswordBytes, '\0'));
    // A read-only member has lost its ensemble, and would name a dead master for as long as that lasts.
    const bool accepts_read_only_member = false;
    stream.Send(hello.Bool(accepts_read_only_member).Finish());
  }

  size_t OnBytes(std::string_view bytes) override {
    const auto packet = zookeeper::FirstPacket(bytes, kMaxReplyBytes);
    if (packet.ok() && !*packet) return 0;
    const Status status = packet.ok() ? Receive(**packet) : packet.status();
    if (!status.ok()) Finish(status);
    if (answered_ == kWanted.size()) Finish(std::move(location_));
    if (finished_) stream_->Close();
    return packet.ok() ? zookeeper::kLengthBytes + (*packet)->size() : bytes.size();
  }

  void OnClosed(const Status& reason) override { Finish(reason); }

 private:
  Status Receive(std::string_view packet) {
    if (!std::exchange(greeted_, true)) {
      Ask();
      return {};
    }
    ByteReader reply(packet);
    const auto id = reply.BigEndian<int32_t>();
    reply.BigEndian<int64_t>();  // The last transaction.
    const auto error = reply.BigEndian<int32_t>();
    const std::string_view data = error == zookeeper::kNoError ? zookeeper::ReadBuffer(reply) : "";
    if (!reply.ok() || std::cmp_not_equal(id, answered_)) {
      return Error(ErrorCode::kUnreachable, "it does not speak ZooKeeper's protocol");
    }
    const std::string_view znode = kWanted[answered_++];
    if (error == zookeeper::kNoNode) return {};
    const Status status = error == zookeeper::kNoError
                              ? Decode(znode, data)
                              : Error(ErrorCode::kUnreachable, "ZooKeeper error {}", error);
    return status.While(fmt::format("reading {}{}", parent_znode_, znode));
  }

  void Ask() {
    int32_t id = 0;
    for (const std::string_view znode : kWanted) {
      PacketWriter request;
      request.Int(id++).Int(zookeeper::kGetData).Buffer(parent_znode_ + std::string(znode)).Bool(false);
      stream_->Send(request.Finish());
    }
    stream_->Send(PacketWriter().Int(id).Int(zookeeper::kCloseSession).Finish());
  }

  Status Decode(std::string_view znode, std::string_view data) {
    if (znode == kClusterIdZnode) {
      BASALT_ASSIGN(location_.cluster_id, DecodeClusterIdZnode(data));
    } else if (znode == kMasterZnode) {
      BASALT_ASSIGN(location_.master, DecodeMasterZnode(data));
    } else {
      BASALT_ASSIGN(location_.meta_server, DecodeMetaZnode(data));
    }
    return {};
  }

  void Finish(Result<ClusterLocation> result) {
    if (!std::exchange(finished_, true)) outcome_.set_value(std::move(result));
  }

  const std::string parent_znode_;
  rpc::Stream* stream_ = nullptr;
  bool greeted_ = false;
  bool finished_ = false;
  size_t answered_ = 0;
  ClusterLocation location_;
  std::promise<Result<ClusterLocation>> outcome_;
};

}  // namespace

const NumberSetting kClientPort(
    "Addresses", "hbase.zookeeper.property.clientPort", 2181, {0, 65535},
    "ZooKeeper's port, or a standalone server's discovery port. 0 takes a free one");

std::optional<Quorum::Member> Quorum::Member::Parse(const std::string& text, uint16_t default_port) {
  Member member{text, default_port};
  const size_t colon = text.rfind(':');
  if (colon != std::string::npos && !text.ends_with(']')) {
    uint32_t port = 0;
    if (!absl::SimpleAtoi(text.substr(colon + 1), &port) || port > std::numeric_limits<uint16_t>::max())
      return std::nullopt;
    member = {text.substr(0, colon), static_cast<uint16_t>(port)};
  }
  if (member.host.starts_with('[') && member.host.ends_with(']')) {
    member.host = member.host.substr(1, member.host.size() - 2);
  }
  return member;
}

Result<Quorum> Quorum::From(const Configuration& configuration) {
  BASALT_ASSIGN(const int64_t port, kClientPort.From(configuration));
  Quorum quorum;
  quorum.parent_znode = kParentZnode.From(configuration);
  if (!quorum.parent_znode.starts_with('/')) {
    return Error(ErrorCode::kInvalidArgument, "zookeeper.znode.parent must start with a slash, unlike '{}'",
                 quorum.parent_znode);
  }
  if (quorum.parent_znode.ends_with('/')) quorum.parent_znode.pop_back();
  std::vector<std::string> members = configuration.GetList(kQuorum.key());
  if (members.empty()) members.push_back(kQuorum.From({}));
  for (const std::string& text : members) {
    std::optional<Member> member = Member::Parse(text, port);
    if (!member)
      return Error(ErrorCode::kInvalidArgument, "'{}' in hbase.zookeeper.quorum is not host or host:port",
                   text);
    quorum.members.push_back(*std::move(member));
  }
  return quorum;
}

Result<ClusterLocation> Discover(const Quorum& quorum, milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  rpc::EventLoop loop("discovery");
  std::string faults;
  auto members_left = static_cast<int64_t>(quorum.members.size());
  for (const Quorum::Member& member : quorum.members) {
    // A member that hangs must leave time for the others.
    const auto share =
        std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now()) / members_left--;
    const auto inquiry = std::make_shared<Inquiry>(quorum.parent_znode);
    std::future<Result<ClusterLocation>> outcome = inquiry->outcome();
    rpc::Connect(loop, member.host, member.port, share, inquiry);
    Result<ClusterLocation> location = outcome.wait_for(share) == std::future_status::ready
                                           ? outcome.get()
                                           : Error(ErrorCode::kTimedOut, "no answer in {} ms", share.count());
    const std::string address = fmt::format("{}:{}", member.host, member.port);
    if (location.ok() && location->cluster_id.empty()) {
      return Error(ErrorCode::kServerNotRunning, "ZooKeeper at {} knows no cluster under {}", address,
                   quorum.parent_znode);
    }
    if (location.ok()) return location;
    const std::string& fault = location.status().message();
    if (!faults.empty()) faults += "; ";
    faults += fault.find(address) == std::string::npos ? fmt::format("{}: {}", address, fault) : fault;
  }
  return Error(ErrorCode::kUnreachable, "no server answers on the ZooKeeper port: {}", faults);
}

}  // namespace basalt::coordination
