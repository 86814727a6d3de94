#include "server/standalone.h"

#include <utility>

#include "common/errors.h"
#include "coordination/registry_service.h"
#include "master/root.h"
#include "master/server_set.h"
#include "rpc/server.h"
#include "server/root_folder.h"

namespace basalt::server {
Standalone::Standalone(std::string parent_znode) : coordinator_(std::move(parent_znode)) {}

Standalone::~Standalone() = default;

Result<std::unique_ptr<Standalone>> Standalone::Start(FileSystem& file_system, Clock& clock,
                                                      ServerOptions options) {
  std::unique_ptr<Standalone> server(new Standalone(options.parent_znode));
  BASALT_TRY(server->BindPorts(clock, options));
  BASALT_TRY(server->ClaimRoot(file_system, options));
  BASALT_TRY(server->StartRoles(file_system, clock, std::move(options)));
  return server;
}

Status Standalone::BindPorts(Clock& clock, const ServerOptions& options) {
  const coordination::DiscoveryOptions discovery{options.discovery_address.bind_host,
                                                 options.discovery_address.port};
  BASALT_ASSIGN(discovery_, coordination::DiscoveryEndpoint::Bind(coordinator_, discovery),
                "hbase.zookeeper.property.clientPort");
  BASALT_ASSIGN(master_rpc_, rpc::Server::Bind(clock, options.RpcOptions(options.master_address, 1)),
                "hbase.master.port");
  BASALT_ASSIGN(
      region_server_rpc_,
      rpc::Server::Bind(clock, options.RpcOptions(options.region_server_address, options.event_loops)),
      "hbase.regionserver.port");
  return {};
}

Status Standalone::ClaimRoot(FileSystem& file_system, const ServerOptions& options) {
  BASALT_TRY(file_system.CreateFolder(options.root));
  if (!IsLocalRoot(options.root)) {
    const ServerName master = options.master_address.NameToDial(master_rpc_->port());
    const ServerName worker = options.region_server_address.NameToDial(region_server_rpc_->port());
    BASALT_TRY(ClaimRemoteRoot(file_system, options.root, {master.Address(), worker.Address()}));
  } else if (options.lock_root) {
    BASALT_ASSIGN(root_lock_, FolderLock::Acquire(options.root));
  }
  return master::VerifyRoot(file_system, storage::Layout(options.root));
}

Status Standalone::StartRoles(FileSystem& file_system, Clock& clock, ServerOptions options) {
  BASALT_ASSIGN(const uint64_t start_code,
                master::FreshStartCode(file_system, storage::Layout(options.root), clock.NowMillis()));
  master_name_ = options.master_address.NameToDial(master_rpc_->port(), start_code);
  options.master.name = master_name_;
  options.master.root = root_ = options.root;
  regionserver::RegionServerOptions& worker = options.region_server;
  worker.name = options.region_server_address.NameToDial(region_server_rpc_->port(), start_code);
  // Linux takes a wildcard that is dialled for this machine.
  local_routes_ = {
      {master_name_.Address(), {options.master_address.bind_host, master_rpc_->port()}},
      {worker.name.Address(), {options.region_server_address.bind_host, region_server_rpc_->port()}}};
  worker.engine.root = options.root;
  worker.engine.server = worker.name.ToString();
  worker.engine.on_fatal_error = options.master.on_fatal_error;
  worker.engine.is_stopping = options.master.is_stopping;

  BASALT_ASSIGN(region_server_,
                regionserver::RegionServer::Start(file_system, clock, *region_server_rpc_, worker));
  if (!IsLocalRoot(options.root)) WatchForFence(file_system, worker.engine);
  BASALT_TRY(coordinator_.PublishRegionServer(region_server_->name()));
  BASALT_ASSIGN(master_, master::Master::Start(file_system, clock, *master_rpc_, coordinator_,
                                               *region_server_, std::move(options.master)));
  for (rpc::Server* server : {region_server_rpc_.get(), master_rpc_.get()}) {
    coordination::ServeRegistry(*server, coordinator_);
    server->Start();
  }
  discovery_->Start();
  return {};
}

// HDFS has no lock that could keep another host out. Writes notice the fence by themselves, but reads do not.
void Standalone::WatchForFence(FileSystem& file_system, const storage::EngineOptions& engine) {
  constexpr master::Routine::Pause kPause = std::chrono::seconds(1);
  const auto look = [&file_system, engine, kPause]() -> Result<master::Routine::Pause> {
    const std::string log = storage::Layout(engine.root).LogFolder(engine.server);
    BASALT_ASSIGN(const bool is_ours, file_system.Exists(log));
    if (!is_ours)
      engine.on_fatal_error(Error(ErrorCode::kFenced, "another server has taken over {}", engine.root));
    return kPause;
  };
  fence_watch_.Start("fence-watch", kPause, kPause, look);
}

web::Roles Standalone::roles() {
  return {.name = master_name_,
          .root = root_,
          .coordinator = &coordinator_,
          .master_rpc = master_rpc_.get(),
          .master = master_.get(),
          .region_server_rpc = region_server_rpc_.get(),
          .region_server = region_server_.get()};
}

rpc::EventLoop& Standalone::region_server_loop() { return region_server_rpc_->loop(0); }

Status Standalone::Stop() {
  fence_watch_.Stop();
  const Status master_stopped = master_->Stop();
  // While its port is open, so that the writes under way get their answers.
  const Status regions_closed = master::CloseAllRegions(*region_server_);
  region_server_rpc_->Stop();
  return master_stopped.ok() ? regions_closed : master_stopped;
}

}  // namespace basalt::server
