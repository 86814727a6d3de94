#include "rpc/stream.h"

#include <algorithm>
#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <ctime>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "common/errors.h"
#include "rpc/reactor.h"
#include "rpc/refusal_log.h"
#include "rpc/shortcut.h"
#include "rpc/socket.h"
#include "rpc/stream_buffers.h"
#include "rpc/stream_claims.h"

namespace basalt::rpc {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

// Closing a socket with unread input resets it, which can destroy the last reply before the peer reads it.
constexpr std::chrono::seconds kLinger{5};
constexpr size_t kPiecesPerWrite = 16;
// A peer whose calls have had the loop for longer waits for its next turn.
constexpr std::chrono::milliseconds kTurn{2};
// A greeting and a first call never wait for a turn, and nor do a few quick calls.
constexpr size_t kMessagesOutOfTurn = 3;
constexpr size_t kBytesOutOfTurn = 2 << 10;
constexpr std::chrono::milliseconds kReviewPeriod{250};
// Between writes, the claim follows the output in steps of this size.
constexpr size_t kClaimStepBytes = 256 << 10;

// Of this thread's loop.
thread_local size_t streams_awaiting_turn = 0;

// Good to a few milliseconds, and much cheaper than the exact time.
std::chrono::nanoseconds RoughTime() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

class TcpStream final : public Stream, public LoopResource, public std::enable_shared_from_this<TcpStream> {
 public:
  TcpStream(EventLoop& loop, Socket socket, std::shared_ptr<StreamHandler> handler,
            const ListenerLimits& limits)
      : loop_(loop),
        socket_(std::move(socket)),
        handler_(std::move(handler)),
        input_(loop.reactor().spare_input()),
        input_claim_(limits.requests),
        output_claim_(limits.replies),
        max_unsent_bytes_(limits.max_unsent_bytes) {}

  // `slot` is held for as long as the stream exists.
  void StartAccepted(std::shared_ptr<const void> slot) {
    slot_ = std::move(slot);
    error_code ignored;
    const tcp::endpoint peer = socket_.remote_endpoint(ignored);
    peer_ = fmt::format("{}:{}", peer.address().to_string(), peer.port());
    peer_address_ = peer.address();
    if (Enrol()) Open();
  }

  void Dial(const std::string& host, uint16_t port, std::chrono::milliseconds timeout) {
    peer_ = fmt::format("{}:{}", host, port);
    if (!Enrol()) return;
    EndAfter(timeout, "no answer to the attempt to connect");
    // Asio makes all of a loop's look-ups on one thread, in turn, so an address would wait behind a slow
    // name.
    error_code is_name;
    if (const auto address = asio::ip::make_address(host, is_name); !is_name)
      return ConnectTo({tcp::endpoint(address, port)});
    resolver_.emplace(loop_.reactor().context());
    resolver_->async_resolve(host, std::to_string(port), tcp::resolver::numeric_service,
                             [self = shared_from_this()](error_code error, const auto& addresses) {
                               if (self->Survives(error))
                                 self->ConnectTo({addresses.begin(), addresses.end()});
                             });
  }

  EventLoop& loop() override { return loop_; }
  const std::string& peer() const override { return peer_; }
  size_t unsent_bytes() const override { return output_.size(); }
  std::shared_ptr<const void> PinInput() override { return input_.Pin(); }

  std::string PeerAddress() const override { return Unmapped(peer_address_).to_string(); }

  Status AwaitRest(size_t arrived_bytes, size_t whole_bytes) override {
    BASALT_TRY(refusal_);
    input_.Expect(whole_bytes);
    if (!input_claim_.IsShortFor(arrived_bytes, whole_bytes)) return {};
    input_claim_.GrowFor(arrived_bytes, whole_bytes, [&loop = loop_, stream = weak_from_this()] {
      loop.Post([stream] {
        if (const auto self = stream.lock()) self->ResumeReading();
      });
    });
    ReviewLater();
    return {};
  }

  void EndAwaiting() override {
    input_.Expect(0);
    input_claim_.Release();
  }

  void HoldInput(bool held) override {
    held_ = held;
    PumpSoon();
  }

  void Send(std::string_view bytes) override { Output().Append(bytes); }

  void Send(ByteBuffer bytes) override {
    PumpSoon();
    output_.Append(std::move(bytes));
    ClaimGrowth();
  }

  ByteBuffer& Output() override {
    PumpSoon();
    ClaimGrowth();
    return output_.Tail();
  }

  void Close() override {
    if (std::exchange(closing_, true)) return;
    EndAfter(kLinger, "the connection was closed");
    if (input_claim_.is_held()) {
      // The read that is under way would keep the large buffer.
      error_code ignored;
      socket_.cancel(ignored);
      EndAwaiting();
      has_news_ = true;
    }
    PumpSoon();
  }

  void Sever() override {
    Close();
    loop_.Defer([self = shared_from_this()] { self->End("the connection was closed"); });
  }

  void Abort() override { End("this process is shutting the connection down"); }

 private:
  struct Turn {
    size_t messages = 0;
    std::chrono::nanoseconds start{};
  };

