#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "basalt/status.h"
#include "filesystem/file_system.h"

namespace basalt::storage {

// Counts the openings of a region. The master issues them, from 1.
using Epoch = uint64_t;

// Names a store file for good: the region that wrote it, in which epoch, and its number within that epoch.
struct FileId {
  std::string region;
  Epoch epoch = 0;
  uint64_t number = 0;

  auto operator<=>(const FileId&) const = default;
};

// Where things are under the root folder. `region` is an encoded name, and `server` names one run of a
// server.
//
//   logs/SERVER/                           its log segments, manifest drafts and reserve of disk space
//   logs/SERVER.fenced/                    the same, once the server has been declared dead
//   regions/REGION/NUMBER.manifest
//   regions/REGION/EPOCH-NUMBER.store
class Layout {
 public:
  explicit Layout(std::string root) : root_(std::move(root)) {}

  const std::string& root() const { return root_; }
  std::string LogsFolder() const;
  std::string LogFolder(std::string_view server) const;
  std::string FencedLogFolder(std::string_view server) const;
  static std::string ReservePath(const std::string& log_folder) { return log_folder + "/reserve"; }
  std::string RegionsFolder() const;
  std::string RegionFolder(std::string_view region) const;
  std::string ManifestPath(std::string_view region, uint64_t number) const;
  std::string StoreFilePath(const FileId& file) const;

  // These read the name of an entry in the logs folder or in a region's folder.
  static std::string_view ServerOfLogFolder(std::string_view name);
  static std::optional<uint64_t> ParseManifestName(std::string_view name);
  static std::optional<FileId> ParseStoreFileName(std::string_view region, std::string_view name);

 private:
  std::string root_;
};

// Renames a server's log folder, after which it can acknowledge no write and commit no manifest, and frees
// its reserve of disk space. Idempotent.
Status FenceServer(FileSystem& file_system, const Layout& layout, std::string_view server);

}  // namespace basalt::storage
