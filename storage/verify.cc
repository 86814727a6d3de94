#include "storage/verify.h"

#include <map>
#include <tuple>

#include "common/errors.h"
#include "storage/manifest/manifest.h"
#include "storage/region/edit.h"
#include "storage/storefile/store_file.h"
#include "storage/wal/log_reader.h"

namespace basalt::storage {
namespace {

// Keeps a start quick however much data there is. Other blocks are checked when they are read.
constexpr uint64_t kBytesToVerifyInFull = 64 << 20;

// `on_damage` gets the errors that leave the rest of the log readable, each with the region that it keeps
// from being opened, or with an empty name. What it returns ends the reading, unless that is OK.
Status CheckEdits(FileSystem& file_system, const Layout& layout, const std::string& server,
                  LastEdits& regions,
                  absl::FunctionRef<Status(const std::string& region, const Status& error)> on_damage) {
  BASALT_ASSIGN(const std::string folder, FindLogFolder(file_system, layout, server));
  Edit edit;
  const Status read =
      ReadLogPastWrongBytes(file_system, folder, [&](std::string_view record, const Status& damage) {
        const auto region = regions.find(Edit::RegionOf(record));
        if (region == regions.end()) return damage.ok() ? Status() : on_damage("", damage);
        Status status = edit.Decode(record);
        if (status.ok()) status = edit.CheckFollows(region->second);
        const bool is_needed = edit.sequence > region->second;
        region->second = std::max(region->second, edit.sequence);
        if (!status.ok())
          return on_damage(region->first, status.While(fmt::format("the log {} is damaged", folder)));
        return damage.ok() ? Status() : on_damage(is_needed ? region->first : "", damage);
      });
  return read.code() == ErrorCode::kNotFound ? Error(ErrorCode::kCorruption, "the log {} is missing", folder)
                                             : read;
}

Status Sample(FileSystem& file_system, const std::string& path, const std::shared_ptr<BlockCache>& cache,
              uint64_t& bytes_left) {
  BASALT_ASSIGN(const auto file, StoreFile::Open(file_system, path, cache));
  const uint64_t bytes = file->summary().uncompressed_bytes;
  if (bytes > bytes_left) return {};
  bytes_left -= bytes;
  return file->VerifyBlocks();
}

}  // namespace

Result<std::string> FindLogFolder(FileSystem& file_system, const Layout& layout, const std::string& server) {
  BASALT_ASSIGN(const bool is_fenced, file_system.Exists(layout.FencedLogFolder(server)));
  return is_fenced ? layout.FencedLogFolder(server) : layout.LogFolder(server);
}

Status VerifyLog(FileSystem& file_system, const Layout& layout, const std::string& server,
                 LastEdits& regions) {
  return CheckEdits(file_system, layout, server, regions,
                    [](const std::string& /*region*/, const Status& error) { return error; });
}

Status VerifyStoreFile(FileSystem& file_system, const Layout& layout, const FileId& id) {
  uint64_t no_limit = UINT64_MAX;
  return Sample(file_system, layout.StoreFilePath(id), std::make_shared<BlockCache>(0), no_limit);
}

std::map<std::string, Status> VerifyEachRegion(FileSystem& file_system, const Layout& layout,
                                               const std::vector<std::string>& regions) {
  std::map<std::string, Status> verdicts;
  const auto note = [&](const std::string& region, const Status& status) {
    if (!region.empty() && verdicts[region].ok()) verdicts[region] = status;
    return Status();
  };
  std::map<FileId, std::vector<std::string>> users_of_files;
  std::map<std::string, LastEdits> logs;
  for (const std::string& region : regions) {
    Result<std::optional<Manifest>> loaded = LoadManifest(file_system, layout, region);
    if (!loaded.ok()) verdicts[region] = loaded.status();
    std::optional<Manifest> manifest = loaded.ok() ? *std::move(loaded) : std::nullopt;
    if (!manifest) continue;
    verdicts[region] = {};
    // Nobody reads the pinned files any more.
    manifest->pinned_files.clear();
    for (FileId& file : manifest->NamedFiles()) users_of_files[std::move(file)].push_back(region);
    if (!manifest->log.empty()) logs[manifest->log][region] = manifest->flushed_sequence;
  }
  const auto no_cache = std::make_shared<BlockCache>(0);
  uint64_t bytes_left = kBytesToVerifyInFull;
  for (const auto& [id, users] : users_of_files) {
    const Status sampled = Sample(file_system, layout.StoreFilePath(id), no_cache, bytes_left);
    for (const std::string& region : users) std::ignore = note(region, sampled);
  }
  for (auto& [server, last_edits] : logs) {
    const Status read = CheckEdits(file_system, layout, server, last_edits, note);
    for (const auto& [region, last_edit] : last_edits) std::ignore = note(region, read);
  }
  return verdicts;
}

}  // namespace basalt::storage