  bool Enrol() {
    if (!loop_.reactor().Keep(shared_from_this())) Abort();
    return !ended();
  }

  void ConnectTo(const std::vector<tcp::endpoint>& addresses) {
    asio::async_connect(socket_, addresses,
                        [self = shared_from_this()](error_code error, const tcp::endpoint& peer) {
                          self->peer_address_ = peer.address();
                          if (self->Survives(error)) self->Open();
                        });
  }

  void Open() {
    loop_.Cancel(timer_);
    error_code error;
    socket_.non_blocking(true, error);
    if (!error) socket_.set_option(tcp::no_delay(true), error);
    if (!error) socket_.set_option(asio::socket_base::keep_alive(true), error);
    if (!Survives(error)) return;
    PumpSoon();
    handler_->OnOpen(*this);
  }

  void PumpSoon() {
    if (!std::exchange(pump_due_, true)) loop_.Defer([self = shared_from_this()] { self->Pump(); });
  }

  // Does all that can be done without waiting. The next read starts last, so that it delays no reply.
  void Pump() {
    pump_due_ = true;
    Turn turn;
    do {
      Deliver(turn);
      Write();
    } while (!ended() && has_news_ && !congested());
    pump_due_ = false;
    if (ended()) return;
    if (awaits_room_ || output_claim_.bytes() > 0) {
      output_claim_.Update(output_.size(), awaits_room_);
      if (output_claim_.bytes() > 0) ReviewLater();
    }
    if (closing_ && output_.size() == 0) {
      error_code ignored;
      socket_.shutdown(Socket::shutdown_send, ignored);
    }
    if (reading_) return;
    has_news_ || input_claim_.waits() ? input_.Shrink() : Read();
  }

  void Deliver(Turn& turn) {
    while (!ended() && has_news_ && !congested()) {
      const std::string_view bytes = input_.unconsumed();
      const size_t used = closing_ ? bytes.size() : handler_->OnBytes(bytes);
      input_.Consume(used);
      has_news_ = (used > 0 || closing_) && used < bytes.size();
      if (has_news_ && is_accepted() && IsOver(turn, bytes.size() - used)) AwaitTurn();
    }
  }

  // After each message that others follow.
  bool IsOver(Turn& turn, size_t bytes_left) const {
    if (streams_awaiting_turn > 0 && !has_turn_ && bytes_left > kBytesOutOfTurn) return true;
    const std::chrono::nanoseconds now = RoughTime();
    if (turn.messages++ == 0) turn.start = now;
    return turn.messages >= kMessagesOutOfTurn && now - turn.start > kTurn;
  }

  void AwaitTurn() {
    if (std::exchange(awaits_turn_, true)) return;
    ++streams_awaiting_turn;
    loop_.RunInTurn([self = shared_from_this()] {
      --streams_awaiting_turn;
      self->awaits_turn_ = false;
      self->has_turn_ = true;
      self->Pump();
      self->has_turn_ = false;
    });
  }

  void ResumeReading() {
    input_claim_.pace().Restart();
    Pump();
  }

  void ClaimGrowth() {
    if (output_.size() > output_claim_.bytes() + kClaimStepBytes) output_claim_.Update(output_.size(), false);
  }

  void ReviewLater() {
    if (review_ != 0) return;
    review_ = loop_.RunAfter(kReviewPeriod, [self = shared_from_this()] {
      self->review_ = 0;
      self->Review();
    });
  }

  // Takes the shared memory back from a peer that keeps others from using it.
  void Review() {
    // The kernel only announces room once there is much of it.
    if (awaits_room_) WriteOnce();
    if (const Status verdict = ended() ? Status() : output_claim_.Review(); !verdict.ok()) {
      LogRefusal(PeerAddress(), verdict.message());
      End(verdict.message());
    }
    // The handler cannot be told while its peer reads nothing.
    if (!refusal_.ok() && !closing_) End(refusal_.message());
    if (ended()) return;
    if (held_ || awaits_turn_) input_claim_.pace().Restart();
    if (refusal_.ok()) {
      refusal_ = input_claim_.Review();
      has_news_ |= !refusal_.ok();
    }
    if (input_claim_.is_held()) ReviewLater();
    Pump();
  }

  void Write() {
    while (!ended() && !awaits_room_ && output_.size() > 0) WriteOnce();
  }

  void WriteOnce() {
    std::array<std::string_view, kPiecesPerWrite> pieces;
    std::array<asio::const_buffer, kPiecesPerWrite> buffers;
    size_t count = 0;
    for (const std::string_view piece : output_.Peek(pieces)) buffers[count++] = {piece.data(), piece.size()};
    error_code error;
    // One piece takes send(2), which is cheaper than sendmsg(2).
    const size_t sent = count == 1 ? socket_.write_some(buffers[0], error)
                                   : socket_.write_some(std::span(buffers.data(), count), error);
    output_.Consume(sent);
    output_claim_.pace().Count(sent);
    if (error == asio::error::would_block) {
      AwaitRoom();
    } else if (error) {
      End(error.message());
    }
  }

