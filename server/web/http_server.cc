// The one source that includes Beast, which is slow to compile. Beast parses and formats; the sockets and TLS
// are those of rpc/.

#include "server/web/http_server.h"

#include <algorithm>
#include <atomic>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "common/errors.h"
#include "common/thread_pool.h"
#include "rpc/stream.h"
#include "rpc/tls/layer.h"
#include "server/web/host_names.h"

namespace basalt::web {
namespace {

namespace http = boost::beast::http;
using Header = http::request_header<>;

constexpr size_t kPageWorkers = 4;
constexpr size_t kUrgentWorkers = 2;
// Connections also take a place at their listener while they shake hands or are being closed.
constexpr size_t kPlacesForEachConnection = 8;
constexpr size_t kMaxUnsentBytes = 256 << 10;

class Connection;

// What the connections share. Only the loop changes it.
struct Shared {
  HttpOptions options;
  size_t open_connections = 0;
  // Those that wait for a request, the longest first.
  std::list<Connection*> waiting;
  ThreadPool page_workers{"web-page", kPageWorkers};
  // By path.
  std::map<std::string, ThreadPool> urgent_workers;
};

struct Port {
  uint16_t number;
  HostNames names;
};

// Nothing if the request may be answered.
std::optional<HttpResponse> Refusal(const Header& header, bool has_body, const HostNames& names) {
  // No browser leaves the name out, but the health checks of load balancers do.
  const size_t hosts = header.count(http::field::host);
  if (hosts > 1 || (hosts == 0 && header.version() > 10))
    return {{400, "A request needs one Host header.\n"}};
  if (hosts == 1 && !names.Include(header[http::field::host]))
    return {
        {421,
         "This server is not served under that name. If it should be, add it to basalt.web.host.names.\n"}};
  if (header.method() != http::verb::get && header.method() != http::verb::head)
    return {{405, "These pages change nothing, and take only GET and HEAD.\n"}};
  if (has_body) return {{413, "A request takes no body.\n"}};
  if (!header.target().starts_with('/')) return {{400, "A request names a path.\n"}};
  return std::nullopt;
}

std::string Head(const HttpResponse& response, bool keep_alive) {
  http::response<http::empty_body> head;
  head.result(response.status);
  head.keep_alive(keep_alive);
  head.content_length(response.body.size());
  head.set(http::field::content_type, response.content_type);
  head.set(http::field::cache_control, "no-store");
  head.set("Content-Security-Policy", response.content_security_policy);
  head.set("Referrer-Policy", "no-referrer");
  head.set("X-Content-Type-Options", "nosniff");
  head.set("X-Frame-Options", "DENY");
  if (response.status == 405) head.set(http::field::allow, "GET, HEAD");
  if (!response.location.empty()) head.set(http::field::location, response.location);
  std::ostringstream text;
  text << head.base();
  return text.str();
}

// Answers one request at a time. Used on the loop.
class Connection final : public rpc::StreamHandler, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Shared& shared, rpc::EventLoop& loop, std::shared_ptr<const Port> port)
      : shared_(shared), loop_(loop), port_(std::move(port)) {}

  void OnOpen(rpc::Stream& stream) override {
    stream_ = &stream;
    ++shared_.open_connections;
    AwaitRequest();
    if (shared_.open_connections > shared_.options.limits.max_connections) shared_.waiting.front()->Sever();
  }

  size_t OnBytes(std::string_view bytes) override {
    // TLS may deliver a pipelined request although input is held, and will not deliver it again.
    has_missed_bytes_ |= !parser_;
    if (!parser_) return 0;
    const size_t room = shared_.options.limits.max_request_bytes - parsed_bytes_;
    boost::system::error_code error;
    const size_t used = parser_->put(boost::asio::buffer(bytes.data(), std::min(bytes.size(), room)), error);
    parsed_bytes_ += used;
    const bool is_partial = error == http::error::need_more;
    if (!error && parser_->is_header_done()) {
      TakeRequest();
    } else if (error == http::error::header_limit || (is_partial && bytes.size() >= room)) {
      Respond({431, "The request is too long.\n"}, false, false);
    } else if (error && !is_partial) {
      Respond({400, "This is not an HTTP request.\n"}, false, false);
    }
    return used;
  }

