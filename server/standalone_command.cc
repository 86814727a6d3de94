#include "server/standalone_command.h"

#include "client/on_loop.h"
#include "common/errors.h"
#include "gateway/gateway.h"
#include "server/process.h"
#include "server/protection.h"
#include "server/root_folder.h"
#include "server/standalone.h"
#include "server/start_checks.h"
#include "server/thrift_command.h"
#include "server/web/monitor.h"

namespace basalt::server {

Status RunStandalone(const Configuration& configuration, const std::string& data_folder, bool with_thrift) {
  BASALT_ASSIGN(ServerOptions options, ServerOptions::From(configuration, data_folder));
  // The discovery port gives what ZooKeeper would give anyone, so it is as safe as the ports that it names.
  BASALT_TRY(ProtectPorts(configuration, options,
                          {{"the master", options.master_address},
                           {"the region server", options.region_server_address},
                           {"the discovery port", options.discovery_address}}));
  BASALT_TRY(CheckBudgetFits(options.region_server.engine.memory_budget_bytes));
  options.master.on_fatal_error = ExitAtOnce;
  options.master.is_stopping = StopIsRequested;
  options.master.on_stop_request = RequestStop;
  BASALT_ASSIGN(web::Options pages, web::Options::From(configuration, options, web::Process::kStandalone));
  BecomeServer();
  BASALT_ASSIGN(const auto monitor, web::Monitor::Start(std::move(pages), StopIsRequested));
  options.master.info_port = monitor->master_port();
  options.region_server.info_port = monitor->region_server_port();

  // Its port is claimed first, so that a failure leaves the folder as it was.
  std::unique_ptr<gateway::Gateway> thrift;
  ClientOptions own_cluster;
  if (with_thrift) {
    BASALT_ASSIGN(own_cluster, ReadGatewaysCluster(configuration));
    BASALT_ASSIGN(const auto thrift_options, gateway::Options::From(configuration));
    BASALT_ASSIGN(thrift, gateway::Gateway::Bind(thrift_options));
  }

  BASALT_ASSIGN(const auto file_system, FileSystemOf(configuration, options.root, RootUser::kServer));
  BASALT_TRY(CheckIsOutsideOtherRoots(*file_system, options.root));
  BASALT_ASSIGN(const auto server, Standalone::Start(*file_system, SystemClock(), options));
  const web::Monitor::Showing showing = monitor->Show(server->roles());
  if (thrift) {
    own_cluster.bootstrap_servers = server->master_name().Address();
    // Behind a port mapping, the advertised addresses may not lead here from here. TLS needs their names.
    if (!own_cluster.tls) own_cluster.routes = server->local_routes();
    thrift->Serve(client::OnLoop::ClientOn(server->region_server_loop(), own_cluster));
  }
  ServerName discovery = options.discovery_address.NameToDial(server->discovery_port());
  discovery.host = server->master_name().host;
  AnnounceReady(configuration,
                fmt::format("clients find it through {} (ZooKeeper) or {} (RPC){}{}; its data is in {}",
                            discovery.Address(), server->master_name().Address(),
                            thrift ? ", or connect to " + thrift->Describe() : "", monitor->Announcement(),
                            options.root));
  Await([] { return false; });
  if (thrift) thrift->Drain();
  const Status stopped = server->Stop();
  thrift.reset();  // Before the loop that it runs on.
  return stopped.While("stopping");
}

}  // namespace basalt::server
