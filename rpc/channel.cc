#include "rpc/channel.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "common/clock.h"
#include "common/coding.h"
#include "common/errors.h"
#include "common/mutex.h"
#include "rpc/cell_block.h"
#include "rpc/exceptions.h"
#include "rpc/frame.h"
#include "rpc/proto/rpc.pb.h"
#include "rpc/refusal_log.h"
#include "rpc/stream.h"
#include "rpc/tls/layer.h"

namespace basalt::rpc {
namespace {

using std::chrono::milliseconds;

// Java reads ids, timeouts and lengths as signed numbers.
constexpr uint32_t kLargestInt = std::numeric_limits<int32_t>::max();
// Each check walks all waiting calls, so deadlines that lie close together are checked at once.
constexpr milliseconds kDeadlineSlack{2};

std::string Greeting(const ChannelOptions& options) {
  pb::ConnectionHeader header;
  header.mutable_user_info()->set_effective_user(options.user);
  header.set_service_name(options.service);
  // With the plain codec a cell would come without its TTL, and a copy of it would never expire.
  header.set_cell_block_codec_class(std::string(kKeyValueCodecWithTags));
  // Servers choose the form of their answers by the client's version of HBase.
  pb::VersionInfo& version = *header.mutable_version_info();
  version.set_version("2.6.0");
  version.set_version_major(2);
  version.set_version_minor(6);
  version.set_url("basalt");
  version.set_revision("");
  version.set_user("");
  version.set_date("");
  version.set_src_checksum("");

  std::string greeting(kPreamble);
  AppendBigEndian(greeting, static_cast<uint32_t>(header.ByteSizeLong()));
  header.AppendToString(&greeting);
  return greeting;
}

struct OutgoingCall {
  uint32_t id = 0;
  ByteBuffer frame;
  Instant deadline;
  Channel::Callback done;
};

// The side of a channel that lives on the loop, for as long as its stream does.
class ClientConnection final : public StreamHandler, public std::enable_shared_from_this<ClientConnection> {
 public:
  ClientConnection(EventLoop& loop, ChannelOptions options) : loop_(loop), options_(std::move(options)) {}

  // From any thread. Calls that are made while the loop is busy share one wake-up and one write.
  void Submit(OutgoingCall call) {
    {
      const MutexLock lock(mutex_);
      submitted_.push_back(std::move(call));
      if (submitted_.size() > 1) return;
    }
    const auto send = [self = shared_from_this()] { self->SendSubmitted(); };
    // A posted task would first cost the loop a look at its sockets.
    if (loop_.IsCurrentThread()) return loop_.Defer(send);
    if (loop_.Post(send)) return;
    for (OutgoingCall& refused : TakeSubmitted()) {
      refused.done(Status(ErrorCode::kUnreachable, "the client has been shut down"));
    }
  }

  // From any thread.
  void Shutdown() {
    loop_.Post([self = shared_from_this()] { self->Break(self->Unreachable("the channel was closed")); });
  }
  bool broken() const { return broken_; }

  void OnOpen(Stream& stream) override {
    if (broken_) {
      stream.Close();
      return;
    }
    stream_ = &stream;
    stream.Send(Greeting(options_));
    for (ByteBuffer& frame : std::exchange(unsent_, {})) stream.Send(std::move(frame));
  }

  size_t OnBytes(std::string_view bytes) override {
    if (bytes.size() < kLengthBytes) return 0;
    const auto length = LoadBigEndian<uint32_t>(bytes.data());
    if (length > options_.max_response_bytes) {
      Break(Unreachable(fmt::format("a response claims {} bytes, which is over the limit", length)));
      return bytes.size();
    }
    if (bytes.size() < kLengthBytes + length) return 0;
    if (const Status taken = TakeResponse(bytes.substr(kLengthBytes, length)); !taken.ok()) Break(taken);
    return kLengthBytes + length;
  }

  void OnClosed(const Status& reason) override {
    stream_ = nullptr;
    Break(reason);
  }

 private:
  struct WaitingCall {
    Instant deadline;
    Channel::Callback done;
  };

  std::vector<OutgoingCall> TakeSubmitted() {
    const MutexLock lock(mutex_);
    return std::exchange(submitted_, {});
  }

  void SendSubmitted() {
    for (OutgoingCall& call : TakeSubmitted()) {
      if (broken_) {
        call.done(failure_);
        continue;
      }
      waiting_.emplace(call.id, WaitingCall{call.deadline, std::move(call.done)});
      CheckDeadlinesBy(call.deadline);
      if (stream_ != nullptr) {
        stream_->Send(std::move(call.frame));
      } else {
        unsent_.push_back(std::move(call.frame));
      }
    }
  }

