#include "rpc/stream.h"

#include <algorithm>
#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <future>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "rpc/reactor.h"
#include "rpc/stream_buffers.h"

namespace basalt::rpc {
namespace {

using asio::ip::tcp;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

// Closing a socket with unread input resets it, which can destroy the last reply before the peer reads it.
constexpr std::chrono::seconds kLinger{5};
constexpr std::chrono::milliseconds kPauseAfterFailedAccept{200};
constexpr size_t kPiecesPerWrite = 16;

// Loopback has no network to congest, and where BBR is the default its pacing timers take a fifth of the cost
// of sending. Every kernel has Reno. This must come before the handshake; accepted sockets take it from the
// listener.
void SkipPacingOnLoopback(int socket, const tcp::endpoint& address) {
  constexpr std::string_view kReno = "reno";
  if (address.address().is_loopback())
    setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, kReno.data(), kReno.size());
}

// A listener on "::" sees the addresses of IPv4 in the form of IPv6.
asio::ip::address Unmapped(const asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address;
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
}

class TcpStream final : public Stream, public LoopResource, public std::enable_shared_from_this<TcpStream> {
 public:
  TcpStream(EventLoop& loop, Socket socket, std::shared_ptr<StreamHandler> handler)
      : loop_(loop),
        socket_(std::move(socket)),
        handler_(std::move(handler)),
        input_(loop.reactor().spare_input()) {}

  // `slot` is held for as long as the stream exists.
  void StartAccepted(size_t max_unsent_bytes, std::shared_ptr<const void> slot) {
    max_unsent_bytes_ = max_unsent_bytes;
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

  void HoldInput(bool held) override {
    held_ = held;
    PumpSoon();
  }

  void Send(std::string_view bytes) override { Output().Append(bytes); }

  void Send(ByteBuffer bytes) override {
    PumpSoon();
    output_.Append(std::move(bytes));
  }

  ByteBuffer& Output() override {
    PumpSoon();
    return output_.Tail();
  }

  void Close() override {
    if (std::exchange(closing_, true)) return;
    EndAfter(kLinger, "the connection was closed");
    PumpSoon();
  }

  void Abort() override { End("this process is shutting the connection down"); }

 private:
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
    do {
      Deliver();
      Write();
    } while (!ended() && has_news_ && !congested());
    pump_due_ = false;
    if (ended()) return;
    if (closing_ && output_.size() == 0) {
      error_code ignored;
      socket_.shutdown(Socket::shutdown_send, ignored);
    }
    if (!reading_ && !has_news_) Read();
  }

  void Deliver() {
    while (!ended() && has_news_ && !congested()) {
      const std::string_view bytes = input_.unconsumed();
      const size_t used = closing_ ? bytes.size() : handler_->OnBytes(bytes);
      input_.Consume(used);
      has_news_ = used > 0 && used < bytes.size();
    }
  }

  void Write() {
    while (!ended() && !awaits_room_ && output_.size() > 0) {
      std::array<std::string_view, kPiecesPerWrite> pieces;
      std::array<asio::const_buffer, kPiecesPerWrite> buffers;
      size_t count = 0;
      for (const std::string_view piece : output_.Peek(pieces))
        buffers[count++] = {piece.data(), piece.size()};
      error_code error;
      // One piece takes send(2), which is cheaper than sendmsg(2).
      output_.Consume(count == 1 ? socket_.write_some(buffers[0], error)
                                 : socket_.write_some(std::span(buffers.data(), count), error));
      if (error == asio::error::would_block) {
        AwaitRoom();
      } else if (error) {
        End(error.message());
      }
    }
  }

  void AwaitRoom() {
    awaits_room_ = true;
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
                              self->Pump();
                            });
  }

  // Ends the stream if there was an error.
  bool Survives(error_code error) {
    if (error) End(error == asio::error::eof ? "the connection was closed" : error.message());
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
    if (resolver_) resolver_->cancel();
    error_code ignored;
    socket_.close(ignored);
    handler->OnClosed(Error(ErrorCode::kUnreachable, "{}: {}", peer_, reason));
  }

  bool ended() const { return handler_ == nullptr; }
  bool congested() const { return !closing_ && (held_ || output_.size() > max_unsent_bytes_); }

  EventLoop& loop_;
  Socket socket_;
  std::optional<tcp::resolver> resolver_;
  std::shared_ptr<StreamHandler> handler_;
  std::shared_ptr<const void> slot_;
  std::string peer_;
  asio::ip::address peer_address_;
  InputBuffer input_;
  OutputQueue output_;
  // An outgoing stream never stops reading: if both ends did, they would wait for each other.
  size_t max_unsent_bytes_ = std::numeric_limits<size_t>::max();
  EventLoop::TimerId timer_ = 0;
  bool has_news_ = false;  // The input may hold a message that the handler has not seen.
  bool held_ = false;
  bool reading_ = false;
  bool awaits_room_ = false;
  bool pump_due_ = false;
  bool closing_ = false;
};

