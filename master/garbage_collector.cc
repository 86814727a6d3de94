#include "master/garbage_collector.h"

#include <algorithm>
#include <utility>

#include "common/crash_point.h"
#include "common/errors.h"
#include "master/root.h"
#include "master/snapshots/export_folder.h"
#include "storage/manifest/manifest.h"

namespace basalt::master {
namespace {

using storage::FileId;
using storage::Layout;

Status UnlessMissing(Status status) { return status.code() == ErrorCode::kNotFound ? Status() : status; }

// Returns whether the count has fallen to zero.
template <typename Key>
bool ChangeCount(std::map<Key, int>& counts, const Key& key, int change) {
  return (counts[key] += change) == 0 && counts.erase(key) != 0;
}

bool IsEncodedName(const std::string& name) {
  return name.size() == 32 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

GarbageCollector::GarbageCollector(FileSystem& file_system, Layout layout, Catalog& catalog,
                                   std::function<bool()> is_master)
    : file_system_(file_system),
      layout_(std::move(layout)),
      catalog_(catalog),
      is_master_(std::move(is_master)) {}

void GarbageCollector::NoteManifest(const std::string& region, uint64_t number) {
  MutexLock lock(mutex_);
  const auto claim = claims_.find(region);
  if (claim != claims_.end() && claim->second.manifest_number < number) regions_to_review_.insert(region);
}

Result<size_t> GarbageCollector::Collect() {
  MutexLock lock(mutex_);
  BASALT_TRY(Look());
  // To a master that has been replaced, its successor's regions and logs would look like garbage. But what
  // was garbage while it was still the master stays so, however long it is paused from here on.
  if (!is_master_()) return Status(ErrorCode::kServerNotRunning, "the master has lost touch with ZooKeeper");

  // A start checks all that any manifest names, so the manifests of the dead must be the first to go.
  const size_t dead_count = dead_regions_.size();
  for (auto region = dead_regions_.begin(); region != dead_regions_.end(); dead_regions_.erase(region++)) {
    BASALT_TRY(RemoveManifests(*region));
  }
  for (auto folder = folders_to_sweep_.begin(); folder != folders_to_sweep_.end();
       folders_to_sweep_.erase(folder++)) {
    BASALT_TRY(Sweep(*folder));
  }
  BASALT_TRY(SweepLogs());
  return dead_count;
}

Status GarbageCollector::WhilePaused(std::span<const std::string> new_folders,
                                     absl::FunctionRef<Status()> work) {
  MutexLock lock(look_mutex_);
  new_folders_.insert(new_folders_.end(), new_folders.begin(), new_folders.end());
  return work();
}

Status GarbageCollector::Look() {
  MutexLock lock(look_mutex_);
  for (std::string& folder : std::exchange(new_folders_, {})) regions_to_review_.insert(std::move(folder));
  if (!has_listed_regions_) BASALT_TRY(ListRegions());
  has_listed_regions_ = true;
  if (logs_have_changed_.exchange(false)) {
    const Status listed = ListLogs();
    if (!listed.ok()) NoteFencing();
    BASALT_TRY(listed);
  }
  return ReviewChanges();
}

// A region is in the catalog before it has a folder, and a snapshot before the next look. So what is listed
// here and unknown there later is dead, except the files of an export that is still being adopted.
Status GarbageCollector::ListRegions() {
  BASALT_ASSIGN(const auto regions, NamesIn(file_system_, layout_.RegionsFolder()));
  BASALT_ASSIGN(const Exports exports, ListExports(file_system_, layout_));
  for (const std::string& region : regions) {
    if (IsEncodedName(region) && std::ranges::count(exports.adoptions, region) == 0)
      regions_to_review_.insert(region);
  }
  return {};
}

Status GarbageCollector::ListLogs() {
  BASALT_ASSIGN(const auto logs, NamesIn(file_system_, layout_.LogsFolder()));
  for (const std::string& log : logs) {
    if (const std::string_view server = Layout::ServerOfLogFolder(log); server != log) {
      fenced_servers_.emplace(std::string(server));
    }
  }
  return {};
}

Status GarbageCollector::ReviewChanges() {
  const std::vector<std::string> asked(regions_to_review_.begin(), regions_to_review_.end());
  const auto standings = catalog_.TakeChanges(asked);
  for (const auto& [region, standing] : standings) regions_to_review_.insert(region);
  for (const auto& [region, standing] : standings) {
    Claim claim;
    if (standing.needed) {
      BASALT_ASSIGN(claim, ReadClaim(region, standing));
    }
    Count(claim, 1);
    Count(std::exchange(claims_[region], std::move(claim)), -1);
    folders_to_sweep_.insert(region);
    if (standing.needed) {
      folders_to_sync_.insert(region);
    } else {
      claims_.erase(region);
      folders_to_sync_.erase(region);
      dead_regions_.insert(region);
    }
  }
  regions_to_review_ = {};
  return {};
}

Result<GarbageCollector::Claim> GarbageCollector::ReadClaim(const std::string& region,
                                                            const RegionStanding& standing) {
  BASALT_ASSIGN(const auto manifest, storage::LoadManifest(file_system_, layout_, region));
  if (!manifest && standing.must_have_manifest) return storage::MissingManifest(layout_, region);
  Claim claim;
  if (manifest) {
    claim = {manifest->number,
             manifest->NamedFiles(),
             {manifest->log},
             {manifest->epoch, manifest->first_unfinished_file}};
  }
  if (standing.server) claim.logs.push_back(standing.server->ToString());
  return claim;
}

void GarbageCollector::Count(const Claim& claim, int change) {
  for (const FileId& file : claim.files) {
    if (ChangeCount(file_claims_, file, change)) folders_to_sweep_.insert(file.region);
  }
  for (const std::string& log : claim.logs) ChangeCount(log_claims_, log, change);
}

// Oldest first and one by one, so that no crash leaves an old manifest as the newest.
Status GarbageCollector::RemoveManifests(const std::string& region) {
  const std::string folder = layout_.RegionFolder(region);
  BASALT_ASSIGN(const auto names, NamesIn(file_system_, folder));
  std::vector<uint64_t> numbers;
  for (const std::string& name : names) {
    if (const auto number = Layout::ParseManifestName(name)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  for (const uint64_t number : numbers) {
    BASALT_TRY(file_system_.Remove(layout_.ManifestPath(region, number)));
    if (number != numbers.back()) BASALT_TRY(file_system_.SyncFolder(folder));
  }
  // Also if there was none: an earlier run may have removed it and died.
  BASALT_TRY(UnlessMissing(file_system_.SyncFolder(folder)));
  CrashPoint("collect.manifests_removed");
  return {};
}

Status GarbageCollector::Sweep(const std::string& region) {
  const std::string folder = layout_.RegionFolder(region);
  const auto claim = claims_.find(region);
  const auto first_claimed = file_claims_.lower_bound({region});
  const bool is_shared = first_claimed != file_claims_.end() && first_claimed->first.region == region;
  if (claim == claims_.end() && !is_shared) return Remove(folder);

  BASALT_ASSIGN(const auto names, NamesIn(file_system_, folder));
  for (const std::string& name : names) {
    const std::optional<FileId> file = Layout::ParseStoreFileName(region, name);
    if (!file || file_claims_.contains(*file)) continue;
    if (claim == claims_.end() || std::pair(file->epoch, file->number) < claim->second.first_unfinished) {
      BASALT_TRY(Remove(layout_.StoreFilePath(*file)));
    }
  }
  return {};
}

Status GarbageCollector::SweepLogs() {
  for (auto server = fenced_servers_.begin(); server != fenced_servers_.end();) {
    if (log_claims_.contains(*server)) {
      ++server;
    } else {
      BASALT_TRY(Remove(layout_.FencedLogFolder(*server)));
      fenced_servers_.erase(server++);
    }
  }
  return {};
}

Status GarbageCollector::Remove(const std::string& path) {
  // A manifest can be read before it is durable, and a power cut would bring back the one before it.
  for (auto region = folders_to_sync_.begin(); region != folders_to_sync_.end();
       folders_to_sync_.erase(region++)) {
    BASALT_TRY(UnlessMissing(file_system_.SyncFolder(layout_.RegionFolder(*region))));
  }
  BASALT_TRY(RemoveIfPresent(file_system_, path));
  CrashPoint("collect.removed");
  return {};
}

}  // namespace basalt::master
