#include "basalt/client.h"

#include <absl/strings/str_join.h>

#include "basalt/configuration.h"
#include "client/cluster.h"
#include "common/errors.h"
#include "common/setting.h"
#include "coordination/discovery_client.h"
#include "rpc/access.h"
#include "rpc/tls/context.h"

namespace basalt {
namespace {

constexpr std::string_view kTopic = "Clients";
const ClientOptions kDefaults;
const TextSetting kBootstrapServers(
    kTopic, "hbase.client.bootstrap.servers", "",
    "Masters or region servers to ask instead of ZooKeeper: `host:port`, with commas");
const DurationSetting kOperationTimeout(kTopic, "hbase.client.operation.timeout", kDefaults.operation_timeout,
                                        "For a read, a write or one reply of a scan, with retries");
const DurationSetting kAdminTimeout(kTopic, "hbase.client.sync.wait.timeout.msec", kDefaults.admin_timeout,
                                    "For a call of `Admin`");
const DurationSetting kRpcTimeout(kTopic, "hbase.rpc.timeout", kDefaults.rpc_timeout, "For one attempt");
const DurationSetting kConnectTimeout(kTopic, "hbase.ipc.client.socket.timeout.connect",
                                      kDefaults.connect_timeout,
                                      "For reaching a server, or a cluster that has never answered");
const DurationSetting kOutageTimeout(kTopic, "basalt.client.outage.timeout", kDefaults.outage_timeout,
                                     "How long a call waits while no part of the cluster can be reached");
const DurationSetting kRetryPause(kTopic, "hbase.client.pause", kDefaults.retry_pause,
                                  "The first pause between attempts; it doubles up to 100 times this");

}  // namespace

Result<ClientOptions> ClientOptions::From(const Configuration& configuration) {
  ClientOptions options;
  BASALT_ASSIGN(const coordination::Quorum quorum, coordination::Quorum::From(configuration));
  options.quorum =
      absl::StrJoin(quorum.members, ",", [](std::string* out, const coordination::Quorum::Member& member) {
        const bool is_ipv6 = member.host.find(':') != std::string::npos;
        *out += is_ipv6 ? fmt::format("[{}]:{}", member.host, member.port)
                        : fmt::format("{}:{}", member.host, member.port);
      });
  options.znode_parent = quorum.parent_znode;
  options.bootstrap_servers = kBootstrapServers.From(configuration);
  BASALT_ASSIGN(options.operation_timeout, kOperationTimeout.From(configuration));
  BASALT_ASSIGN(options.admin_timeout, kAdminTimeout.From(configuration));
  BASALT_ASSIGN(options.rpc_timeout, kRpcTimeout.From(configuration));
  BASALT_ASSIGN(options.connect_timeout, kConnectTimeout.From(configuration));
  BASALT_ASSIGN(options.outage_timeout, kOutageTimeout.From(configuration));
  BASALT_ASSIGN(options.retry_pause, kRetryPause.From(configuration));
  BASALT_TRY(rpc::RefuseUnsupportedLogin(configuration));
  BASALT_ASSIGN(options.tls, rpc::ReadRpcClientTls(configuration));
  // So that a wrong password stops a program at its start.
  BASALT_TRY(rpc::TlsContext::ForClient(options.tls).status());
  return options;
}

Client::Client(std::shared_ptr<client::Cluster> cluster) : cluster_(std::move(cluster)) {}
Client::Client(ClientOptions options) : Client(client::Cluster::Create(std::move(options))) {}
Client::Client(std::string_view quorum) : Client(ClientOptions{.quorum = std::string(quorum)}) {}

Table Client::OpenTable(std::string_view name) const { return {cluster_, name}; }
Table Client::OpenTable(const TableName& name) const { return OpenTable(name.ToString()); }
Admin Client::admin() const { return Admin(cluster_); }
const ClientOptions& Client::options() const { return cluster_->options(); }

}  // namespace basalt