  // An error is one of the whole connection.
  Status TakeResponse(std::string_view frame) {
    ByteReader reader(frame);
    const bool parsed = Parse(reader.Sized(), header_).ok();
    Reply reply;
    if (!header_.has_exception()) reply = {reader.Sized(), reader.Bytes(header_.cell_block_meta().length())};
    if (!parsed || !reader.ok())
      return Unreachable("its response is malformed; is it an HBase or Basalt server?");

    Status error;
    if (header_.has_exception()) {
      const pb::ExceptionResponse& exception = header_.exception();
      error = ErrorFromException(exception.exception_class_name(), exception.stack_trace(),
                                 exception.do_not_retry());
    }
    if (header_.call_id() == kConnectionCallId) return error;
    // A call that is not found has timed out.
    auto call = waiting_.extract(header_.call_id());
    // The server closes the connection after this error. Only the one call is at fault.
    if (error.code() == ErrorCode::kRequestTooBig) Break(Unreachable("another request was too big"));
    if (call) call.mapped().done(error.ok() ? Result<Reply>(reply) : Result<Reply>(error));
    return {};
  }

  void CheckDeadlinesBy(Instant deadline) {
    if (next_check_ && *next_check_ <= deadline) return;
    loop_.Cancel(timer_);
    next_check_ = deadline;
    const auto delay = std::chrono::ceil<std::chrono::microseconds>(deadline - SystemClock().Steady());
    timer_ = loop_.RunAfter(delay, [self = shared_from_this()] { self->FailLateCalls(); });
  }

  void FailLateCalls() {
    next_check_.reset();
    const Instant now = SystemClock().Steady();
    Instant earliest = Instant::max();
    std::vector<uint32_t> late;
    for (const auto& [id, call] : waiting_) {
      if (call.deadline <= now) {
        late.push_back(id);
      } else {
        earliest = std::min(earliest, call.deadline);
      }
    }
    for (const uint32_t id : late) {
      waiting_.extract(id).mapped().done(
          Error(ErrorCode::kTimedOut, "{}:{} did not answer in time", options_.host, options_.port));
    }
    if (!waiting_.empty()) CheckDeadlinesBy(std::max(earliest, now + kDeadlineSlack));
  }

  void Break(const Status& reason) {
    if (broken_) return;
    failure_ = reason;
    if (options_.outlasts_refusals && reason.code() != ErrorCode::kUnreachable) {
      LogRefusal(options_.host, reason.message());
      failure_ = {ErrorCode::kUnreachable, reason.message()};
    }
    broken_ = true;
    loop_.Cancel(timer_);
    unsent_.clear();
    if (stream_ != nullptr) std::exchange(stream_, nullptr)->Close();
    for (auto& [id, call] : std::exchange(waiting_, {})) call.done(failure_);
  }

  Status Unreachable(std::string_view why) const {
    return Error(ErrorCode::kUnreachable, "{}:{}: {}", options_.host, options_.port, why);
  }

  EventLoop& loop_;
  const ChannelOptions options_;
  std::atomic<bool> broken_ = false;
  Mutex mutex_;
  std::vector<OutgoingCall> submitted_ ABSL_GUARDED_BY(mutex_);

  Stream* stream_ = nullptr;
  Status failure_;
  std::vector<ByteBuffer> unsent_;  // Until the stream opens.
  absl::flat_hash_map<uint32_t, WaitingCall> waiting_;
  std::optional<Instant> next_check_;
  EventLoop::TimerId timer_ = 0;
  pb::ResponseHeader header_;
};

class TcpChannel final : public Channel {
 public:
  explicit TcpChannel(std::shared_ptr<ClientConnection> connection) : connection_(std::move(connection)) {}
  ~TcpChannel() override { connection_->Shutdown(); }

  void Call(std::string_view method, const Message& request, std::string_view cells, milliseconds timeout,
            Callback done) override {
    timeout = std::clamp(timeout, milliseconds(1), milliseconds(kLargestInt));
    OutgoingCall call{next_id_++ & kLargestInt, {}, SystemClock().Steady() + timeout, std::move(done)};
    pb::RequestHeader header;
    header.set_call_id(call.id);
    header.set_method_name(std::string(method));
    header.set_request_param(true);
    header.set_timeout(timeout.count());
    if (!cells.empty()) header.mutable_cell_block_meta()->set_length(cells.size());
    if (const Status framed = AppendFrameStart(header, &request, cells.size(), call.frame); !framed.ok()) {
      call.done(framed);
      return;
    }
    call.frame.Append(cells);
    connection_->Submit(std::move(call));
  }

  bool broken() const override { return connection_->broken(); }

 private:
  const std::shared_ptr<ClientConnection> connection_;
  std::atomic<uint32_t> next_id_ = 0;
};

}  // namespace

std::unique_ptr<Channel> Channel::Open(EventLoop& loop, const ChannelOptions& options) {
  auto connection = std::make_shared<ClientConnection>(loop, options);
  Connect(loop, options.host, options.port, options.connect_timeout,
          OverTls(options.tls, connection, options.host));
  return std::make_unique<TcpChannel>(std::move(connection));
}

}  // namespace basalt::rpc
