#include "server/protection.h"

#include "common/errors.h"
#include "common/log.h"
#include "rpc/access.h"
#include "rpc/tls/context.h"

namespace basalt::server {
namespace {

std::string_view WhatIsMissing(const rpc::TlsContext* tls) {
  if (tls == nullptr) {
    return "demand client certificates with hbase.server.netty.tls.enabled=true and "
           "hbase.server.netty.tls.supportplaintext=false";
  }
  return tls->takes_plaintext() ? "set hbase.server.netty.tls.supportplaintext=false"
                                : "set hbase.server.netty.tls.client.auth.mode=NEED";
}

}  // namespace

Status ProtectPorts(const Configuration& configuration, ServerOptions& options,
                    std::initializer_list<NamedAddress> ports) {
  BASALT_ASSIGN(const auto tls, rpc::ReadRpcServerTls(configuration));
  BASALT_ASSIGN(options.tls, rpc::TlsContext::ForServer(tls));
  const bool is_authenticated = tls && options.tls->admits_only_certificates();
  const std::string_view advice = WhatIsMissing(options.tls.get());
  for (const auto& [name, address] : ports)
    BASALT_TRY(rpc::CheckListener(configuration, {name, address.bind_host, is_authenticated, advice}));
  if (tls && !is_authenticated)
    LogWarning("clients without a certificate get in; to keep them out, {}", advice);
  return {};
}

}  // namespace basalt::server
