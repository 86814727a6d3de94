#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "basalt/status.h"
#include "common/clock.h"
#include "common/thread_pool.h"
#include "rpc/event_loop.h"
#include "rpc/messages.h"
#include "rpc/server_call.h"
#include "rpc/stream.h"

namespace basalt::rpc {

class TlsContext;

inline constexpr std::string_view kPendingBytesKey = "basalt.rpc.max.pending.size";
inline constexpr std::string_view kUnsentBytesKey = "basalt.rpc.max.unsent.size";

struct ServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0 takes any free port.
  // Connections are dealt out among this many event loops.
  size_t loops = 1;
  size_t max_request_bytes = size_t{256} << 20;
  // What the connections share for large requests, until they are answered, and for large replies.
  size_t max_pending_bytes = size_t{64} << 20;
  size_t max_unsent_bytes = size_t{96} << 20;
  // Past this many calls that are read and not yet answered, or a few times `max_pending_bytes` in them, new
  // calls get kCallQueueTooBig. A small call is still taken from a connection that has no other.
  size_t max_calls_in_flight = 8192;
  ListenerLimits listener;
  // Calls that take this long are logged.
  std::chrono::nanoseconds slow_call_time = std::chrono::nanoseconds::max();
  std::shared_ptr<TlsContext> tls;  // Null for plaintext.
};

class CallMeter;
struct ServerContext;

// A handler under this name gets the calls of its service that have no handler of their own.
inline constexpr std::string_view kAnyMethod = "*";

// What the server knows of a method.
struct Method {
  const Message* request_type = nullptr;
  const Message* response_type = nullptr;
  std::function<void(ServerCall)> handler;
  size_t meter_number = 0;
};

// Serves HBase's RPC protocol on one port. Bind it, register every method, and Start it. Stop it before
// destroying what its handlers use, and destroy it after every thread that may still hold a call.
class Server {
 public:
  static Result<std::unique_ptr<Server>> Bind(Clock& clock, const ServerOptions& options);
  ~Server();

  uint16_t port() const { return listener_->port(); }
  size_t loop_count() const { return loops_.size(); }
  EventLoop& loop(size_t index) { return *loops_[index]; }
  CallMeter& meter();

  // `handler(Call<Request, Response>)` runs on the call's loop, so it must not wait. It may finish the call
  // later, from any thread.
  template <typename Request, typename Response, typename Handler>
  void Handle(std::string_view service, std::string_view method, Handler handler) {
    Register(service, method,
             {&Request::default_instance(), &Response::default_instance(),
              [handler = std::move(handler)](ServerCall call) {
                handler(Call<Request, Response>(std::move(call)));
              }});
  }

  // `Status answer(const Request&, Response&)` runs on the loop, so it must not wait.
  template <typename Request, typename Response, typename Answer>
  void HandleAtOnce(std::string_view service, std::string_view method, Answer answer) {
    Handle<Request, Response>(service, method, [answer = std::move(answer)](Call<Request, Response> call) {
      call.Finish(answer(call.request(), call.response()));
    });
  }

  // `Status answer(const Request&, Response&)` runs on `pool`, unless the client has given up by then.
  template <typename Request, typename Response, typename Answer>
  void HandleOn(ThreadPool& pool, std::string_view service, std::string_view method, Answer answer) {
    Handle<Request, Response>(service, method,
                              [&pool, answer = std::move(answer)](Call<Request, Response> call) {
                                pool.Submit([&answer, call = std::move(call)]() mutable {
                                  const Status wanted = call.CheckWanted();
                                  call.Finish(wanted.ok() ? answer(call.request(), call.response()) : wanted);
                                });
                              });
  }

  // `respond` gives the GetConnectionRegistryResponse for a connection that opens with "Regist", or null if
  // there is none yet. It runs on a loop. Set it before Start.
  void SetRegistryResponse(std::function<std::unique_ptr<Message>()> respond);

  // A client on the first loop that dials the bound address then needs no socket.
  void Start();
  // Closes the port and every connection. Once it returns no handler runs on a loop, and calls that are
  // finished later go nowhere. From any thread but a loop's, any number of times.
  void Stop();

 private:
  Server(Clock& clock, const ServerOptions& options);
  void Register(std::string_view service, std::string_view name, Method method);

  std::unique_ptr<ServerContext> context_;
  std::vector<std::unique_ptr<EventLoop>> loops_;
  std::unique_ptr<Listener> listener_;
};

}  // namespace basalt::rpc
