#include "server/audit_commands.h"

#include <cstdio>
#include <optional>

#include "basalt/client.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "filesystem/folder_lock.h"
#include "master/audit.h"
#include "master/repair.h"
#include "master/root.h"
#include "server/root_folder.h"
#include "server/server_options.h"

namespace basalt::server {
namespace {

constexpr std::chrono::seconds kPatience(5);

Result<master::OpenRegions> AskServers(const Client& client, FileSystem& file_system,
                                       const storage::Layout& layout) {
  BASALT_ASSIGN(const auto cluster_id, master::ReadClusterId(file_system, layout));
  BASALT_ASSIGN(const ClusterStatus status, client.admin().WithTimeout(kPatience).GetClusterStatus(),
                "the folder is in use, but its master cannot be asked which regions are served");
  if (status.cluster_id != cluster_id) {
    return Error(
        ErrorCode::kInvalidArgument,
        "the folder is in use, but hbase.zookeeper.quorum leads to another cluster, whose master is {}",
        status.master.Address());
  }
  master::OpenRegions open;
  for (const ServerMetrics& server : status.live_servers) {
    for (const RegionMetrics& region : server.regions) open.emplace(EncodedNameOf(region.name), server.name);
  }
  return open;
}

Result<bool> IsServed(FileSystem& file_system, const std::string& root) {
  if (!IsLocalRoot(root)) {
    BASALT_ASSIGN(const auto living, FindLivingServer(file_system, root));
    return living.has_value();
  }
  // It is let go at once, so that a long check keeps no server from starting.
  const Status locked = FolderLock::Acquire(root).status();
  if (locked.code() == ErrorCode::kAlreadyExists) return true;
  BASALT_TRY(locked);
  return false;
}

Status Print(const master::AuditReport& report, const std::string& root, bool is_served) {
  for (const std::string& problem : report.problems) fmt::print("{}\n", problem);
  const std::string summary =
      fmt::format("{} in {}, {}{} and {} under {}, which is {}", Counted(report.problems.size(), "problem"),
                  Counted(report.tables, "table"), Counted(report.regions, "region"),
                  report.snapshots == 0 ? "" : ", " + Counted(report.snapshots, "snapshot"),
                  Counted(report.store_files, "store file"), root, is_served ? "being served" : "not in use");
  std::fflush(stdout);
  if (!report.problems.empty()) return {ErrorCode::kCorruption, summary};
  fmt::print("{}\n", summary);
  return {};
}

// HDFS has no lock.
Result<std::optional<FolderLock>> Claim(FileSystem& file_system, const std::string& root) {
  if (IsLocalRoot(root)) {
    BASALT_ASSIGN(FolderLock lock, FolderLock::Acquire(root));
    return std::optional(std::move(lock));
  }
  BASALT_TRY(ClaimRemoteRoot(file_system, root, {}));
  return std::optional<FolderLock>();
}

}  // namespace

Status RunCheck(const Configuration& configuration, const std::string& data_folder) {
  BASALT_ASSIGN(const ServerOptions options, ServerOptions::From(configuration, data_folder));
  BASALT_ASSIGN(ClientOptions client_options, ClientOptions::From(configuration));
  const Client client(std::move(client_options));
  const storage::Layout layout(options.root);

  BASALT_ASSIGN(const auto file_system, FileSystemOf(configuration, options.root, RootUser::kCommand));
  BASALT_ASSIGN(const bool is_served, IsServed(*file_system, options.root));
  std::function<Result<master::OpenRegions>()> ask_servers;
  if (is_served) ask_servers = [&] { return AskServers(client, *file_system, layout); };

  BASALT_ASSIGN(const master::AuditReport report, master::Audit(*file_system, layout, ask_servers));
  return Print(report, options.root, is_served);
}

Status RunRepair(const Configuration& configuration, const std::string& data_folder, bool accept_loss) {
  BASALT_ASSIGN(const std::string root, ResolveRoot(configuration, data_folder));
  BASALT_ASSIGN(const auto file_system, FileSystemOf(configuration, root, RootUser::kCommand));
  const storage::Layout layout(root);
  BASALT_ASSIGN(const std::optional<FolderLock> lock, Claim(*file_system, root),
                "a repair needs the folder to itself");

  const auto print = [](const std::string& line) { fmt::print("{}\n", line); };
  BASALT_TRY(master::MendRoot(*file_system, layout, print));
  BASALT_ASSIGN(master::AuditReport report, master::Audit(*file_system, layout, nullptr));
  if (accept_loss && !report.problems.empty()) {
    BASALT_TRY(master::SalvageTables(*file_system, SystemClock(), layout, print));
    BASALT_ASSIGN(report, master::Audit(*file_system, layout, nullptr));
  }
  Status verdict = Print(report, root, /*is_served=*/false);
  if (verdict.ok() || accept_loss) return verdict;
  return Error(verdict.code(),
               "{}; put back copies of those files, or give up what cannot be read with --accept-loss",
               verdict.message());
}

}  // namespace basalt::server
