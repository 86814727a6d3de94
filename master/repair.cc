#include "master/repair.h"

#include <algorithm>

#include "common/crash_point.h"
#include "common/errors.h"
#include "master/catalog/meta_copy.h"
#include "master/root.h"
#include "storage/manifest/manifest.h"
#include "storage/repair/mend.h"
#include "storage/repair/salvage.h"

namespace basalt::master {
namespace {

constexpr std::string_view kMendedSuffix = ".mended";
// Stands for a slash in the names of the folder `damaged`. No name under a root has one.
constexpr char kSeparator = '+';

std::string AtticOf(const storage::Layout& layout) { return layout.root() + "/damaged"; }

class Mender {
 public:
  Mender(FileSystem& file_system, const storage::Layout& layout, RepairReport report)
      : file_system_(file_system), root_(layout.root()), attic_(AtticOf(layout)), report_(report) {}

  // A mended file that a crash has left beside the damaged one takes its place, if that is vacant.
  Status FinishEarlierRun() {
    BASALT_ASSIGN(const auto names, NamesIn(file_system_, attic_));
    for (const std::string& name : names) {
      if (!name.ends_with(kMendedSuffix)) continue;
      std::string path = name.substr(0, name.size() - kMendedSuffix.size());
      std::ranges::replace(path, kSeparator, '/');
      const std::string mended = fmt::format("{}/{}", attic_, name);
      const Status moved = Move(mended, fmt::format("{}/{}", root_, path));
      if (moved.code() != ErrorCode::kAlreadyExists && moved.code() != ErrorCode::kNotFound)
        BASALT_TRY(moved);
      BASALT_TRY(RemoveIfPresent(file_system_, mended));
    }
    return {};
  }

  Status MendFolder(const std::string& folder) {
    const auto entries = file_system_.List(folder);
    if (!entries.ok()) return entries.status().code() == ErrorCode::kNotFound ? Status() : entries.status();
    for (const FolderEntry& entry : *entries) {
      const std::string path = fmt::format("{}/{}", folder, entry.name);
      if (entry.is_folder) {
        BASALT_TRY(MendFolder(path));
      } else if (storage::Layout::ParseStoreFileName("", entry.name)) {
        BASALT_TRY(MendFile(path, [](std::string& content) { storage::MendStoreFile(content); }));
      } else if (storage::Layout::ParseManifestName(entry.name) || entry.name == "snapshot") {
        BASALT_TRY(MendFile(path, [](std::string& content) { storage::MendSealedFile(content); }));
      }
    }
    return {};
  }

  Status MendLog(const std::string& folder) {
    for (const auto& segment : storage::FindWrongBytesOfLog(file_system_, folder)) {
      BASALT_TRY(MendFile(segment.first, [&](std::string& content) {
        for (const storage::WrongByte& wrong : segment.second) wrong.MendIn(content);
      }));
    }
    return {};
  }

  Status MendFile(const std::string& path, absl::FunctionRef<void(std::string&)> mend) {
    const Result<std::string> content = ReadWholeFile(file_system_, path);
    // If it matters, the check that follows names it.
    if (!content.ok()) return {};
    std::string mended = *content;
    mend(mended);
    if (mended == *content) return {};

    std::string name = path.substr(root_.size() + 1);
    std::ranges::replace(name, '/', kSeparator);
    const std::string kept = fmt::format("{}/{}", attic_, name);
    const std::string draft = kept + std::string(kMendedSuffix);
    BASALT_TRY(file_system_.CreateFolder(attic_));
    BASALT_TRY(RemoveIfPresent(file_system_, kept));
    BASALT_TRY(WriteWholeFile(file_system_, draft, mended));
    BASALT_TRY(file_system_.SyncFolder(attic_));
    CrashPoint("repair.drafted");
    BASALT_TRY(Move(path, kept));
    CrashPoint("repair.set_aside");
    BASALT_TRY(Move(draft, path));
    report_(fmt::format("mended {}; the damaged file is kept as {}", path, kept));
    return {};
  }

 private:
  Status Move(const std::string& from, const std::string& to) {
    BASALT_TRY(file_system_.Rename(from, to));
    BASALT_TRY(file_system_.SyncFolder(to.substr(0, to.rfind('/'))));
    return file_system_.SyncFolder(from.substr(0, from.rfind('/')));
  }

  FileSystem& file_system_;
  const std::string root_;
  const std::string attic_;
  const RepairReport report_;
};

}  // namespace

Status MendRoot(FileSystem& file_system, const storage::Layout& layout, RepairReport report) {
  Mender mender(file_system, layout, report);
  BASALT_TRY(mender.FinishEarlierRun());
  BASALT_TRY(mender.MendFile(IdentityPath(layout), MendIdentity));
  // Someone else's files are left alone.
  BASALT_TRY(ReadClusterId(file_system, layout).status());
  BASALT_TRY(mender.MendFolder(layout.RegionsFolder()));
  BASALT_TRY(mender.MendFolder(ExportsFolder(layout)));
  BASALT_ASSIGN(const auto logs, NamesIn(file_system, layout.LogsFolder()));
  for (const std::string& log : logs) BASALT_TRY(mender.MendLog(layout.LogFolder(log)));
  return {};
}

Status CheckRepairIsFinished(FileSystem& file_system, const storage::Layout& layout) {
  BASALT_ASSIGN(const auto names, NamesIn(file_system, AtticOf(layout)));
  if (std::ranges::none_of(names, [](const std::string& name) { return name.ends_with(kMendedSuffix); }))
    return {};
  return Error(ErrorCode::kCorruption, "a repair of {} was cut short; run `basalt repair` again",
               layout.root());
}

Status SalvageTables(FileSystem& file_system, const Clock& clock, const storage::Layout& layout,
                     RepairReport report) {
  BASALT_ASSIGN(const MetaContents meta, ReadCopyOfMeta(file_system, layout),
                "nothing can be salvaged without hbase:meta; restore a backup");
  std::vector<RegionInfo> regions;
  for (const RegionRecord& region : meta.regions) {
    if (IsSystemTable(region.info.table)) continue;
    // The master may have died before it heard that the region had been opened.
    const auto manifest = storage::LoadManifest(file_system, layout, region.encoded_name);
    if (region.created || !manifest.ok() || manifest->has_value()) regions.push_back(region.info);
  }
  BASALT_ASSIGN(const uint64_t start_code, FreshStartCode(file_system, layout, clock.NowMillis()));
  return storage::SalvageRegions(file_system, layout, ServerName{"localhost", 0, start_code}.ToString(),
                                 regions, [&](const RegionInfo& region, const std::string& loss) {
                                   report(fmt::format("region {} of table {} has lost {}",
                                                      region.EncodedName(), region.table.ToString(), loss));
                                 });
}

}  // namespace basalt::master
