#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "basalt/configuration.h"
#include "basalt/status.h"
#include "master/master_options.h"
#include "regionserver/region_server_options.h"
#include "server/addresses.h"

namespace basalt::rpc {
struct ServerOptions;
class TlsContext;
}  // namespace basalt::rpc

namespace basalt::server {

struct ServerOptions {
  std::string root;
  // Whether `root` is a local folder, which other processes can be locked out of.
  bool lock_root = false;

  Address discovery_address;
  Address master_address;
  Address region_server_address;
  std::string parent_znode = "/hbase";
  // Of the RPC ports, once ProtectPorts has loaded it. Null for plaintext.
  std::shared_ptr<rpc::TlsContext> tls;

  uint64_t event_loops = 1;
  uint64_t max_request_bytes = uint64_t{256} << 20;
  uint64_t max_pending_bytes = uint64_t{64} << 20;
  uint64_t max_unsent_bytes = uint64_t{96} << 20;
  uint64_t max_connections = 16384;
  std::chrono::nanoseconds slow_call_time = std::chrono::nanoseconds::max();

  // Their names and roots are filled in at the start, and the master's `on_fatal_error` and `is_stopping`
  // serve for both.
  master::MasterOptions master;
  regionserver::RegionServerOptions region_server;

  // docs/settings.md lists the keys. A setting that Basalt cannot honour and must not ignore is
  // kUnsupported. `data_folder`, unless empty, takes the place of hbase.rootdir.
  static Result<ServerOptions> From(const Configuration& configuration, const std::string& data_folder,
                                    Deployment deployment = Deployment::kStandalone);

  rpc::ServerOptions RpcOptions(const Address& address, size_t loops) const;
};

}  // namespace basalt::server
