#include "server/web/options.h"

#include "common/errors.h"
#include "common/setting.h"
#include "rpc/access.h"
#include "rpc/tls/context.h"
#include "rpc/tls/settings.h"

namespace basalt::web {
namespace {

constexpr std::string_view kTopic = "Web pages";
constexpr NumberRange kPortOrOff = {-1, 65535};
// A role's pages are this far above its RPC port, as in HBase's defaults.
constexpr int kDistanceFromRpc = 10;

const NumberSetting kMasterPort(kTopic, "hbase.master.info.port", "`16010`, or a free one", kPortOrOff,
                                "The master's [pages and signals](monitoring.md#ports); -1 turns them off");
const NumberSetting kRegionServerPort(kTopic, "hbase.regionserver.info.port", "`16030`, or a free one",
                                      kPortOrOff, "A region server's pages and signals; -1 turns them off");
const Setting kMasterAddress(kTopic, "hbase.master.info.bindAddress",
                             "the RPC port's if allowed, or loopback", "Where the master's pages listen");
const Setting kRegionServerAddress(kTopic, "hbase.regionserver.info.bindAddress",
                                   "the RPC port's if allowed, or loopback",
                                   "Where a region server's pages listen");
const NumberSetting kMasterAdvertisedPort(kTopic, "basalt.master.info.advertised.port", "the bound port",
                                          {0, 65535},
                                          "The port in links to the master's pages, behind a port mapping");
const NumberSetting kRegionServerAdvertisedPort(
    kTopic, "basalt.regionserver.info.advertised.port", "the bound port", {0, 65535},
    "The port in links to a region server's pages, behind a port mapping");
const Setting kHostNames(kTopic, "basalt.web.host.names", "",
                         "More names or addresses that the pages answer to, with commas");
const FlagSetting kUsesTls(
    kTopic, "hbase.ssl.enabled", false,
    "The pages take only TLS, with the stores and the client authentication mode of RPC");

struct RoleKeys {
  std::string_view name;
  const NumberSetting& port;
  const NumberSetting& advertised_port;
  const Setting& address;
  int usual_rpc_port;
};

Result<std::optional<PagePort>> ReadPort(const Configuration& configuration, const RoleKeys& role,
                                         const server::Address& rpc_address, bool is_authenticated) {
  // Servers that share a host usually have neighbouring RPC ports, and then get neighbouring pages.
  const bool is_near_usual =
      rpc_address.port >= role.usual_rpc_port && rpc_address.port < role.usual_rpc_port + kDistanceFromRpc;
  const int usual = (is_near_usual ? rpc_address.port : role.usual_rpc_port) + kDistanceFromRpc;
  BASALT_ASSIGN(const int64_t number, role.port.From(configuration, usual));
  if (number < 0) return std::nullopt;

  const std::optional<std::string> wanted_host = role.address.Find(configuration);
  server::Address address = rpc_address;
  address.bind_host = wanted_host.value_or(address.bind_host);
  const Status allowed = rpc::CheckListener(
      configuration, {.name = role.name,
                      .host = address.bind_host,
                      .is_authenticated = is_authenticated,
                      .how_to_protect = "set hbase.ssl.enabled=true and demand client certificates"});
  if (wanted_host) BASALT_TRY(allowed);
  if (!allowed.ok()) address = {};

  PagePort port{.key = role.port.key(),
                .bind_host = address.bind_host,
                .number = static_cast<uint16_t>(number),
                .is_default = !role.port.Find(configuration),
                .host_names = configuration.GetList(kHostNames.key()),
                .shown_host = address.HostToDial()};
  BASALT_ASSIGN(port.advertised_number, role.advertised_port.From(configuration, 0));
  port.host_names.push_back(address.HostToDial());
  return port;
}

}  // namespace

Result<Options> Options::From(const Configuration& configuration, const server::ServerOptions& server,
                              Process process) {
  Options options;
  BASALT_ASSIGN(const bool uses_tls, kUsesTls.From(configuration));
  if (uses_tls) {
    BASALT_ASSIGN(rpc::ServerTlsOptions tls, rpc::ReadServerTls(configuration));
    // A person's certificate names no host.
    tls.tls.verify_host_name = false;
    BASALT_ASSIGN(options.tls, rpc::TlsContext::ForServer(tls), kUsesTls.key());
  }
  const bool is_authenticated = uses_tls && options.tls->admits_only_certificates();
  BASALT_ASSIGN(const auto rpc_tls, rpc::ReadRpcServerTls(configuration));
  options.shows_rows =
      is_authenticated || !rpc_tls || rpc_tls->takes_plaintext || !rpc_tls->DemandsCertificate();

  if (process != Process::kRegionServer) {
    BASALT_ASSIGN(options.master,
                  ReadPort(configuration,
                           {"the master's pages", kMasterPort, kMasterAdvertisedPort, kMasterAddress, 16000},
                           server.master_address, is_authenticated));
  }
  if (process != Process::kMaster) {
    BASALT_ASSIGN(options.region_server, ReadPort(configuration,
                                                  {"the region server's pages", kRegionServerPort,
                                                   kRegionServerAdvertisedPort, kRegionServerAddress, 16020},
                                                  server.region_server_address, is_authenticated));
  }
  return options;
}

Result<bool> HasFixedPort(const Configuration& configuration, Process role) {
  BASALT_ASSIGN(const int64_t number,
                (role == Process::kMaster ? kMasterPort : kRegionServerPort).From(configuration, 0));
  return number > 0;
}

}  // namespace basalt::web
