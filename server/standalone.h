#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "basalt/status.h"
#include "common/clock.h"
#include "coordination/discovery_endpoint.h"
#include "coordination/in_process_coordinator.h"
#include "filesystem/file_system.h"
#include "filesystem/folder_lock.h"
#include "master/master.h"
#include "master/routine.h"
#include "regionserver/region_server.h"
#include "server/server_options.h"
#include "server/web/roles.h"

namespace basalt::server {

// A master, a region server and the discovery endpoint in one process. Destroying it without Stop leaves what
// a crash would.
class Standalone {
 public:
  // Serves on return. If a port is taken, or the root is in use, damaged or not Basalt's, nothing has
  // changed.
  static Result<std::unique_ptr<Standalone>> Start(FileSystem& file_system, Clock& clock,
                                                   ServerOptions options);
  ~Standalone();

  // Stops serving and closes every region, so that the next start has no log to replay.
  Status Stop();

  uint16_t discovery_port() const { return discovery_->port(); }
  const ServerName& master_name() const { return master_name_; }
  // From each RPC port's advertised "host:port" to where it is bound.
  const std::map<std::string, ServerName>& local_routes() const { return local_routes_; }
  master::Master& master() { return *master_; }
  regionserver::RegionServer& region_server() { return *region_server_; }
  rpc::EventLoop& region_server_loop();
  web::Roles roles();

 private:
  explicit Standalone(std::string parent_znode);
  Status BindPorts(Clock& clock, const ServerOptions& options);
  Status ClaimRoot(FileSystem& file_system, const ServerOptions& options);
  Status StartRoles(FileSystem& file_system, Clock& clock, ServerOptions options);
  void WatchForFence(FileSystem& file_system, const storage::EngineOptions& engine);

  // Each may use those above it.
  std::optional<FolderLock> root_lock_;
  coordination::InProcessCoordinator coordinator_;
  std::unique_ptr<rpc::Server> master_rpc_;
  std::unique_ptr<rpc::Server> region_server_rpc_;
  std::unique_ptr<regionserver::RegionServer> region_server_;
  std::unique_ptr<master::Master> master_;
  std::unique_ptr<coordination::DiscoveryEndpoint> discovery_;
  ServerName master_name_;
  std::string root_;
  std::map<std::string, ServerName> local_routes_;
  master::Routine fence_watch_;
};

}  // namespace basalt::server
