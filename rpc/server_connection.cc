#include "rpc/server_connection.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <vector>

#include "basalt/bytes.h"
#include "common/coding.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "rpc/cell_block.h"
#include "rpc/frame.h"
#include "rpc/refusal_log.h"

namespace basalt::rpc {
namespace {

constexpr size_t kMaxHeaderBytes = 1 << 20;
constexpr size_t kMaxErrorBytes = 16 << 10;
// A request's message, which is without its cell block, is copied as it is decoded.
constexpr size_t kMaxMessageBytes = size_t{64} << 20;
constexpr size_t kMaxDecodedBytes = size_t{128} << 20;
// A shorter message or header cannot decode to enough to matter.
constexpr size_t kTrivialBytes = 256;
constexpr size_t kAlwaysTakenBytes = 1 << 10;
// Large requests are made to wait long before this, so it stops only calls that are small or that swell.
constexpr size_t kInFlightPerPendingByte = 3;
// Calls that were taken before a client stopped reading may still add to its backlog, up to this many times
// the size at which no more are taken.
constexpr size_t kBacklogAllowance = 32;
// Old clients send it in place of a length, to keep an idle connection open.
constexpr uint32_t kPing = 0xFFFFFFFF;

constexpr std::string_view kRegistryPreamble = "Regist";
constexpr std::string_view kSecurityPreamble = "Securi";
constexpr uint8_t kSimpleAuthentication = 0x50;
constexpr uint8_t kKerberosAuthentication = 0x51;
constexpr uint8_t kTokenAuthentication = 0x52;
// In SASL's framing: success, then -88 for "use simple authentication, if your settings allow it".
constexpr std::string_view kSwitchToSimpleAuthentication{"\0\0\0\0\xFF\xFF\xFF\xA8", 8};

constexpr std::string_view kFatalConnection = "org.apache.hadoop.hbase.ipc.FatalConnectionException";
constexpr std::string_view kWrongVersion = "org.apache.hadoop.hbase.ipc.WrongVersionException";
constexpr std::string_view kBadAuth = "org.apache.hadoop.hbase.ipc.BadAuthException";
constexpr std::string_view kUnsupportedCodec = "org.apache.hadoop.hbase.ipc.UnsupportedCellCodecException";
constexpr std::string_view kUnsupportedCompression =
    "org.apache.hadoop.hbase.ipc.UnsupportedCompressionCodecException";
constexpr JavaException kSecurityNotEnabled{"org.apache.hadoop.hbase.ipc.SecurityNotEnabledException"};

std::pair<uint32_t, uint32_t> VersionOf(const pb::VersionInfo& info) {
  if (info.has_version_major()) return {info.version_major(), info.version_minor()};
  const std::vector<std::string> parts = absl::StrSplit(info.version(), absl::MaxSplits('.', 2));
  uint32_t major = 0;
  uint32_t minor = 0;
  if (parts.size() < 2 || !absl::SimpleAtoi(parts[0], &major) || !absl::SimpleAtoi(parts[1], &minor))
    return {};
  return {major, minor};
}

std::string Quoted(std::string_view name) { return "'" + Excerpt(name) + "'"; }

}  // namespace

size_t ServerConnection::OnBytes(std::string_view bytes) {
  if (expecting_ == Expecting::kPreamble) {
    if (bytes.size() < kPreamble.size()) return 0;
    TakePreamble(bytes.substr(0, kPreamble.size()));
    return kPreamble.size();
  }

  if (bytes.size() < kLengthBytes) return 0;
  const auto length = LoadBigEndian<uint32_t>(bytes.data());
  bytes.remove_prefix(kLengthBytes);
  if (length == kPing) return kLengthBytes;
  if (expecting_ == Expecting::kRequest) {
    if (length > context_.options.max_request_bytes) {
      return RefuseArrivingRequest(
          bytes, length,
          Error(ErrorCode::kRequestTooBig,
                "a request of {} bytes is over the limit of {} (hbase.ipc.max.request.size)", length,
                context_.options.max_request_bytes));
    }
  } else if (length > kMaxHeaderBytes) {
    RefuseConnection(kFatalConnection, fmt::format("a connection header of {} bytes is too long", length));
    return kLengthBytes;
  }
  if (bytes.size() < length) return AwaitRest(bytes, length);

  if (expecting_ == Expecting::kRequest) {
    TakeRequest(bytes.substr(0, length));
  } else if (expecting_ == Expecting::kConnectionHeader) {
    TakeConnectionHeader(bytes.substr(0, length));
  } else {
    expecting_ = Expecting::kConnectionHeader;
  }
  if (std::exchange(awaits_rest_, false) && stream_ != nullptr) stream_->EndAwaiting();
  return kLengthBytes + length;
}

size_t ServerConnection::AwaitRest(std::string_view arrived, size_t length) {
  awaits_rest_ = true;
  const Status awaited = stream_->AwaitRest(kLengthBytes + arrived.size(), kLengthBytes + length);
  return awaited.ok() ? 0 : RefuseArrivingRequest(arrived, arrived.size(), awaited);
}

void ServerConnection::OnRefused(Stream& stream, std::string_view reason) {
  stream_ = &stream;
  SendException(kConnectionCallId, {kFatalConnection, true}, reason);
}

void ServerConnection::OnClosed(const Status& /*reason*/) {
  stream_ = nullptr;
  closed_ = true;
}

void ServerConnection::TakePreamble(std::string_view preamble) {
  const auto version = static_cast<uint8_t>(preamble[4]);
  const auto authentication = static_cast<uint8_t>(preamble[5]);
  if (const auto registry = preamble == kRegistryPreamble ? context_.registry_response() : nullptr) {
    SendResponse(kConnectionCallId, *registry, {});
    Close();
  } else if (preamble == kSecurityPreamble) {
    SendException(kConnectionCallId, kSecurityNotEnabled, "security is not enabled");
  } else if (!preamble.starts_with(kPreamble.substr(0, 4))) {
    RefuseConnection(kFatalConnection,
                     "Expected HEADER=HBas but received HEADER=" + ToPrintable(preamble.substr(0, 4)));
  } else if (version != 0) {
    RefuseConnection(kWrongVersion, fmt::format("version {} of the RPC protocol is unknown; use 0", version));
  } else if (authentication == kSimpleAuthentication) {
    expecting_ = Expecting::kConnectionHeader;
  } else if (authentication == kKerberosAuthentication || authentication == kTokenAuthentication) {
    stream_->Send(kSwitchToSimpleAuthentication);
    expecting_ = Expecting::kSaslToken;
  } else {
    RefuseConnection(kBadAuth, fmt::format("authentication method {} is unknown", authentication));
  }
}

void ServerConnection::TakeConnectionHeader(std::string_view bytes) {
  pb::ConnectionHeader header;
  const Status parsed = Parse(bytes, header);
  const auto service = context_.services.find(header.service_name());
  const std::string& codec = header.cell_block_codec_class();
  if (!parsed.ok()) {
    RefuseConnection(kFatalConnection, parsed.message());
  } else if (!codec.empty() && codec != kKeyValueCodec && codec != kKeyValueCodecWithTags) {
    RefuseConnection(kUnsupportedCodec,
                     "Basalt does not support the codec " + Quoted(codec) + "; use KeyValueCodec");
  } else if (!codec.empty() && !header.cell_block_compressor_class().empty()) {
    RefuseConnection(kUnsupportedCompression, "Basalt does not support the compressor " +
                                                  Quoted(header.cell_block_compressor_class()) +
                                                  "; unset hbase.client.rpc.compressor");
  } else {
    // A client may retry a closed connection, so each call to an unknown service is refused instead.
    static const Service no_methods;
    const bool is_known = service != context_.services.end();
    service_name_ = is_known ? service->first : "the unknown service " + Quoted(header.service_name());
    service_ = is_known ? &service->second : &no_methods;
    takes_cell_blocks_ = !codec.empty();
    takes_tags_ = codec == kKeyValueCodecWithTags;
    client_version_ = VersionOf(header.version_info());
    expecting_ = Expecting::kRequest;
  }
}

void ServerConnection::TakeRequest(std::string_view frame) {
  ByteReader reader(frame);
  const std::string_view header = reader.Sized();
  if (!reader.ok() || header.size() > kMaxHeaderBytes || !Parse(header, request_header_).ok()) {
    // Without its id the call cannot be answered.
    RefuseConnection(kFatalConnection, "a request's header is malformed");
  } else if (const Status started = StartCall(reader.rest(), frame.size()); !started.ok()) {
    SendError(request_header_.call_id(), started);
  }
  if (header.size() > kTrivialBytes) pb::RequestHeader().Swap(&request_header_);
}

Status ServerConnection::CheckLoad(size_t frame_bytes) {
  if (calls_in_flight_ == 0 && frame_bytes <= kAlwaysTakenBytes) return {};
  const size_t calls = context_.calls_in_flight.load(std::memory_order_relaxed);
  const size_t bytes = context_.bytes_in_flight.load(std::memory_order_relaxed);
  if (calls < context_.options.max_calls_in_flight &&
      bytes / kInFlightPerPendingByte < context_.options.max_pending_bytes) {
    return {};
  }
  context_.meter.CountRefusal(loop_index_);
  return Error(ErrorCode::kCallQueueTooBig, "the server is overloaded: {} calls of {} bytes await an answer",
               calls, bytes);
}

Status ServerConnection::StartCall(std::string_view after_header, size_t frame_bytes) {
  auto method = service_->find(request_header_.method_name());
  if (method == service_->end()) method = service_->find(std::string(kAnyMethod));
  if (method == service_->end()) {
    return Error(ErrorCode::kUnsupported, "Basalt does not support the method {} of {}",
                 Quoted(request_header_.method_name()), service_name_);
  }
  BASALT_TRY(CheckLoad(frame_bytes));

  auto call = std::make_unique<ServerCall::State>(context_.options.listener.requests.get(),
                                                  context_.options.listener.replies.get());
  ByteReader reader(after_header);
  const std::string_view request = request_header_.request_param() ? reader.Sized() : std::string_view();
  call->request_cells = reader.Bytes(request_header_.cell_block_meta().length());
  if (!reader.ok()) return {ErrorCode::kInvalidArgument, "the request is shorter than its parts claim"};
  if (request.size() > kMaxMessageBytes) {
    return Error(ErrorCode::kInvalidArgument,
                 "a request has {} bytes outside its cell block, and the limit is {}; send smaller batches",
                 request.size(), kMaxMessageBytes);
  }
  call->request = method->second.request_type->New(&call->arena);
  BASALT_TRY(ParseWithin(request, *call->request, call->arena, kMaxDecodedBytes));
  call->response = method->second.response_type->New(&call->arena);
  call->connection = shared_from_this();
  if (!call->request_cells.empty()) call->input_pin = stream_->PinInput();
  call->arrival = context_.clock.Steady();
  if (request_header_.timeout() > 0)
    call->deadline = call->arrival + std::chrono::milliseconds(request_header_.timeout());
  call->meter_number = method->second.meter_number;
  call->request_bytes = frame_bytes;
  const size_t decoded_bytes = request.size() > kTrivialBytes ? call->arena.SpaceAllocated() : 0;
  call->held_bytes = frame_bytes + (2 * decoded_bytes);
  if (frame_bytes > kSmallMessageBytes) call->request_claim.Settle(frame_bytes + decoded_bytes);
  call->id = request_header_.call_id();

  ++calls_in_flight_;
  context_.calls_in_flight.fetch_add(1, std::memory_order_relaxed);
  context_.bytes_in_flight.fetch_add(call->held_bytes, std::memory_order_relaxed);
  NoteBacklog();
  method->second.handler(ServerCall(std::move(call)));
  return {};
}

// Waits only for the header, so that the error reaches the call that caused it.
size_t ServerConnection::RefuseArrivingRequest(std::string_view arrived, size_t length, const Status& error) {
  ByteReader reader(arrived.substr(0, kSmallMessageBytes / 2));
  const std::string_view header = reader.Sized();
  if (!reader.ok() && arrived.size() < std::min(length, kSmallMessageBytes / 2)) return 0;
  const bool has_id = expecting_ == Expecting::kRequest && reader.ok() && Parse(header, request_header_).ok();
  LogRefusal(stream_->PeerAddress(), error.message());
  SendError(has_id ? request_header_.call_id() : kConnectionCallId, error);
  Close();
  return kLengthBytes;
}

void ServerConnection::Answer(ServerCall::State& call, const Status& status) {
  --calls_in_flight_;
  context_.calls_in_flight.fetch_sub(1, std::memory_order_relaxed);
  context_.bytes_in_flight.fetch_sub(call.held_bytes, std::memory_order_relaxed);
  Measure(call, status);
  if (stream_ == nullptr) return;
  if (status.ok()) {
    SendResponse(call.id, *call.response, std::move(call.response_cells));
  } else {
    SendError(call.id, status);
  }
  NoteBacklog();
}

void ServerConnection::Measure(ServerCall::State& call, const Status& status) {
  const std::chrono::nanoseconds duration = context_.clock.Steady() - call.arrival;
  context_.meter.Count(loop_index_, call.meter_number, duration, !status.ok());
  if (duration < context_.options.slow_call_time) return;
  constexpr size_t kErrorBytesShown = 300;
  context_.meter.NoteSlowCall(
      call.meter_number, *call.request,
      {.answered = context_.clock.NowMillis(),
       .duration = std::chrono::floor<std::chrono::milliseconds>(duration),
       .subject = std::move(call.subject),
       .client = peer_,
       .request_bytes = call.request_bytes,
       .reply_bytes = status.ok() ? call.response->ByteSizeLong() + call.response_cells.size() : 0,
       .error = ToPrintable(FromPrintable(status.message().substr(0, kErrorBytesShown)))});
}

void ServerConnection::NoteBacklog() {
  const bool far_behind =
      stream_->unsent_bytes() / kBacklogAllowance > context_.options.listener.max_unsent_bytes;
  far_behind_.store(far_behind, std::memory_order_relaxed);
}

void ServerConnection::SendResponse(uint32_t call_id, const Message& response, ByteBuffer cells) {
  response_header_.Clear();
  response_header_.set_call_id(call_id);
  if (!cells.empty()) response_header_.mutable_cell_block_meta()->set_length(cells.size());
  if (const Status framed = AppendFrameStart(response_header_, &response, cells.size(), stream_->Output());
      !framed.ok()) {
    SendError(call_id, framed);
  } else {
    // Also if there are none: the stream then counts a large message before the call lets go of its claim.
    stream_->Send(std::move(cells));
  }
}

void ServerConnection::SendException(uint32_t call_id, const JavaException& exception,
                                     std::string_view message) {
  pb::ResponseHeader header;
  header.set_call_id(call_id);
  pb::ExceptionResponse& details = *header.mutable_exception();
  details.set_exception_class_name(std::string(exception.class_name));
  details.set_stack_trace(ExceptionText(exception, message.substr(0, kMaxErrorBytes)));
  details.set_do_not_retry(exception.do_not_retry);
  details.set_server_overloaded(exception.class_name == ExceptionFor(ErrorCode::kCallQueueTooBig).class_name);
  BASALT_CHECK(AppendFrameStart(header, nullptr, 0, stream_->Output()).ok());
}

void ServerConnection::SendError(uint32_t call_id, const Status& error) {
  const JavaException exception = ExceptionFor(error.code());
  // HBase 1's client retries for minutes after a class that is not in its jars, whatever the flag says.
  const bool is_unknown_to_client =
      client_version_.first == 1 &&
      (error.code() == ErrorCode::kConstraint || error.code() == ErrorCode::kSnapshotExpired);
  if (!is_unknown_to_client) return SendException(call_id, exception, error.message());
  SendException(call_id, ExceptionFor(ErrorCode::kInvalidArgument),
                ExceptionText(exception, error.message()));
}

void ServerConnection::RefuseConnection(std::string_view class_name, std::string_view message) {
  LogRefusal(stream_->PeerAddress(), message);
  SendException(kConnectionCallId, {class_name, true}, message);
  Close();
}

void ServerConnection::Close() {
  stream_->Close();
  OnClosed({});
}

}  // namespace basalt::rpc
