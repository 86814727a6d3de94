#include "server/cluster/member.h"

#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "common/setting.h"
#include "master/root.h"
#include "rpc/tls/context.h"
#include "server/process.h"
#include "server/protection.h"
#include "server/root_folder.h"
#include "server/start_checks.h"

namespace basalt::server {
namespace {

using coordination::Role;
using coordination::ZooKeeperCoordinator;
using std::chrono::milliseconds;

constexpr milliseconds kPauseBetweenAttempts(200);

constexpr std::string_view kTopic = "Cluster";
const DurationSetting kSessionTimeout(
    kTopic, "zookeeper.session.timeout", std::chrono::seconds(30),
    "How long a dead process goes unnoticed. ZooKeeper keeps it between 2 and 20 of "
    "its ticks unless told otherwise; do not lower its `minSessionTimeout`");
const DurationSetting kDrainTimeout(
    kTopic, "basalt.drain.timeout", std::chrono::minutes(5),
    "How long a region server that is to stop waits for its regions to be moved");
const DurationSetting kBalancerPeriod(kTopic, "hbase.balancer.period",
                                      master::MasterOptions().balancer_period,
                                      "Between runs of the balancer");
const DurationSetting kMaxClockSkew(
    kTopic, "hbase.master.maxclockskew", master::MasterOptions().max_clock_skew,
    "A new region server whose clock is further from the master's is refused, and "
    "exits with that message");
const NumberSetting kServersToWaitFor(kTopic, "hbase.master.wait.on.regionservers.mintostart", 1, {-1},
                                      "A new master assigns no region until this many servers have come");
const TextSetting kZooKeeperSecret(
    "Security", "basalt.zookeeper.secret", "",
    "Shared by a cluster's servers. With it, anyone may read their znodes and only "
    "they may write them");

Result<std::unique_ptr<ZooKeeperCoordinator>> JoinPatiently(const coordination::MemberOptions& options) {
  for (bool has_warned = false; !StopIsRequested();) {
    auto coordinator = ZooKeeperCoordinator::Join(options);
    if (coordinator.status().code() != ErrorCode::kUnreachable) return coordinator;
    if (!std::exchange(has_warned, true))
      LogWarning("{}; waiting for it. If it is running, check hbase.zookeeper.quorum",
                 coordinator.status().message());
    Await([] { return false; }, kPauseBetweenAttempts);
  }
  return nullptr;
}

}  // namespace

Result<ClusterOptions> ClusterOptions::From(const Configuration& configuration,
                                            const std::string& data_folder) {
  ClusterOptions options{};
  BASALT_ASSIGN(options.server, ServerOptions::From(configuration, data_folder, Deployment::kCluster));
  BASALT_ASSIGN(options.quorum, coordination::Quorum::From(configuration));
  options.zookeeper_secret = kZooKeeperSecret.From(configuration);
  // Anyone could guess the secret that an unset variable leaves.
  if (options.zookeeper_secret.find("${") != std::string::npos)
    return Error(ErrorCode::kInvalidArgument, "{} refers to a variable that is not set",
                 kZooKeeperSecret.key());
  BASALT_ASSIGN(options.session_timeout, kSessionTimeout.From(configuration));
  BASALT_ASSIGN(options.drain_timeout, kDrainTimeout.From(configuration));
  master::MasterOptions& master = options.server.master;
  BASALT_ASSIGN(master.balancer_period, kBalancerPeriod.From(configuration));
  BASALT_ASSIGN(master.max_clock_skew, kMaxClockSkew.From(configuration));
  BASALT_ASSIGN(const int64_t servers, kServersToWaitFor.From(configuration));
  master.servers_to_wait_for = std::max<int64_t>(servers, 1);
  return options;
}

Result<ClusterOptions> ClusterOptions::ForRole(const Configuration& configuration,
                                               const std::string& data_folder, Role role) {
  BASALT_ASSIGN(ClusterOptions options, From(configuration, data_folder));
  ServerOptions& server = options.server;
  BASALT_TRY(ProtectPorts(
      configuration, server,
      {role == Role::kMaster ? NamedAddress{"the master", server.master_address}
                             : NamedAddress{"the region server", server.region_server_address}}));
  if (role == Role::kRegionServer)
    BASALT_TRY(CheckBudgetFits(server.region_server.engine.memory_budget_bytes));
  BASALT_ASSIGN(const auto peer_tls, rpc::ReadRpcPeerTls(configuration));
  BASALT_ASSIGN(options.peer_tls, rpc::TlsContext::ForClient(peer_tls));
  if (server.tls != nullptr && options.zookeeper_secret.empty())
    LogWarning("whoever reaches ZooKeeper can stop this cluster; set {} to prevent it",
               kZooKeeperSecret.key());
  return options;
}

Result<Member> Member::Join(const Configuration& configuration, const ClusterOptions& options, Role role) {
  BecomeServer();
  const ServerOptions& server = options.server;
  const bool is_master = role == Role::kMaster;
  const Address& address = is_master ? server.master_address : server.region_server_address;
  Member member;
  BASALT_ASSIGN(
      member.rpc,
      rpc::Server::Bind(SystemClock(), server.RpcOptions(address, is_master ? 1 : server.event_loops)),
      is_master ? "hbase.master.port" : "hbase.regionserver.port");

  BASALT_ASSIGN(web::Options pages,
                web::Options::From(configuration, server,
                                   is_master ? web::Process::kMaster : web::Process::kRegionServer));
  BASALT_ASSIGN(member.monitor, web::Monitor::Start(std::move(pages), StopIsRequested));

  BASALT_ASSIGN(member.file_system, FileSystemOf(configuration, server.root, RootUser::kServer));
  FileSystem& file_system = *member.file_system;
  const storage::Layout layout(server.root);
  BASALT_TRY(CheckIsOutsideOtherRoots(file_system, server.root));
  BASALT_TRY(file_system.CreateFolder(server.root));
  if (IsLocalRoot(server.root)) {
    BASALT_TRY(CheckFencingWorksIn(server.root));
    BASALT_ASSIGN(member.root_lock, FolderLock::Acquire(server.root, FolderLock::Kind::kShared));
  }
  BASALT_TRY(master::ReadClusterId(file_system, layout).status());
  BASALT_ASSIGN(const uint64_t start_code,
                master::FreshStartCode(file_system, layout, SystemClock().NowMillis()));
  member.name = address.NameToDial(member.rpc->port(), start_code);

  BASALT_ASSIGN(member.coordinator, JoinPatiently({.quorum = options.quorum,
                                                   .secret = options.zookeeper_secret,
                                                   .session_timeout = options.session_timeout,
                                                   .role = role,
                                                   .name = member.name,
                                                   .info_port = member.monitor->master_port(),
                                                   .on_change = WakeMainThread,
                                                   .on_lost = ExitAtOnce}));
  if (member.coordinator != nullptr && member.coordinator->session_timeout() != options.session_timeout) {
    LogWarning("ZooKeeper grants a session of {} ms, not the {} ms of zookeeper.session.timeout",
               member.coordinator->session_timeout().count(), options.session_timeout.count());
  }
  return member;
}

}  // namespace basalt::server
