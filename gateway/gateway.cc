#include "gateway/gateway.h"

#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "gateway/connection.h"
#include "gateway/service.h"
#include "rpc/stream.h"
#include "rpc/tls/context.h"
#include "rpc/tls/layer.h"

namespace basalt::gateway {
namespace {

// So many connections over the limit are let in to be told about it. Any more are just closed.
constexpr size_t kSurplusConnections = 256;
constexpr std::chrono::seconds kTimeToFinish(5);

}  // namespace

Gateway::Gateway(Options options)
    : options_(std::move(options)),
      load_(std::make_unique<Load>(options_)),
      accepting_loop_("thrift-accept") {}

Result<std::unique_ptr<Gateway>> Gateway::Bind(Options options) {
  std::unique_ptr<Gateway> gateway(new Gateway(std::move(options)));
  BASALT_ASSIGN(gateway->tls_, rpc::TlsContext::ForServer(gateway->options_.tls), "the Thrift gateway");
  BASALT_ASSIGN(gateway->listener_,
                rpc::Listener::Bind(gateway->accepting_loop_, gateway->options_.host, gateway->options_.port),
                kPortKey);
  return gateway;
}

void Gateway::Serve(Client client) {
  if (client.options().tls && !(tls_ && tls_->admits_only_certificates())) {
    LogWarning(
        "whoever reaches the Thrift port gets in with the gateway's certificate; to keep them out, set "
        "hbase.thrift.ssl.enabled=true and hbase.server.netty.tls.client.auth.mode=NEED");
  }
  service_ = std::make_unique<Service>(options_, std::move(client));
  listener_->Serve([this] { return rpc::OverTls(tls_, NewConnection(*service_, *load_)); },
                   {.max_connections = options_.connections.value + kSurplusConnections,
                    .requests = load_->requests,
                    .replies = load_->replies},
                   {&service_->loop()});
}

std::string Gateway::Describe() const {
  return fmt::format("{}:{} (Thrift{}{}{})", options_.host, listener_->port(),
                     options_.dialect.framed ? ", framed" : "", options_.dialect.compact ? ", compact" : "",
                     tls_ ? ", TLS" : "");
}

Gateway::~Gateway() {
  Drain();
  if (service_ != nullptr) service_->Close();
}

void Gateway::Drain() {
  if (listener_ == nullptr) return;
  listener_.reset();
  accepting_loop_.Stop();
  if (service_ == nullptr) return;
  const Promise<Status> drained;
  service_->loop().Post([this, drained] {
    load_->on_drained = [drained] { drained.Set({}); };
    if (load_->running_calls == 0) load_->on_drained();
  });
  drained.future().WaitFor(kTimeToFinish);
  service_->CancelCalls();
}

}  // namespace basalt::gateway
