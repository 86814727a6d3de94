#include "gateway/connection.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "common/errors.h"
#include "gateway/call_finder.h"
#include "rpc/refusal_log.h"

namespace basalt::gateway {
namespace {

using std::chrono::milliseconds;

// Holds the header of any call. A refusal needs that, or the client would not take it for its answer.
constexpr size_t kMostHeaderBytes = 1024;
// Past this much in calls that wait behind the one that runs, the client is not read from.
constexpr size_t kMaxWaitingBytes = 16 << 10;
constexpr size_t kLargeDecodedBytes = 256 << 10;
// Large calls are made to wait long before this, so it stops only those that swell as they are decoded.
constexpr size_t kDecodedPerPendingByte = 3;
constexpr milliseconds kFirstPauseForSlowReader(1);
constexpr milliseconds kLongestPauseForSlowReader(100);
// A connection over the limit is told so when it calls, if that is soon.
constexpr milliseconds kPatienceWithSurplus(5000);

std::string Describe(Dialect dialect) {
  return fmt::format("the {} transport and the {} protocol", dialect.framed ? "framed" : "buffered",
                     dialect.compact ? "compact" : "binary");
}

class Connection final : public rpc::StreamHandler, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Service& service, Load& load)
      : service_(service),
        options_(service.options()),
        load_(load),
        finder_(options_.dialect, options_.call_bytes, service.codec().transport()),
        requests_(load.requests),
        replies_(load.replies),
        claim_(requests_.get()),
        caller_(service.loop(), *replies_) {}

  void OnOpen(rpc::Stream& stream) override {
    stream_ = &stream;
    is_counted_ = load_.connections < options_.connections.value;
    if (is_counted_) {
      ++load_.connections;
      return;
    }
    refusal_ = Error(ErrorCode::kCallQueueTooBig, "{} connections are open, which is the limit ({})",
                     load_.connections, options_.connections.key);
    watch_ = service_.loop().RunAfter(kPatienceWithSurplus, [this] { Close(refusal_); });
  }

  size_t OnBytes(std::string_view bytes) override {
    if (farewell_) return bytes.size();
    if (refusal_.ok() || !dialect_) {
      const Result<size_t> length = FindCall(bytes);
      if (length.ok() && *length > 0) Accept(bytes.substr(0, *length));
      if (length.ok()) return *length;
      refusal_ = length.status();
    }
    return Refuse(bytes);
  }

  void OnClosed(const Status& /*reason*/) override {
    stream_ = nullptr;
    if (is_counted_) --load_.connections;
    service_.loop().Cancel(watch_);
    for (const WaitingCall& call : std::exchange(waiting_, {})) Release(call.held_bytes);
    caller_.Leave();
  }

 private:
  struct WaitingCall {
    std::string bytes;
    size_t held_bytes;
  };

  Result<size_t> FindCall(std::string_view bytes) {
    if (!dialect_) {
      if (bytes.size() < kBytesThatTellTheDialect) return AwaitMore();
      dialect_ = DialectOf(bytes);
      BASALT_TRY(refusal_);
      BASALT_TRY(CheckDialect());
    }
    BASALT_ASSIGN(const size_t length, finder_.Find(bytes));
    if (length == 0) {
      BASALT_TRY(stream_->AwaitRest(bytes.size(), finder_.LikelyLength(bytes)));
      return AwaitMore();
    }
    if (finder_.decoded_bytes() > kLargeDecodedBytes &&
        load_.decoded_bytes / kDecodedPerPendingByte > options_.pending_bytes.value) {
      return requests_->Refusal("the calls under way have used up their memory");
    }
    return length;
  }

  Status CheckDialect() const {
    if (!dialect_) return {ErrorCode::kInvalidArgument, "it does not speak Thrift; it may be HTTP or TLS"};
    if (dialect_ == options_.dialect) return {};
    return Error(ErrorCode::kInvalidArgument, "the client uses {}, but the gateway uses {} ({}, {})",
                 Describe(*dialect_), Describe(options_.dialect), kFramedKey, kCompactKey);
  }

  // Closes the connection if a whole timeout passes without a byte.
  size_t AwaitMore() {
    is_arriving_ = has_progressed_ = true;
    if (watch_ == 0 && options_.read_timeout.count() > 0) WatchProgress();
    return 0;
  }

  void WatchProgress() {
    has_progressed_ = false;
    watch_ = service_.loop().RunAfter(options_.read_timeout, [this] {
      watch_ = 0;
      if (!is_arriving_) return;
      if (has_progressed_ || is_held_) return WatchProgress();
      Close({ErrorCode::kTimedOut, "it fell silent in the middle of a call"});
    });
  }

  void Accept(std::string_view call) {
    const size_t held_bytes = finder_.decoded_bytes();
    SetHeld(held_bytes_ + held_bytes);
    if (std::exchange(is_arriving_, false)) stream_->EndAwaiting();
    if (waiting_.empty() && CanStart()) return Start(call, held_bytes);
    waiting_.push_back({std::string(call), held_bytes});
    waiting_bytes_ += call.size();
    HoldInputIfAhead();
    ContinueSoon({});
  }

