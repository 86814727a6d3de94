#include "coordination/discovery_endpoint.h"

#include <algorithm>
#include <utility>

#include "coordination/zookeeper_wire.h"

namespace basalt::coordination {
namespace {

using std::chrono::milliseconds;
using zookeeper::PacketWriter;

// Requests hold a path and little else.
constexpr size_t kMaxRequestBytes = 16 << 10;
constexpr size_t kMaxUnsentBytes = 32 << 10;
constexpr milliseconds kMinSessionTimeout = std::chrono::seconds(4);
constexpr milliseconds kHandshakeTimeout = std::chrono::seconds(10);
// Nothing here has a history, so all of it dates from one transaction.
constexpr int64_t kTransactionId = 1;

void WriteStat(const InProcessCoordinator::Znode& node, PacketWriter& reply) {
  reply.Long(kTransactionId).Long(kTransactionId);  // Of creation and of the last change.
  reply.Long(0).Long(0);                            // Their times.
  reply.Int(0).Int(0).Int(0);                       // The versions of data, children and access list.
  reply.Long(0);                                    // The owner of an ephemeral node.
  reply.Int(static_cast<int32_t>(node.data.size())).Int(static_cast<int32_t>(node.children.size()));
  reply.Long(kTransactionId);  // Of the last change to the children.
}

void AnswerRead(int32_t operation, const std::optional<InProcessCoordinator::Znode>& node,
                PacketWriter& reply) {
  reply.Int(node ? zookeeper::kNoError : zookeeper::kNoNode);
  if (!node) return;
  if (operation == zookeeper::kGetData) reply.Buffer(node->data);
  if (operation == zookeeper::kGetChildren || operation == zookeeper::kGetChildrenWithStat) {
    reply.Int(static_cast<int32_t>(node->children.size()));
    for (const std::string& child : node->children) reply.Buffer(child);
  }
  if (operation != zookeeper::kGetChildren) WriteStat(*node, reply);
}

}  // namespace

class DiscoveryEndpoint::Session final : public rpc::StreamHandler {
 public:
  explicit Session(DiscoveryEndpoint& endpoint) : endpoint_(endpoint) {}

  void OnOpen(rpc::Stream& stream) override {
    stream_ = &stream;
    std::list<Session*>& sessions = endpoint_.sessions_by_last_packet_;
    if (sessions.size() >= endpoint_.options_.max_connections) sessions.front()->Sever();
    place_ = sessions.insert(sessions.end(), this);
    CloseIfSilentFor(std::min(kHandshakeTimeout, endpoint_.options_.max_session_timeout));
  }

  size_t OnBytes(std::string_view bytes) override {
    if (stream_ == nullptr) return 0;
    // Health checks send this word in place of a handshake.
    if (!timeout_ && bytes.starts_with("ruok")) stream_->Send("imok");
    const auto packet = zookeeper::FirstPacket(bytes, kMaxRequestBytes);
    if (packet.ok() && !*packet) return 0;
    ByteReader request(packet.ok() ? **packet : std::string_view());
    if (!(timeout_ ? Answer(request) : Greet(request))) {
      Close();
      return bytes.size();
    }
    std::list<Session*>& sessions = endpoint_.sessions_by_last_packet_;
    sessions.splice(sessions.end(), sessions, place_);
    CloseIfSilentFor(*timeout_);
    return zookeeper::kLengthBytes + (*packet)->size();
  }

  void OnClosed(const Status& /*reason*/) override { Forget(); }

 private:
  // These two return whether the connection is to stay open.
  bool Greet(ByteReader& request) {
    request.BigEndian<int32_t>();  // The protocol's version.
    request.BigEndian<int64_t>();  // The last transaction that the client saw.
    const milliseconds wanted(request.BigEndian<int32_t>());
    const auto resumed = request.BigEndian<int64_t>();
    zookeeper::ReadBuffer(request);  // The password.
    if (!request.ok()) return false;
    timeout_ = std::min(std::max(wanted, kMinSessionTimeout), endpoint_.options_.max_session_timeout);
    // A session holds nothing, so any may be resumed, even one from before a restart.
    PacketWriter reply;
    reply.Int(0).Int(static_cast<int32_t>(timeout_->count()));
    reply.Long(resumed != 0 ? resumed : ++endpoint_.last_session_id_);
    reply.Buffer(std::string(zookeeper::kPasswordBytes, '\0'));
    // Only a client that sent the read-only flag expects one back.
    if (!request.empty()) reply.Bool(false);
    stream_->Send(reply.Finish());
    return true;
  }

  bool Answer(ByteReader& request) {
    PacketWriter reply;
    reply.Int(request.BigEndian<int32_t>()).Long(kTransactionId);
    const auto operation = request.BigEndian<int32_t>();
    switch (operation) {
      case zookeeper::kExists:
      case zookeeper::kGetData:
      case zookeeper::kGetChildren:
      case zookeeper::kGetChildrenWithStat:
        AnswerRead(operation, endpoint_.znodes_.Read(zookeeper::ReadBuffer(request)), reply);
        break;
      case zookeeper::kSync: reply.Int(zookeeper::kNoError).Buffer(zookeeper::ReadBuffer(request)); break;
      case zookeeper::kPing:
      case zookeeper::kAuthenticate:
      case zookeeper::kSetWatches:
      case zookeeper::kCloseSession: reply.Int(zookeeper::kNoError); break;
      default: reply.Int(zookeeper::kUnimplemented);
    }
    if (!request.ok()) return false;
    stream_->Send(reply.Finish());
    return operation != zookeeper::kCloseSession;
  }

  void CloseIfSilentFor(milliseconds silence) {
    endpoint_.loop_.Cancel(timer_);
    timer_ = endpoint_.loop_.RunAfter(silence, [this] { Close(); });
  }

  void Close() {
    stream_->Close();
    Forget();
  }

  void Sever() {
    stream_->Sever();
    Forget();
  }

  void Forget() {
    if (std::exchange(stream_, nullptr) == nullptr) return;
    endpoint_.loop_.Cancel(timer_);
    endpoint_.sessions_by_last_packet_.erase(place_);
  }

  DiscoveryEndpoint& endpoint_;
  rpc::Stream* stream_ = nullptr;  // Null unless open.
  std::list<Session*>::iterator place_;
  std::optional<milliseconds> timeout_;  // Set by the handshake.
  rpc::EventLoop::TimerId timer_ = 0;
};

DiscoveryEndpoint::DiscoveryEndpoint(const InProcessCoordinator& znodes, DiscoveryOptions options)
    : znodes_(znodes), options_(std::move(options)) {}

DiscoveryEndpoint::~DiscoveryEndpoint() = default;

Result<std::unique_ptr<DiscoveryEndpoint>> DiscoveryEndpoint::Bind(const InProcessCoordinator& znodes,
                                                                   DiscoveryOptions options) {
  std::unique_ptr<DiscoveryEndpoint> endpoint(new DiscoveryEndpoint(znodes, std::move(options)));
  BASALT_ASSIGN(endpoint->listener_,
                rpc::Listener::Bind(endpoint->loop_, endpoint->options_.host, endpoint->options_.port));
  return endpoint;
}

void DiscoveryEndpoint::Start() {
  // The listener's bound leaves room for connections that were told to close and have not yet.
  listener_->Serve(
      [this] { return std::make_shared<Session>(*this); },
      {.max_connections = (2 * options_.max_connections) + 64, .max_unsent_bytes = kMaxUnsentBytes});
}

}  // namespace basalt::coordination
