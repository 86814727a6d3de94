#include "master/audit.h"

#include <optional>
#include <set>
#include <utility>

#include "common/errors.h"
#include "master/catalog/meta_copy.h"
#include "master/root.h"
#include "master/snapshots/export_folder.h"
#include "storage/manifest/manifest.h"
#include "storage/verify.h"

namespace basalt::master {
namespace {

using storage::Layout;

constexpr int kLooksAtServedRoot = 5;
constexpr std::chrono::milliseconds kPauseBetweenLooks(400);

// By the encoded name of the region or the name of the snapshot that they concern, or by an empty one.
using Problems = std::multimap<std::string, std::string>;

// One look at the root.
class Look {
 public:
  // Files in `sound_files` are not read again.
  Look(FileSystem& file_system, const Layout& layout, bool is_served, std::set<storage::FileId>& sound_files)
      : file_system_(file_system), layout_(layout), is_served_(is_served), sound_files_(sound_files) {}

  Problems& problems() { return problems_; }
  size_t store_files() const { return files_.size(); }

  void AtFiles(const RegionRecord& region) {
    // A child that was never opened has its rows in its parents.
    const auto note = [&](const Status& status) { Note(region, status); };
    for (const std::string& parent : region.parents) CheckManifest(parent, true, note);
    const storage::Epoch epoch = CheckManifest(region.encoded_name, region.created, note);
    if (IsSystemTable(region.info.table) || epoch <= region.epoch) return;
    note(Error(ErrorCode::kCorruption, "its manifest is from epoch {}, but meta knows of none after {}",
               epoch, region.epoch));
  }

  void AtFiles(const SnapshotRecord& snapshot) {
    const std::string subject = "snapshot " + snapshot.name();
    for (const SnapshotPart& part : snapshot.parts) {
      CheckManifest(part.folder, true, [&](const Status& status) {
        problems_.emplace(subject, status.While(subject).message());
      });
    }
  }

  void AtLogs() {
    for (auto& [server, last_edits] : logs_) {
      const Result<bool> is_open = file_system_.Exists(layout_.LogFolder(server));
      if (is_served_ && is_open.ok() && *is_open) continue;
      const Status verified = storage::VerifyLog(file_system_, layout_, server, last_edits);
      if (!verified.ok()) problems_.emplace(server, verified.message());
    }
  }

  void AtServers(const RegionRecord& region, const TableRecord& table, OpenRegions& open) {
    const bool is_wanted = table.WantsOpenRegions() && !region.unassigned;
    bool is_there = false;
    for (auto [entry, end] = open.equal_range(region.encoded_name); entry != end; entry = open.erase(entry)) {
      if (is_wanted && entry->second == region.server) {
        is_there = true;
      } else {
        Note(region,
             Error(ErrorCode::kWrongRegion, "it is open on {}, against meta", entry->second.ToString()));
      }
    }
    if (is_wanted && !is_there) Note(region, {ErrorCode::kNotServingRegion, "no server has it open"});
  }

 private:
  void Note(const RegionRecord& region, const Status& status) {
    if (status.ok()) return;
    problems_.emplace(region.encoded_name, fmt::format("region {} of table {}: {}", region.encoded_name,
                                                       region.info.table.ToString(), status.message()));
  }

  // Passes each problem to `note`, and returns the manifest's epoch, or 0. A damaged file is a problem of all
  // who share it, but is read once.
  storage::Epoch CheckManifest(const std::string& folder, bool must_exist,
                               absl::FunctionRef<void(const Status&)> note) {
    Result<std::optional<storage::Manifest>> loaded = storage::LoadManifest(file_system_, layout_, folder);
    if (!loaded.ok()) note(loaded.status());
    if (loaded.ok() && !*loaded && must_exist) note(storage::MissingManifest(layout_, folder));
    if (!loaded.ok() || !*loaded) return 0;
    storage::Manifest& manifest = **loaded;
    if (!manifest.log.empty()) logs_[manifest.log][folder] = manifest.flushed_sequence;
    manifest.pinned_files.clear();
    const std::vector<storage::FileId> named = manifest.NamedFiles();
    for (const storage::FileId& file : std::set(named.begin(), named.end())) {
      const auto [verdict, is_new] = files_.try_emplace(file);
      if (is_new && !sound_files_.contains(file))
        verdict->second = storage::VerifyStoreFile(file_system_, layout_, file);
      if (verdict->second.ok()) {
        sound_files_.insert(file);
      } else {
        note(verdict->second);
      }
    }
    return manifest.epoch;
  }

