#include "server/root_folder.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "common/errors.h"
#include "common/setting.h"
#include "filesystem/hdfs/hdfs_file_system.h"
#include "filesystem/posix_file_system.h"
#include "master/root.h"
#include "rpc/port_probe.h"
#include "server/machine.h"
#include "server/process.h"

namespace basalt::server {
namespace {

constexpr std::chrono::seconds kBriefly(5);
constexpr std::chrono::seconds kPatienceForServer(2);

const TextSetting kRoot(
    "Storage", "hbase.rootdir", "",
    "The data folder, as a path, a `file://` URL or an [`hdfs://` URL](hdfs.md#configuration), "
    "if there is no `--data`");

}  // namespace

Result<std::string> ResolveRoot(const Configuration& configuration, const std::string& data_folder) {
  std::string root = data_folder;
  if (root.empty()) {
    root = kRoot.From(configuration);
    // As in HBase, a path with no scheme is on the default file system.
    const std::string home = hdfs::DefaultFileSystem(configuration);
    if (root.starts_with('/') && !home.empty() && !home.starts_with("file:")) {
      if (hdfs::IsHdfsUri(home)) return hdfs::FullUri(configuration, root);
      return Error(ErrorCode::kUnsupported,
                   "hbase.rootdir={} is on fs.defaultFS={}, which is neither file: nor hdfs://", root, home);
    }
  }
  if (root.starts_with("file:")) root.erase(0, root.starts_with("file://") ? 7 : 5);
  if (root.empty())
    return Status(ErrorCode::kInvalidArgument, "name a data folder with --data or hbase.rootdir");
  if (hdfs::IsHdfsUri(root)) return hdfs::FullUri(configuration, root);
  if (absl::StrContains(root, "://") || root.starts_with("hdfs:"))
    return Error(ErrorCode::kUnsupported,
                 "Basalt keeps its data in a local folder or under hdfs://, not in {}", root);
  return AbsolutePath(root);
}

bool IsLocalRoot(const std::string& root) { return !hdfs::IsHdfsUri(root); }

Result<std::shared_ptr<FileSystem>> FileSystemOf(const Configuration& configuration, const std::string& root,
                                                 RootUser user) {
  if (IsLocalRoot(root)) return std::shared_ptr<FileSystem>(&PosixFileSystem(), [](FileSystem*) {});
  // A site's umask is meant for its users' files, and is usually 022.
  Configuration for_data = configuration;
  for_data.Set("fs.permissions.umask-mode", "077");
  BASALT_ASSIGN(auto file_system, hdfs::Connect(for_data, root, [user](std::chrono::milliseconds waited) {
                  return waited < kBriefly || (user == RootUser::kServer && !StopIsRequested());
                }));
  return std::shared_ptr<FileSystem>(std::move(file_system));
}

Result<std::optional<ServerName>> FindLivingServer(FileSystem& file_system, const std::string& root,
                                                   const std::vector<std::string>& own_addresses) {
  BASALT_ASSIGN(const auto servers, master::ServersWithOpenLogs(file_system, storage::Layout(root)));
  for (const ServerName& server : servers) {
    if (std::ranges::count(own_addresses, server.Address()) == 0 &&
        rpc::PortIsOpen(server.host, server.port, kPatienceForServer)) {
      return std::optional(server);
    }
  }
  return std::optional<ServerName>();
}

Status ClaimRemoteRoot(FileSystem& file_system, const std::string& root,
                       const std::vector<std::string>& own_addresses) {
  const storage::Layout layout(root);
  // Someone else's files are left alone.
  BASALT_TRY(master::ReadClusterId(file_system, layout).status());
  BASALT_ASSIGN(const auto living, FindLivingServer(file_system, root, own_addresses));
  if (living)
    return Error(ErrorCode::kAlreadyExists, "the folder {} is in use by the server at {}", root,
                 living->Address());
  BASALT_ASSIGN(const auto logs, master::NamesIn(file_system, layout.LogsFolder()));
  for (const std::string& log : logs) BASALT_TRY(RevokeLeases(file_system, layout.LogFolder(log)));
  return {};
}

}  // namespace basalt::server