// The part of a listener that lives on its loop.
class Acceptor final : public LoopResource, public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(EventLoop& loop, tcp::acceptor socket) : loop_(loop), socket_(std::move(socket)) {}

  void Start(Listener::HandlerFactory factory, ListenerLimits limits, std::vector<EventLoop*> loops) {
    factory_ = std::move(factory);
    limits_ = limits;
    loops_ = std::move(loops);
    if (loops_.empty()) loops_.push_back(&loop_);
    if (loop_.reactor().Keep(shared_from_this())) Accept();
  }

  void Abort() override {
    error_code ignored;
    socket_.close(ignored);
    loop_.reactor().Forget(shared_from_this());
  }

 private:
  void Accept() {
    EventLoop& target = *loops_[accepted_++ % loops_.size()];
    socket_.async_accept(target.reactor().context(),
                         [self = shared_from_this(), &target](error_code error, Socket socket) {
                           if (!self->socket_.is_open()) return;
                           if (error) {
                             LogWarning("cannot accept a connection: {}", error.message());
                             self->loop_.RunAfter(kPauseAfterFailedAccept, [self] { self->Accept(); });
                             return;
                           }
                           self->Admit(target, std::move(socket));
                           self->Accept();
                         });
  }

  void Admit(EventLoop& target, Socket socket) {
    const bool full = std::cmp_greater(slots_.use_count(), limits_.max_connections);
    if (full && !was_full_) LogWarning("refusing new connections: {} are open", limits_.max_connections);
    was_full_ = full;
    if (full) return;
    target.Post([self = shared_from_this(), &target, socket = std::move(socket), slot = slots_]() mutable {
      std::make_shared<TcpStream>(target, std::move(socket), self->factory_())
          ->StartAccepted(self->limits_.max_unsent_bytes, std::move(slot));
    });
  }

  EventLoop& loop_;
  tcp::acceptor socket_;
  Listener::HandlerFactory factory_;
  ListenerLimits limits_;
  std::vector<EventLoop*> loops_;
  // Each stream holds a copy, so its use count is one more than their number.
  const std::shared_ptr<const void> slots_ = std::make_shared<char>();
  size_t accepted_ = 0;
  bool was_full_ = false;
};

class TcpListener final : public Listener {
 public:
  TcpListener(EventLoop& loop, tcp::acceptor socket, uint16_t port)
      : loop_(loop), acceptor_(std::make_shared<Acceptor>(loop, std::move(socket))), port_(port) {}

  ~TcpListener() override {
    const auto closed = std::make_shared<std::promise<void>>();
    const bool posted = loop_.Post([acceptor = acceptor_, closed] {
      acceptor->Abort();
      closed->set_value();
    });
    if (posted) closed->get_future().wait();
  }

  uint16_t port() const override { return port_; }

  void Serve(HandlerFactory factory, ListenerLimits limits, std::vector<EventLoop*> loops) override {
    loop_.Post(
        [acceptor = acceptor_, factory = std::move(factory), limits, loops = std::move(loops)]() mutable {
          acceptor->Start(std::move(factory), limits, std::move(loops));
        });
  }

 private:
  EventLoop& loop_;
  const std::shared_ptr<Acceptor> acceptor_;
  const uint16_t port_;
};

// Java's clients dial the IPv4 address of a name that has both kinds.
tcp::endpoint PreferIpv4(const tcp::resolver::results_type& addresses) {
  for (const auto& address : addresses) {
    if (address.endpoint().address().is_v4()) return address.endpoint();
  }
  return addresses.begin()->endpoint();
}

}  // namespace

void Connect(EventLoop& loop, std::string host, uint16_t port, std::chrono::milliseconds timeout,
             const std::shared_ptr<StreamHandler>& handler) {
  const bool posted = loop.Post([&loop, host = std::move(host), port, timeout, handler] {
    std::make_shared<TcpStream>(loop, Socket(loop.reactor().context()), handler)->Dial(host, port, timeout);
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

Result<bool> IsLoopback(const std::string& host) {
  asio::io_context context;
  error_code error;
  const auto addresses = tcp::resolver(context).resolve(
      host, "0", tcp::resolver::passive | tcp::resolver::numeric_service, error);
  if (error) return Error(ErrorCode::kIoError, "cannot listen on {}: {}", host, error.message());
  return std::all_of(addresses.begin(), addresses.end(),
                     [](const auto& entry) { return Unmapped(entry.endpoint().address()).is_loopback(); });
}

Result<std::unique_ptr<Listener>> Listener::Bind(EventLoop& loop, const std::string& host, uint16_t port) {
  asio::io_context& context = loop.reactor().context();
  error_code error;
  const auto addresses = tcp::resolver(context).resolve(
      host, std::to_string(port), tcp::resolver::passive | tcp::resolver::numeric_service, error);
  tcp::acceptor socket(context);
  tcp::endpoint address = error ? tcp::endpoint() : PreferIpv4(addresses);
  if (!error) socket.open(address.protocol(), error);
  if (!error) socket.set_option(asio::socket_base::reuse_address(true), error);
  if (!error) SkipPacingOnLoopback(socket.native_handle(), address);
  if (!error) socket.bind(address, error);
  if (!error) socket.listen(asio::socket_base::max_listen_connections, error);
  if (!error) address = socket.local_endpoint(error);
  if (error == asio::error::address_in_use) {
    return Error(ErrorCode::kAlreadyExists, "cannot listen on {}:{}: the port is already in use", host, port);
  }
  if (error) return Error(ErrorCode::kIoError, "cannot listen on {}:{}: {}", host, port, error.message());
  return std::make_unique<TcpListener>(loop, std::move(socket), address.port());
}

}  // namespace basalt::rpc
