#include "rpc/server.h"

#include "common/errors.h"
#include "rpc/server_connection.h"
#include "rpc/shortcut.h"
#include "rpc/tls/layer.h"

namespace basalt::rpc {

Server::Server(Clock& clock, const ServerOptions& options)
    : context_(std::make_unique<ServerContext>(clock, options)) {
  for (size_t index = 0; index < options.loops; ++index) {
    loops_.push_back(std::make_unique<EventLoop>(fmt::format("rpc-{}", index)));
  }
}

Server::~Server() { Stop(); }

Result<std::unique_ptr<Server>> Server::Bind(Clock& clock, const ServerOptions& options) {
  if (options.loops == 0)
    return Status(ErrorCode::kInvalidArgument, "a server needs at least one event loop");
  std::unique_ptr<Server> server(new Server(clock, options));
  BASALT_ASSIGN(server->listener_, Listener::Bind(server->loop(0), options.host, options.port));
  return server;
}

void Server::Register(std::string_view service, std::string_view name, Method method) {
  Method& entry = context_->services[std::string(service)][std::string(name)];
  BASALT_CHECK(entry.handler == nullptr);
  entry = std::move(method);
  entry.meter_number = meter().AddMethod(service, name);
}

CallMeter& Server::meter() { return context_->meter; }

void Server::SetRegistryResponse(std::function<std::unique_ptr<Message>()> respond) {
  context_->registry_response = std::move(respond);
}

void Server::Start() {
  std::vector<EventLoop*> loops;
  loops.reserve(loops_.size());
  for (const auto& loop : loops_) loops.push_back(loop.get());
  const auto new_connection = [this] {
    size_t index = 0;
    while (!loop(index).IsCurrentThread()) ++index;
    return OverTls(context_->options.tls, std::make_shared<ServerConnection>(*context_, loop(index), index));
  };
  // With TLS, a peer's address is checked against its certificate.
  if (!context_->options.tls)
    OfferShortcut(loop(0), fmt::format("{}:{}", context_->options.host, port()), new_connection);
  listener_->Serve(new_connection, context_->options.listener, std::move(loops));
}

void Server::Stop() {
  // The first one first: it accepts connections for the others.
  for (const auto& loop : loops_) loop->Stop();
}

}  // namespace basalt::rpc