  FileSystem& file_system_;
  const Layout& layout_;
  const bool is_served_;
  std::set<storage::FileId>& sound_files_;
  std::map<storage::FileId, Status> files_;
  std::map<std::string, storage::LastEdits> logs_;
  Problems problems_;
};

void CompareWithServers(const MetaContents& meta, Result<OpenRegions> open, Look& look) {
  if (!open.ok()) {
    look.problems().emplace("", open.status().message());
    return;
  }
  std::map<TableName, const TableRecord*> tables;
  for (const TableRecord& table : meta.tables) tables[table.name()] = &table;
  for (const RegionRecord& region : meta.regions) {
    if (!IsSystemTable(region.info.table)) look.AtServers(region, *tables.at(region.info.table), *open);
  }
  for (const auto& [region, server] : *open)
    look.problems().emplace(
        region, fmt::format("region {} is open on {}, but not in meta", region, server.ToString()));
}

AuditReport AuditCluster(FileSystem& file_system, const Layout& layout,
                         const std::function<Result<OpenRegions>()>& ask_servers) {
  AuditReport report;
  std::set<storage::FileId> sound_files;
  std::optional<Problems> lasting;
  for (int looks = 0; looks < (ask_servers ? kLooksAtServedRoot : 1) && !(lasting && lasting->empty());
       ++looks) {
    if (looks > 0) SystemClock().Sleep(kPauseBetweenLooks);
    Look look(file_system, layout, ask_servers != nullptr, sound_files);
    Result<MetaContents> meta = ReadCopyOfMeta(file_system, layout);
    if (!meta.ok()) {
      // Then nothing else has been looked at, so this look clears no region.
      if (!lasting) report.problems = {"hbase:meta cannot be read: " + meta.status().message()};
      continue;
    }
    if (ask_servers) CompareWithServers(*meta, ask_servers(), look);
    look.AtFiles(RegionRecord::For(RegionInfo::Meta()));
    for (const RegionRecord& region : meta->regions) look.AtFiles(region);
    for (const SnapshotRecord& snapshot : meta->snapshots) look.AtFiles(snapshot);
    look.AtLogs();

    if (lasting)
      std::erase_if(look.problems(), [&](const auto& entry) { return !lasting->contains(entry.first); });
    lasting = std::move(look.problems());
    const auto is_users = [](const TableName& table) { return !IsSystemTable(table); };
    report = {
        .tables = static_cast<size_t>(std::ranges::count_if(meta->tables, is_users, &TableRecord::name)),
        .regions = static_cast<size_t>(std::ranges::count_if(
            meta->regions, is_users, [](const RegionRecord& region) { return region.info.table; })),
        .snapshots = meta->snapshots.size(),
        .store_files = look.store_files()};
    for (const auto& [subject, problem] : *lasting) report.problems.push_back(problem);
  }
  return report;
}

void AuditExport(FileSystem& file_system, const ExportFolder& folder, AuditReport& report) {
  const Result<ExportedSnapshot> exported = folder.Read(file_system);
  std::vector<Status> outcomes = {exported.status()};
  const size_t files = exported.ok() ? exported->file_sizes.size() : 0;
  for (size_t index = 0; index < files; ++index)
    outcomes.push_back(storage::VerifyStoreFile(file_system, folder.layout(), ExportFolder::File(index)));
  // A master may have adopted it meanwhile.
  if (const Result<bool> is_there = file_system.Exists(folder.path()); is_there.ok() && !*is_there) return;
  ++report.snapshots;
  report.store_files += files;
  for (const Status& outcome : outcomes) {
    if (!outcome.ok()) report.problems.push_back(outcome.While("an exported snapshot").message());
  }
}

}  // namespace

Result<AuditReport> Audit(FileSystem& file_system, const Layout& layout,
                          const std::function<Result<OpenRegions>()>& ask_servers) {
  BASALT_ASSIGN(const Exports exports, ListExports(file_system, layout));
  BASALT_ASSIGN(const bool has_cluster, HoldsCluster(file_system, layout));
  if (!has_cluster && exports.complete.empty()) {
    BASALT_TRY(ReadClusterId(file_system, layout).status());
    return Error(ErrorCode::kNotFound, "{} holds no data of Basalt's", layout.root());
  }
  AuditReport report = has_cluster ? AuditCluster(file_system, layout, ask_servers) : AuditReport();
  for (const std::string& name : exports.complete)
    AuditExport(file_system, ExportFolder::Named(layout, name), report);
  return report;
}

}  // namespace basalt::master