  void OnClosed(const Status& /*reason*/) override { Forget(); }

 private:
  void AwaitRequest() {
    parser_.emplace();
    parser_->header_limit(shared_.options.limits.max_request_bytes);
    parser_->body_limit(boost::none);  // None is read.
    parsed_bytes_ = 0;
    place_ = shared_.waiting.insert(shared_.waiting.end(), this);
    timer_ = loop_.RunAfter(shared_.options.limits.patience, [self = shared_from_this()] { self->Close(); });
  }

  void StopWaiting() {
    if (!parser_) return;
    parser_.reset();
    shared_.waiting.erase(place_);
    loop_.Cancel(timer_);
  }

  void TakeRequest() {
    const Header& header = parser_->get().base();
    const bool is_head = header.method() == http::verb::head;
    if (const auto refusal = Refusal(header, !parser_->is_done(), port_->names)) {
      Respond(*refusal, is_head, false);
      return;
    }
    HttpRequest request = HttpRequest::For(header.target());
    request.port = port_->number;
    const bool keep_alive = header.version() > 10 && parser_->keep_alive();
    StopWaiting();
    stream_->HoldInput(true);
    const auto urgent = shared_.urgent_workers.find(request.path);
    (urgent != shared_.urgent_workers.end() ? urgent->second : shared_.page_workers)
        .Submit([self = shared_from_this(), request = std::move(request), is_head, keep_alive] {
          if (self->is_closed_) return;
          self->loop_.Post([self, response = self->shared_.options.answer(request), is_head, keep_alive] {
            self->Respond(response, is_head, keep_alive);
          });
        });
  }

  void Respond(const HttpResponse& response, bool is_head, bool keep_alive) {
    if (is_closed_) return;
    keep_alive &= !has_missed_bytes_;
    stream_->Send(Head(response, keep_alive));
    if (!is_head) stream_->Send(response.body);
    stream_->HoldInput(false);
    keep_alive ? AwaitRequest() : Close();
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
    StopWaiting();
    is_closed_ = true;
    if (std::exchange(stream_, nullptr) != nullptr) --shared_.open_connections;
  }

  Shared& shared_;
  rpc::EventLoop& loop_;
  const std::shared_ptr<const Port> port_;
  rpc::Stream* stream_ = nullptr;
  std::atomic<bool> is_closed_ = false;
  bool has_missed_bytes_ = false;

  // These are set while it waits for a request.
  std::optional<http::request_parser<http::empty_body>> parser_;
  size_t parsed_bytes_ = 0;
  std::list<Connection*>::iterator place_;
  rpc::EventLoop::TimerId timer_ = 0;
};

class BeastServer final : public HttpServer {
 public:
  explicit BeastServer(HttpOptions options) : shared_{.options = std::move(options)} {
    for (const std::string& path : shared_.options.urgent_paths)
      shared_.urgent_workers.try_emplace(path, "web-probe", kUrgentWorkers);
  }

  ~BeastServer() override {
    listeners_.clear();
    loop_.Stop();
    shared_.page_workers.Stop();
    for (auto& [path, workers] : shared_.urgent_workers) workers.Stop();
  }

  Result<uint16_t> Listen(const std::string& host, uint16_t number,
                          const std::vector<std::string>& other_names) override {
    BASALT_ASSIGN(auto listener, rpc::Listener::Bind(loop_, host, number));
    const auto port = std::make_shared<const Port>(Port{listener->port(), HostNames(host, other_names)});
    listener->Serve(
        [this, port] {
          return rpc::OverTls(shared_.options.tls, std::make_shared<Connection>(shared_, loop_, port));
        },
        {.max_connections = shared_.options.limits.max_connections * kPlacesForEachConnection,
         .max_unsent_bytes = kMaxUnsentBytes});
    listeners_.push_back(std::move(listener));
    return port->number;
  }

 private:
  Shared shared_;
  rpc::EventLoop loop_{"web"};
  std::vector<std::unique_ptr<rpc::Listener>> listeners_;
};

}  // namespace

std::unique_ptr<HttpServer> HttpServer::Create(HttpOptions options) {
  return std::make_unique<BeastServer>(std::move(options));
}

}  // namespace basalt::web
