// Listening ports, which rpc/stream.h declares.

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "rpc/socket.h"

namespace basalt::rpc {
namespace {

using asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kPauseAfterFailedAccept{200};
// Each accept would otherwise wait for a round of a busy loop.
constexpr int kAcceptsAtOnce = 256;

// A new descriptor gets the lowest free number. The last eighth is kept for files, without which nothing
// could be flushed.
bool TakesLastDescriptors(int descriptor) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::cmp_greater_equal(descriptor, limit.rlim_cur - (limit.rlim_cur / 8));
}

// Loopback has no network to congest, and where BBR is the default its pacing timers take a fifth of the cost
// of sending. Every kernel has Reno. This must come before the handshake; accepted sockets take it from the
// listener.
void SkipPacingOnLoopback(int socket, const tcp::endpoint& address) {
  constexpr std::string_view kReno = "reno";
  if (address.address().is_loopback())
    setsockopt(socket, IPPROTO_TCP, TCP_CONGESTION, kReno.data(), kReno.size());
}

// The part of a listener that lives on its loop.
class Acceptor final : public LoopResource, public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(EventLoop& loop, tcp::acceptor socket) : loop_(loop), socket_(std::move(socket)) {}

  void Start(Listener::HandlerFactory factory, ListenerLimits limits, std::vector<EventLoop*> loops) {
    factory_ = std::move(factory);
    limits_ = std::move(limits);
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
                           self->AcceptWaiting();
                           self->Accept();
                         });
  }

  void AcceptWaiting() {
    for (int count = 0; count < kAcceptsAtOnce; ++count) {
      EventLoop& target = *loops_[accepted_ % loops_.size()];
      error_code error;
      Socket socket = socket_.accept(target.reactor().context(), error);
      if (error) return;
      ++accepted_;
      Admit(target, std::move(socket));
    }
  }

  void Admit(EventLoop& target, Socket socket) {
    const bool lacks_files = TakesLastDescriptors(socket.native_handle());
    const bool full = lacks_files || std::cmp_greater(slots_.use_count(), limits_.max_connections);
    if (full && !was_full_) {
      LogWarning("refusing new connections: {} are open{}", slots_.use_count() - 1,
                 lacks_files ? ", and the process is near its limit of open files (ulimit -n)" : "");
    }
    was_full_ = full;
    if (full) return;
    target.Post([self = shared_from_this(), &target, socket = std::move(socket), slot = slots_]() mutable {
      ServeAccepted(target, std::move(socket), self->factory_(), self->limits_, std::move(slot));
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
    loop_.Post([acceptor = acceptor_, factory = std::move(factory), limits = std::move(limits),
                loops = std::move(loops)]() mutable {
      acceptor->Start(std::move(factory), std::move(limits), std::move(loops));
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
  if (!error) socket.non_blocking(true, error);
  if (!error) address = socket.local_endpoint(error);
  if (error == asio::error::address_in_use) {
    return Error(ErrorCode::kAlreadyExists, "cannot listen on {}:{}: the port is already in use", host, port);
  }
  if (error) return Error(ErrorCode::kIoError, "cannot listen on {}:{}: {}", host, port, error.message());
  return std::make_unique<TcpListener>(loop, std::move(socket), address.port());
}

}  // namespace basalt::rpc
