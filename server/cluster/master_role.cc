#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "coordination/registry_service.h"
#include "master/master.h"
#include "master/root.h"
#include "master/service/backup_service.h"
#include "server/cluster/commands.h"
#include "server/cluster/member.h"
#include "server/process.h"

namespace basalt::server {
namespace {

// A backup with a root of its own would, once elected, start an empty cluster and refuse every region server.
Status CheckSharesRoot(FileSystem& file_system, const coordination::ClusterLocation& location,
                       const std::string& root) {
  BASALT_ASSIGN(const auto cluster_id, master::ReadClusterId(file_system, storage::Layout(root)));
  if (cluster_id == location.cluster_id) return {};
  return Error(ErrorCode::kInvalidArgument,
               "the active master, {}, serves cluster {}, whose data is not in {}",
               location.meta_server->Address(), location.cluster_id, root);
}

// Returns whether it has been elected, rather than asked to stop.
Result<bool> StandBy(Member& member, const std::string& root,
                     absl::FunctionRef<void(const ServerName&)> announce) {
  const coordination::ZooKeeperCoordinator& coordinator = *member.coordinator;
  master::ServeAsBackup(*member.rpc);
  coordination::ServeRegistry(*member.rpc, coordinator);
  member.rpc->Start();
  web::Roles roles = member.Roles(root);
  roles.master_rpc = member.rpc.get();
  const web::Monitor::Showing showing = member.monitor->Show(std::move(roles));
  for (std::optional<ServerName> followed;;) {
    coordination::ClusterLocation location;
    const bool has_news = Await([&] {
      location = coordinator.Location();
      return location.master == member.name || coordinator.Dismissal() ||
             (location.meta_server && location.meta_server != followed);
    });
    if (!has_news || coordinator.Dismissal()) return false;
    if (location.master == member.name) return true;
    BASALT_TRY(CheckSharesRoot(*member.file_system, location, root));
    followed = location.meta_server;
    announce(*followed);
  }
}

}  // namespace

Status RunMaster(const Configuration& configuration, const std::string& data_folder) {
  BASALT_ASSIGN(ClusterOptions options,
                ClusterOptions::ForRole(configuration, data_folder, coordination::Role::kMaster));
  BASALT_ASSIGN(Member member, Member::Join(configuration, options, coordination::Role::kMaster));
  if (member.coordinator == nullptr) return {};
  ServerOptions& server = options.server;
  bool has_announced = false;
  const auto announce = [&](std::string_view state) {
    const std::string line = fmt::format("{} is {}{}; its data is in {}", member.name.ToString(), state,
                                         member.monitor->Announcement(), server.root);
    std::exchange(has_announced, true) ? LogInfo("{}", line) : AnnounceReady(configuration, line);
  };

  if (member.coordinator->Location().master != member.name) {
    BASALT_ASSIGN(const bool is_elected, StandBy(member, server.root, [&](const ServerName& active) {
                    announce("a backup for the master at " + active.Address());
                  }));
    if (!is_elected) return {};
    // A server that has started takes no more methods.
    server.master_address.port = member.rpc->port();
    member.rpc.reset();
    BASALT_ASSIGN(member.rpc, rpc::Server::Bind(SystemClock(), server.RpcOptions(server.master_address, 1)),
                  "hbase.master.port");
  }

  master::MasterOptions& own = server.master;
  own.name = member.name;
  own.info_port = member.monitor->master_port();
  own.root = server.root;
  // Long enough for the session of a server that is simply dead to end first.
  own.max_silence = member.coordinator->session_timeout() * 2;
  own.on_fatal_error = ExitAtOnce;
  own.is_stopping = StopIsRequested;
  own.on_stop_request = RequestStop;
  rpc::EventLoop links("links");
  BASALT_ASSIGN(const auto master,
                master::Master::TakeOver(*member.file_system, SystemClock(), *member.rpc, *member.coordinator,
                                         master::ConnectOn(links, options.peer_tls), own));
  coordination::ServeRegistry(*member.rpc, *member.coordinator);
  member.rpc->Start();
  web::Roles roles = member.Roles(server.root);
  roles.master_rpc = member.rpc.get();
  roles.master = master.get();
  const web::Monitor::Showing showing = member.monitor->Show(std::move(roles));
  announce("the active master");
  Await([&] { return member.coordinator->Dismissal().has_value(); });
  return master->Stop().While("stopping");
}

}  // namespace basalt::server