  void AwaitRoom() {
    if (std::exchange(awaits_room_, true)) return;
    socket_.async_wait(Socket::wait_write, [self = shared_from_this()](error_code error) {
      self->awaits_room_ = false;
      if (self->Survives(error)) self->Pump();
    });
  }

  void Read() {
    reading_ = true;
    const std::span<char> room = input_.Room();
    socket_.async_read_some(asio::buffer(room.data(), room.size()),
                            [self = shared_from_this()](error_code error, size_t count) {
                              self->reading_ = false;
                              if (!self->Survives(error)) return;
                              self->input_.Commit(count);
                              self->has_news_ = true;
                              if (self->input_claim_.is_held()) {
                                self->input_claim_.pace().Count(count);
                                self->AwaitTurn();
                              }
                              self->Pump();
                            });
  }

  // Ends the stream if there was an error, other than that Close has cancelled the operation.
  bool Survives(error_code error) {
    if (error && error != asio::error::operation_aborted)
      End(error == asio::error::eof ? "the connection was closed" : error.message());
    return !ended();
  }

  void EndAfter(std::chrono::microseconds delay, const char* reason) {
    timer_ = loop_.RunAfter(delay, [self = shared_from_this(), reason] { self->End(reason); });
  }

  void End(std::string_view reason) {
    if (ended()) return;
    const auto self = shared_from_this();
    const std::shared_ptr<StreamHandler> handler = std::exchange(handler_, nullptr);
    loop_.reactor().Forget(self);
    loop_.Cancel(timer_);
    loop_.Cancel(review_);
    input_claim_.Release();
    output_claim_.Update(0, false);
    if (resolver_) resolver_->cancel();
    error_code ignored;
    socket_.close(ignored);
    handler->OnClosed(Error(ErrorCode::kUnreachable, "{}: {}", peer_, reason));
  }

  bool ended() const { return handler_ == nullptr; }
  bool is_accepted() const { return slot_ != nullptr; }

  bool congested() const {
    const size_t unsent = output_.size();
    return !closing_ && (held_ || awaits_turn_ || unsent > max_unsent_bytes_ ||
                         (unsent > kSmallMessageBytes && output_claim_.is_crowded()));
  }

  EventLoop& loop_;
  Socket socket_;
  std::optional<tcp::resolver> resolver_;
  std::shared_ptr<StreamHandler> handler_;
  std::shared_ptr<const void> slot_;
  std::string peer_;
  asio::ip::address peer_address_;
  InputBuffer input_;
  OutputQueue output_;
  InputClaim input_claim_;
  OutputClaim output_claim_;
  const size_t max_unsent_bytes_;
  Status refusal_;  // Of the message that is arriving.
  EventLoop::TimerId timer_ = 0;
  EventLoop::TimerId review_ = 0;
  bool has_news_ = false;  // The input may hold a message that the handler has not seen.
  bool held_ = false;
  bool reading_ = false;
  bool awaits_room_ = false;
  bool awaits_turn_ = false;
  bool has_turn_ = false;
  bool pump_due_ = false;
  bool closing_ = false;
};

}  // namespace

void ServeAccepted(EventLoop& loop, Socket socket, std::shared_ptr<StreamHandler> handler,
                   const ListenerLimits& limits, std::shared_ptr<const void> slot) {
  std::make_shared<TcpStream>(loop, std::move(socket), std::move(handler), limits)
      ->StartAccepted(std::move(slot));
}

void Connect(EventLoop& loop, std::string host, uint16_t port, std::chrono::milliseconds timeout,
             const std::shared_ptr<StreamHandler>& handler) {
  const bool posted = loop.Post([&loop, host = std::move(host), port, timeout, handler] {
    if (TakeShortcut(loop, fmt::format("{}:{}", host, port), handler)) return;
    // An outgoing stream never stops reading: if both ends did, they would wait for each other.
    const ListenerLimits none{.max_unsent_bytes = std::numeric_limits<size_t>::max()};
    std::make_shared<TcpStream>(loop, Socket(loop.reactor().context()), handler, none)
        ->Dial(host, port, timeout);
  });
  if (!posted) handler->OnClosed({ErrorCode::kUnreachable, "this process is shutting down"});
}

void LookUpName(EventLoop& loop, const std::string& address, std::function<void(const std::string&)> done) {
  using Results = tcp::resolver::results_type;
  error_code ignored;
  const tcp::endpoint peer(asio::ip::make_address(address, ignored), 0);
  const auto resolver = std::make_shared<tcp::resolver>(loop.reactor().context());
  resolver->async_resolve(peer, [resolver, peer, done = std::move(done)](error_code, const Results& names) {
    const std::string name = names.empty() ? "" : names.begin()->host_name();
    if (name.empty() || name == peer.address().to_string()) return done("");
    // Whoever owns an address can give it any name.
    resolver->async_resolve(name, "0", tcp::resolver::numeric_service,
                            [resolver, peer, done, name](error_code, const Results& addresses) {
                              const auto is_peer = [&](const auto& entry) {
                                return entry.endpoint() == peer;
                              };
                              done(std::any_of(addresses.begin(), addresses.end(), is_peer) ? name : "");
                            });
  });
}

}  // namespace basalt::rpc
