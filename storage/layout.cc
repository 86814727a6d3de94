#include "storage/layout.h"

#include <fmt/core.h>

#include <charconv>
#include <tuple>

#include "common/crash_point.h"
#include "common/errors.h"
#include "filesystem/space_holding.h"

namespace basalt::storage {
namespace {

constexpr std::string_view kFencedSuffix = ".fenced";
constexpr std::string_view kManifestSuffix = ".manifest";
constexpr std::string_view kStoreFileSuffix = ".store";

// Takes a number and then `ending` from the front of `text`.
std::optional<uint64_t> TakeNumber(std::string_view& text, std::string_view ending) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !text.starts_with(ending)) return std::nullopt;
  text.remove_prefix(ending.size());
  return number;
}

}  // namespace

std::string Layout::LogsFolder() const { return root_ + "/logs"; }
std::string Layout::LogFolder(std::string_view server) const {
  return fmt::format("{}/{}", LogsFolder(), server);
}
std::string Layout::FencedLogFolder(std::string_view server) const {
  return LogFolder(server).append(kFencedSuffix);
}
std::string Layout::RegionsFolder() const { return root_ + "/regions"; }
std::string Layout::RegionFolder(std::string_view region) const {
  return fmt::format("{}/{}", RegionsFolder(), region);
}

std::string Layout::ManifestPath(std::string_view region, uint64_t number) const {
  return fmt::format("{}/{:06}{}", RegionFolder(region), number, kManifestSuffix);
}

std::string Layout::StoreFilePath(const FileId& file) const {
  return fmt::format("{}/{}-{:06}{}", RegionFolder(file.region), file.epoch, file.number, kStoreFileSuffix);
}

std::string_view Layout::ServerOfLogFolder(std::string_view name) {
  if (name.ends_with(kFencedSuffix)) name.remove_suffix(kFencedSuffix.size());
  return name;
}

std::optional<uint64_t> Layout::ParseManifestName(std::string_view name) {
  const std::optional<uint64_t> number = TakeNumber(name, kManifestSuffix);
  return name.empty() ? number : std::nullopt;
}

std::optional<FileId> Layout::ParseStoreFileName(std::string_view region, std::string_view name) {
  const std::optional<uint64_t> epoch = TakeNumber(name, "-");
  const std::optional<uint64_t> number = TakeNumber(name, kStoreFileSuffix);
  if (!epoch || !number || !name.empty()) return std::nullopt;
  return FileId{std::string(region), *epoch, *number};
}

Status FenceServer(FileSystem& file_system, const Layout& layout, std::string_view server) {
  const Status renamed = file_system.Rename(layout.LogFolder(server), layout.FencedLogFolder(server));
  if (!renamed.ok() && renamed.code() != ErrorCode::kNotFound) return renamed.While("fencing a server");
  CrashPoint("fence.renamed");
  // It was kept for flushing what the log holds, which is now up to others. If it stays, it goes with the
  // folder.
  if (dynamic_cast<SpaceHoldingFileSystem*>(&file_system) != nullptr)
    std::ignore = file_system.Remove(Layout::ReservePath(layout.FencedLogFolder(server)));
  return file_system.SyncFolder(layout.LogsFolder());
}

}  // namespace basalt::storage
