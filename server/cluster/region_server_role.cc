#include <atomic>
#include <future>
#include <thread>
#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "coordination/registry_service.h"
#include "master/server_set.h"
#include "regionserver/region_server.h"
#include "regionserver/remote/host_service.h"
#include "rpc/channel.h"
#include "rpc/proto/master.pb.h"
#include "rpc/schema_conversion.h"
#include "server/cluster/commands.h"
#include "server/cluster/member.h"
#include "server/process.h"

namespace basalt::server {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPoll(50);
constexpr milliseconds kPatienceForAdmission(5000);

// Gives up with kUnreachable when that master is no longer the active one.
Status AskToBeEmptied(const Member& member, const ServerName& master, const ClusterOptions& options,
                      milliseconds timeout) {
  pb::ServerList request;
  rpc::ToMessage(member.name, *request.add_server_name());
  request.set_offload(true);
  std::promise<Status> answer;
  std::future<Status> answered = answer.get_future();
  const auto channel = rpc::Channel::Open(member.rpc->loop(0), {.host = master.host,
                                                                .port = master.port,
                                                                .service = std::string(rpc::kMasterService),
                                                                .tls = options.peer_tls});
  channel->Call("DecommissionRegionServers", request, {}, timeout,
                [answer = std::move(answer)](const Result<rpc::Reply>& reply) mutable {
                  answer.set_value(reply.status());
                });
  while (answered.wait_for(kPoll) != std::future_status::ready) {
    if (member.coordinator->Location().master != master || !member.coordinator->HoldsLease())
      return {ErrorCode::kUnreachable, "the master has changed"};
  }
  return answered.get();
}

// Has the master move this server's regions to the others, a few at a time.
Status Drain(const Member& member, const ClusterOptions& options) {
  const coordination::ZooKeeperCoordinator& coordinator = *member.coordinator;
  const Instant deadline = SystemClock().Steady() + options.drain_timeout;
  for (;; SystemClock().Sleep(kPoll)) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - SystemClock().Steady());
    if (left.count() <= 0) return {ErrorCode::kTimedOut, "basalt.drain.timeout has passed"};
    if (!coordinator.HoldsLease()) return {ErrorCode::kUnreachable, "ZooKeeper does not answer"};
    const coordination::ClusterLocation location = coordinator.Location();
    if (!location.master && coordinator.BackupMasters().empty())
      return {ErrorCode::kServerNotRunning, "there is no master"};
    if (!location.meta_server) continue;
    Status status = AskToBeEmptied(member, *location.master, options, left);
    if (status.code() != ErrorCode::kUnreachable && status.code() != ErrorCode::kServerNotRunning &&
        status.code() != ErrorCode::kNotServingRegion) {
      return status;
    }
  }
}

void ServeStop(rpc::Server& server) {
  server.HandleAtOnce<pb::EmptyMsg, pb::EmptyMsg>(rpc::kAdminService, "StopServer",
                                                  [](const pb::EmptyMsg&, pb::EmptyMsg&) {
                                                    RequestStop();
                                                    return Status();
                                                  });
}

}  // namespace

Status RunRegionServer(const Configuration& configuration, const std::string& data_folder) {
  BASALT_ASSIGN(const ClusterOptions options,
                ClusterOptions::ForRole(configuration, data_folder, coordination::Role::kRegionServer));
  BASALT_ASSIGN(const Member member, Member::Join(configuration, options, coordination::Role::kRegionServer));
  if (member.coordinator == nullptr) return {};
  const coordination::ZooKeeperCoordinator& coordinator = *member.coordinator;

  regionserver::RegionServerOptions own = options.server.region_server;
  own.name = member.name;
  own.info_port = member.monitor->region_server_port();
  own.holds_lease = [&coordinator] { return coordinator.HoldsLease(); };
  own.engine.root = options.server.root;
  own.engine.server = member.name.ToString();
  own.engine.on_fatal_error = ExitAtOnce;
  own.engine.is_stopping = StopIsRequested;
  BASALT_ASSIGN(const auto server, regionserver::RegionServer::Start(*member.file_system, SystemClock(),
                                                                     *member.rpc, std::move(own)));
  std::atomic<bool> is_admitted = false;
  regionserver::HostService orders(*member.rpc, *server, SystemClock(), [&] {
    is_admitted = true;
    WakeMainThread();
  });
  coordination::ServeRegistry(*member.rpc, coordinator);
  ServeStop(*member.rpc);
  member.rpc->Start();
  web::Roles roles = member.Roles(options.server.root);
  roles.region_server_rpc = member.rpc.get();
  roles.region_server = server.get();
  roles.is_admitted = &is_admitted;
  const web::Monitor::Showing showing = member.monitor->Show(std::move(roles));

  Await([&] { return is_admitted || coordinator.Dismissal() || !coordinator.Location().master; },
        kPatienceForAdmission);
  if (!coordinator.Dismissal()) {
    AnnounceReady(configuration,
                  fmt::format("{} is a region server{}{}; its data is in {}", member.name.ToString(),
                              is_admitted ? "" : " that waits for a master", member.monitor->Announcement(),
                              options.server.root));
  }
  Await([&] { return coordinator.Dismissal().has_value(); });

  const std::optional<Status> dismissal = coordinator.Dismissal();
  if (!dismissal && is_admitted) {
    if (const Status drained = Drain(member, options); !drained.ok())
      LogInfo("closing the regions that are left here: {}", drained.message());
  }
  if (dismissal && !dismissal->ok()) {
    // It may have been silent because it is stuck, and its regions must not wait for ever.
    std::thread([complaint = *dismissal, patience = coordinator.session_timeout()] {
      SystemClock().Sleep(patience);
      ExitAtOnce(complaint);
    }).detach();
  }
  orders.Close();
  // While the port is open, so that the writes under way get their answers.
  const Status closed = master::CloseAllRegions(*server);
  member.rpc->Stop();
  BASALT_TRY(dismissal.value_or(Status()));
  return closed.While("stopping");
}

}  // namespace basalt::server
