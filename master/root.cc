#include "master/root.h"

#include <algorithm>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <climits>
#include <set>
#include <utility>

#include "basalt/bytes.h"
#include "common/crash_point.h"
#include "common/errors.h"
#include "common/hash.h"
#include "common/log.h"
#include "master/catalog/system_table.h"
#include "storage/verify.h"

namespace basalt::master {
namespace {

constexpr std::string_view kIdentityHeading = "Basalt root, format 1\ncluster ";
constexpr size_t kClusterIdLength = 36;

std::string IdentityDraftPath(const storage::Layout& layout) { return IdentityPath(layout) + ".draft"; }

std::string IdentityText(std::string_view cluster_id) {
  const std::string text = fmt::format("{}{}\n", kIdentityHeading, cluster_id);
  return fmt::format("{}checksum {:08x}\n", text, Crc32c(text));
}

std::optional<std::string> ClusterIdIn(const std::string& text) {
  std::string cluster_id = text.substr(std::min(text.size(), kIdentityHeading.size()), kClusterIdLength);
  if (text != IdentityText(cluster_id)) return std::nullopt;
  return cluster_id;
}

std::string RandomUuid() { return boost::uuids::to_string(boost::uuids::random_generator()()); }

Result<ServerName> ServerOfLog(const std::string& name) {
  return ServerName::Parse(storage::Layout::ServerOfLogFolder(name));
}

// The path of something that neither an export nor a first start, cut short, would have left in the root.
Result<std::optional<std::string>> FindStranger(FileSystem& file_system, const storage::Layout& layout) {
  BASALT_ASSIGN(const auto names, NamesIn(file_system, layout.root()));
  for (const std::string& name : names) {
    std::string path = fmt::format("{}/{}", layout.root(), name);
    const bool is_ours = path == layout.LogsFolder() || path == layout.RegionsFolder() ||
                         path == ExportsFolder(layout) || path == IdentityDraftPath(layout);
    if (!is_ours && name != "lost+found" && !name.starts_with('.')) return path;
  }
  BASALT_ASSIGN(const auto logs, NamesIn(file_system, layout.LogsFolder()));
  for (const std::string& log : logs) {
    if (!ServerOfLog(log).ok()) return fmt::format("{}/{}", layout.LogsFolder(), log);
  }
  BASALT_ASSIGN(const auto regions, NamesIn(file_system, layout.RegionsFolder()));
  for (const std::string& region : regions) {
    if (region != RegionInfo::Meta().EncodedName() && region != NamespaceRegion().EncodedName()) {
      return layout.RegionFolder(region);
    }
  }
  return std::nullopt;
}

Status VerifyFiles(FileSystem& file_system, const storage::Layout& layout) {
  BASALT_ASSIGN(const auto cluster_id, ReadClusterId(file_system, layout));
  BASALT_ASSIGN(std::vector<std::string> regions, NamesIn(file_system, layout.RegionsFolder()));
  std::erase_if(regions, [](const std::string& name) { return name.starts_with('.'); });
  std::map<std::string, Status> verdicts = storage::VerifyEachRegion(file_system, layout, regions);
  for (const RegionInfo& region : {RegionInfo::Meta(), NamespaceRegion()}) {
    const auto verdict = verdicts.extract(region.EncodedName());
    if (verdict) BASALT_TRY(verdict.mapped());
    if (cluster_id && !verdict) {
      return Error(ErrorCode::kCorruption, "{} has lost the manifest of {}",
                   layout.RegionFolder(region.EncodedName()), region.table.ToString());
    }
  }
  if (!verdicts.empty() &&
      std::ranges::none_of(verdicts, [](const auto& entry) { return entry.second.ok(); }))
    return verdicts.begin()->second;
  std::set<std::string> problems;
  for (const auto& [region, verdict] : verdicts) {
    if (!verdict.ok() && problems.insert(verdict.message()).second)
      LogError("{}; other regions are served", verdict.message());
  }
  return {};
}

}  // namespace

std::string IdentityPath(const storage::Layout& layout) { return layout.root() + "/BASALT"; }

void MendIdentity(std::string& text) {
  if (text.size() != IdentityText(std::string(kClusterIdLength, '0')).size()) return;
  for (char& byte : text) {
    // The last of these steps brings the byte back to what it was.
    for (int step = 0; step <= UCHAR_MAX; ++step, byte = static_cast<char>(byte + 1)) {
      if (ClusterIdIn(text)) return;
    }
  }
}

std::string ExportsFolder(const storage::Layout& layout) { return layout.root() + "/exports"; }

std::string UniqueFolderName() { return Md5Hex(RandomUuid()); }

Status RemoveIfPresent(FileSystem& file_system, const std::string& path) {
  const Status removed = file_system.Remove(path);
  return removed.code() == ErrorCode::kNotFound ? Status() : removed;
}

Result<std::vector<std::string>> NamesIn(FileSystem& file_system, const std::string& folder) {
  Result<std::vector<FolderEntry>> entries = file_system.List(folder);
  std::vector<std::string> names;
  if (entries.status().code() == ErrorCode::kNotFound) return names;
  BASALT_TRY(entries.status());
  for (FolderEntry& entry : *entries) names.push_back(std::move(entry.name));
  return names;
}

Result<std::optional<std::string>> ReadClusterId(FileSystem& file_system, const storage::Layout& layout) {
  const Result<std::string> text = ReadWholeFile(file_system, IdentityPath(layout));
  if (text.status().code() == ErrorCode::kNotFound) {
    BASALT_ASSIGN(const auto stranger, FindStranger(file_system, layout));
    if (!stranger) return std::nullopt;
    // A master may have set the root up in the meantime.
    BASALT_ASSIGN(const bool is_set_up, file_system.Exists(IdentityPath(layout)));
    if (is_set_up) return ReadClusterId(file_system, layout);
    return Error(ErrorCode::kAlreadyExists,
                 "{} is neither empty nor a Basalt data folder: it holds {} but no file named BASALT",
                 layout.root(), ToPrintable(*stranger));
  }
  BASALT_TRY(text.status());
  std::optional<std::string> cluster_id = ClusterIdIn(*text);
  if (!cluster_id) {
    return Error(ErrorCode::kCorruption, "{} is damaged, or from a later version of Basalt",
                 IdentityPath(layout));
  }
  return cluster_id;
}

Result<bool> HoldsCluster(FileSystem& file_system, const storage::Layout& layout) {
  const Result<std::optional<std::string>> cluster_id = ReadClusterId(file_system, layout);
  if (cluster_id.status().code() == ErrorCode::kAlreadyExists) return false;
  BASALT_TRY(cluster_id.status());
  return cluster_id->has_value();
}

Result<std::string> CreateClusterId(FileSystem& file_system, const storage::Layout& layout) {
  // HBase's Import job insists on a UUID.
  std::string cluster_id = RandomUuid();
  const std::string draft = IdentityDraftPath(layout);
  BASALT_TRY(RemoveIfPresent(file_system, draft));
  BASALT_TRY(WriteWholeFile(file_system, draft, IdentityText(cluster_id)));
  CrashPoint("root.drafted");
  BASALT_TRY(file_system.Rename(draft, IdentityPath(layout)));
  BASALT_TRY(file_system.SyncFolder(layout.root()));
  return cluster_id;
}

Status VerifyRoot(FileSystem& file_system, const storage::Layout& layout) {
  Status verified = VerifyFiles(file_system, layout);
  if (verified.code() != ErrorCode::kCorruption) return verified;
  return Error(ErrorCode::kCorruption, "{}; try `basalt repair`", verified.message());
}

Result<uint64_t> FreshStartCode(FileSystem& file_system, const storage::Layout& layout, uint64_t now) {
  BASALT_ASSIGN(const auto logs, NamesIn(file_system, layout.LogsFolder()));
  for (const std::string& log : logs) {
    if (const Result<ServerName> server = ServerOfLog(log); server.ok())
      now = std::max(now, server->start_code + 1);
  }
  return now;
}

Result<std::vector<ServerName>> ServersWithOpenLogs(FileSystem& file_system, const storage::Layout& layout) {
  BASALT_ASSIGN(const auto logs, NamesIn(file_system, layout.LogsFolder()));
  std::vector<ServerName> servers;
  for (const std::string& log : logs) {
    if (Result<ServerName> server = ServerOfLog(log); server.ok() && server->ToString() == log)
      servers.push_back(*std::move(server));
  }
  return servers;
}

Status FenceServers(FileSystem& file_system, const storage::Layout& layout,
                    const std::vector<ServerName>& servers, const std::set<ServerName>& living) {
  for (const ServerName& server : servers) {
    if (!living.contains(server)) BASALT_TRY(storage::FenceServer(file_system, layout, server.ToString()));
  }
  // An earlier master may have renamed a folder, and died before this step.
  return file_system.SyncFolder(layout.LogsFolder());
}

}  // namespace basalt::master
