#include "storage/manifest/manifest.h"

#include <algorithm>

#include "common/crash_point.h"
#include "common/errors.h"
#include "common/log.h"
#include "storage/manifest/manifest_format.h"

namespace basalt::storage {
namespace {

// In ascending order.
Result<std::vector<uint64_t>> ListManifests(FileSystem& file_system, const Layout& layout,
                                            std::string_view region) {
  BASALT_ASSIGN(const auto entries, file_system.List(layout.RegionFolder(region)));
  std::vector<uint64_t> numbers;
  for (const FolderEntry& entry : entries) {
    if (const auto number = Layout::ParseManifestName(entry.name)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

void RemoveOrWarn(FileSystem& file_system, const std::string& path) {
  const Status removed = file_system.Remove(path);
  if (!removed.ok() && removed.code() != ErrorCode::kNotFound) LogWarning("{}", removed.message());
}

// For a manifest that has just got its name. Returns the numbers of those that are there afterwards.
Result<std::vector<uint64_t>> Confirm(FileSystem& file_system, const Layout& layout, std::string_view region,
                                      uint64_t number) {
  CrashPoint("manifest.renamed");
  BASALT_TRY(file_system.SyncFolder(layout.RegionFolder(region)));
  CrashPoint("manifest.durable");
  // The rename also succeeds if another owner has used this number and already removed that manifest.
  BASALT_ASSIGN(std::vector<uint64_t> numbers, ListManifests(file_system, layout, region));
  if (numbers.empty() || numbers.back() != number)
    return Status(ErrorCode::kFenced, "another server has taken the region over");
  return numbers;
}

}  // namespace

std::vector<FileId> Manifest::NamedFiles() const {
  std::vector<FileId> files = pinned_files;
  for (const auto& [family, runs] : stores) {
    for (const RunRecord& run : runs) {
      for (const SliceRecord& slice : run) files.push_back(slice.file);
    }
  }
  return files;
}

Result<std::optional<Manifest>> LoadManifest(FileSystem& file_system, const Layout& layout,
                                             std::string_view region) {
  for (uint64_t missed = 0;;) {
    const Result<std::vector<uint64_t>> numbers = ListManifests(file_system, layout, region);
    if (numbers.status().code() == ErrorCode::kNotFound || (numbers.ok() && numbers->empty()))
      return std::optional<Manifest>();
    BASALT_TRY(numbers.status());
    const std::string path = layout.ManifestPath(region, numbers->back());
    const Result<std::string> bytes = ReadWholeFile(file_system, path);
    // The owner has committed a newer one since the listing.
    if (bytes.status().code() == ErrorCode::kNotFound &&
        std::exchange(missed, numbers->back()) != numbers->back())
      continue;
    BASALT_TRY(bytes.status());
    Result<Manifest> manifest = DecodeManifest(region, *bytes);
    if (!manifest.ok())
      return Error(manifest.status().code(), "manifest {} {}", path, manifest.status().message());
    if (manifest->number != numbers->back())
      return Error(ErrorCode::kCorruption, "manifest {} is damaged: it has been renamed", path);
    return std::optional(*std::move(manifest));
  }
}

Result<Manifest> LoadExistingManifest(FileSystem& file_system, const Layout& layout,
                                      std::string_view region) {
  BASALT_ASSIGN(std::optional<Manifest> manifest, LoadManifest(file_system, layout, region));
  if (!manifest) return MissingManifest(layout, region);
  return *std::move(manifest);
}

Status MissingManifest(const Layout& layout, std::string_view region) {
  return Error(ErrorCode::kCorruption, "{} holds no manifest", layout.RegionFolder(region));
}

Status CommitManifest(FileSystem& file_system, const Layout& layout, std::string_view server,
                      std::string_view region, const Manifest& manifest) {
  // The draft is in the server's own folder, so fencing the server takes it away.
  const std::string draft = fmt::format("{}/{}.draft", layout.LogFolder(server), region);
  Status written = WriteWholeFile(file_system, draft, EncodeManifest(region, manifest));
  if (written.code() == ErrorCode::kNotFound)
    return Error(ErrorCode::kFenced, "server {} has been fenced", server);
  if (!written.ok()) {
    RemoveOrWarn(file_system, draft);
    return written;
  }
  CrashPoint("manifest.drafted");

  Status renamed = file_system.Rename(draft, layout.ManifestPath(region, manifest.number));
  // Unlike an I/O error, a lack of room for the new name leaves both names as they were.
  if (renamed.code() == ErrorCode::kNoSpace) {
    RemoveOrWarn(file_system, draft);
    return renamed;
  }
  const Result<std::vector<uint64_t>> numbers =
      renamed.ok() ? Confirm(file_system, layout, region, manifest.number) : renamed;
  if (!numbers.ok())
    return Error(ErrorCode::kFenced, "committing the manifest of region {}: {}", region,
                 numbers.status().message());
  for (const uint64_t number : *numbers) {
    if (number < manifest.number) RemoveOrWarn(file_system, layout.ManifestPath(region, number));
  }
  return {};
}

}  // namespace basalt::storage
