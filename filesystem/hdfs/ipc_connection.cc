#include "filesystem/hdfs/ipc_connection.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <initializer_list>

#include "common/coding.h"
#include "common/errors.h"
#include "filesystem/hdfs/ipc.pb.h"

namespace basalt::hdfs {
namespace {

// The version, then the default service class, then no SASL.
constexpr std::string_view kPreamble("hrpc\x09\x00\x00", 7);
constexpr int32_t kContextCallId = -3;
constexpr uint32_t kProtobufKind = 2;
constexpr uint32_t kSuccess = 0;
constexpr uint32_t kFatal = 2;

pb::CallHeader HeaderOf(const CallIdentity& identity) {
  pb::CallHeader header;
  header.set_kind(kProtobufKind);
  header.set_operation(0);
  header.set_call_id(identity.call_id);
  header.set_client_id(identity.client_id);
  header.set_retry_count(identity.retry_count);
  return header;
}

void AppendFrame(std::string& to, const pb::CallHeader& header, std::initializer_list<const Message*> parts) {
  std::string body;
  AppendDelimited(body, header);
  for (const Message* part : parts) AppendDelimited(body, *part);
  AppendBigEndian(to, static_cast<uint32_t>(body.size()));
  to += body;
}

}  // namespace

Result<IpcConnection> IpcConnection::Open(const Endpoint& server, std::string_view protocol,
                                          const Settings& settings, std::chrono::milliseconds timeout) {
  BASALT_ASSIGN(Socket socket, Socket::Connect(server, std::min(settings.connect_timeout, timeout), timeout));
  return IpcConnection(std::move(socket), server.ToString(), protocol, settings.user);
}

std::string IpcConnection::Greeting(const CallIdentity& identity) const {
  pb::ConnectionContext context;
  context.mutable_user()->set_name(user_);
  context.set_protocol(protocol_);
  std::string bytes(kPreamble);
  AppendFrame(bytes, HeaderOf({identity.client_id, kContextCallId, -1}), {&context});
  return bytes;
}

Result<std::optional<RemoteException>> IpcConnection::Call(const CallIdentity& identity,
                                                           std::string_view method, const Message& request,
                                                           Message& reply) {
  pb::MethodHeader method_header;
  method_header.set_method(std::string(method));
  method_header.set_protocol(protocol_);
  method_header.set_protocol_version(1);
  // In one write: a server that refuses the greeting hangs up, and a second write would hide its reason.
  std::string bytes = std::exchange(has_greeted_, true) ? "" : Greeting(identity);
  AppendFrame(bytes, HeaderOf(identity), {&method_header, &request});
  BASALT_TRY(socket_.Send(bytes));

  BASALT_ASSIGN(const std::string_view length, socket_.Receive(sizeof(uint32_t)));
  if (length == "HTTP")
    return Error(ErrorCode::kUnsupported, "{} is a web server, not the NameNode's RPC port", server_);
  BASALT_ASSIGN(const std::string_view frame, socket_.Receive(LoadBigEndian<uint32_t>(length.data())));
  ByteReader parts(frame);
  pb::ReplyHeader header;
  if (!ParseMessage(parts.Sized(), header) || !header.has_status())
    return socket_.Nonsense("a malformed reply");
  const std::string& name = header.exception_class();
  RemoteException exception{name.substr(name.rfind('.') + 1),
                            header.error_message().substr(0, header.error_message().find('\n'))};
  if (header.status() == kFatal) return Refusal(exception);
  if (static_cast<int32_t>(header.call_id()) != identity.call_id)
    return socket_.Nonsense("another call's reply");
  if (header.status() != kSuccess) return std::optional(std::move(exception));
  if (!ParseMessage(parts.Sized(), reply) || !parts.ok()) return socket_.Nonsense("a malformed reply");
  return std::optional<RemoteException>();
}

Status IpcConnection::Refusal(const RemoteException& exception) const {
  if (absl::StrContains(exception.message, "SIMPLE authentication is not enabled"))
    return Error(ErrorCode::kUnsupported, "{} demands Kerberos, which Basalt does not support", server_);
  // An overloaded server asks for a pause with the first, and for a try of the other NameNode with the
  // second.
  const bool is_busy = exception.name == "RetriableException" || exception.name == "StandbyException";
  return Error(is_busy ? ErrorCode::kUnreachable : ErrorCode::kUnsupported, "{} refuses this client: {}",
               server_, exception.message);
}

}  // namespace basalt::hdfs