  void HoldInputIfAhead() {
    const bool held = waiting_bytes_ > kMaxWaitingBytes;
    if (std::exchange(is_held_, held) != held) stream_->HoldInput(held);
  }

  bool CanStart() const {
    return !is_running_ && !load_.on_drained && stream_->unsent_bytes() <= rpc::kSmallMessageBytes;
  }

  void Start(std::string_view call, size_t held_bytes) {
    is_running_ = true;
    ++load_.running_calls;
    caller_.Begin(call.size());
    service_.Run(call, caller_, [self = shared_from_this(), held_bytes](ByteBuffer reply) {
      self->Finish(held_bytes, std::move(reply));
    });
  }

  void Finish(size_t held_bytes, ByteBuffer reply) {
    is_running_ = false;
    Release(held_bytes);
    if (stream_ != nullptr) stream_->Send(std::move(reply));
    caller_.End();
    if (--load_.running_calls == 0 && load_.on_drained) load_.on_drained();
    if (!waiting_.empty() || farewell_) ContinueSoon({});
  }

  // For a client that sends calls without waiting for their answers.
  void ContinueSoon(milliseconds pause) {
    if (is_running_ || std::exchange(will_continue_, true)) return;
    service_.loop().RunAfter(pause, [self = shared_from_this()] {
      self->will_continue_ = false;
      self->Continue();
    });
  }

  void Continue() {
    if (stream_ == nullptr || is_running_ || load_.on_drained) return;
    if (waiting_.empty()) {
      if (farewell_) SayFarewell();
    } else if (CanStart()) {
      const WaitingCall call = std::move(waiting_.front());
      waiting_.pop_front();
      waiting_bytes_ -= call.bytes.size();
      pause_ = kFirstPauseForSlowReader;
      HoldInputIfAhead();
      Start(call.bytes, call.held_bytes);
    } else {
      ContinueSoon(std::exchange(pause_, std::min(2 * pause_, kLongestPauseForSlowReader)));
    }
  }

  // Answers the call that `bytes` begin with, in the client's own dialect and in its turn, and then closes.
  size_t Refuse(std::string_view bytes) {
    farewell_.emplace();
    if (dialect_) {
      CallHeader header{*dialect_};
      const bool has_header = service_.codec().ReadCall(bytes, header, [](Protocol&) {}).ok();
      if (!has_header && IsWorthWaiting(bytes)) {
        farewell_.reset();
        return AwaitMore();
      }
      header.method.resize(std::min(header.method.size(), kMostHeaderBytes));
      farewell_ = service_.Refuse(header, refusal_);
    }
    if (std::exchange(is_arriving_, false)) stream_->EndAwaiting();
    ContinueSoon({});
    return bytes.size();
  }

  // A length may arrive ahead of the header behind it.
  bool IsWorthWaiting(std::string_view bytes) const {
    return dialect_->framed && bytes.size() == sizeof(uint32_t);
  }

  void SayFarewell() {
    stream_->Send(std::exchange(*farewell_, {}));
    Close(refusal_);
  }

  void Close(const Status& reason) {
    if (std::exchange(is_closing_, true)) return;
    rpc::LogRefusal(stream_->PeerAddress(), "Thrift: " + reason.message());
    stream_->Close();
  }

  void Release(size_t bytes) { SetHeld(held_bytes_ - bytes); }

  void SetHeld(size_t bytes) {
    load_.decoded_bytes += bytes - std::exchange(held_bytes_, bytes);
    bytes > rpc::kSmallMessageBytes ? claim_.Settle(bytes) : claim_.Release();
  }

  Service& service_;
  const Options& options_;
  Load& load_;
  CallFinder finder_;
  const std::shared_ptr<rpc::Allowance> requests_;
  const std::shared_ptr<rpc::Allowance> replies_;
  rpc::Claim claim_;
  Caller caller_;
  rpc::Stream* stream_ = nullptr;
  std::optional<Dialect> dialect_;
  std::deque<WaitingCall> waiting_;
  Status refusal_;
  std::optional<ByteBuffer> farewell_;
  rpc::EventLoop::TimerId watch_ = 0;
  milliseconds pause_ = kFirstPauseForSlowReader;
  size_t waiting_bytes_ = 0;
  size_t held_bytes_ = 0;  // By the calls that are waiting or running, once they are decoded.
  bool is_arriving_ = false;
  bool is_held_ = false;
  bool is_counted_ = false;
  bool is_running_ = false;
  bool is_closing_ = false;
  bool has_progressed_ = false;
  bool will_continue_ = false;
};

}  // namespace

std::shared_ptr<rpc::StreamHandler> NewConnection(Service& service, Load& load) {
  return std::make_shared<Connection>(service, load);
}

}  // namespace basalt::gateway
