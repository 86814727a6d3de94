#include "master/catalog/meta_copy.h"

#include <utility>

#include "common/errors.h"
#include "filesystem/memory_file_system.h"
#include "master/root.h"
#include "storage/engine.h"
#include "storage/manifest/manifest.h"

namespace basalt::master {
namespace {

Status CopyFile(FileSystem& from, FileSystem& to, const std::string& path) {
  BASALT_ASSIGN(const std::string bytes, ReadWholeFile(from, path));
  return WriteWholeFile(to, path, bytes);
}

// Files that vanish meanwhile are passed over; opening the copy shows whether they mattered.
Status CopyFolder(FileSystem& from, FileSystem& to, const std::string& folder) {
  BASALT_ASSIGN(const auto names, NamesIn(from, folder));
  if (!names.empty()) BASALT_TRY(to.CreateFolder(folder));
  for (const std::string& name : names) {
    const Status copied = CopyFile(from, to, fmt::format("{}/{}", folder, name));
    if (copied.code() != ErrorCode::kNotFound) BASALT_TRY(copied);
  }
  return {};
}

}  // namespace

Result<MetaContents> ReadCopyOfMeta(FileSystem& file_system, const storage::Layout& layout) {
  const RegionInfo info = RegionInfo::Meta();
  MemoryFileSystem copy;
  BASALT_TRY(CopyFolder(file_system, copy, layout.RegionFolder(info.EncodedName())));
  BASALT_ASSIGN(const auto manifest, storage::LoadExistingManifest(copy, layout, info.EncodedName()));
  if (!manifest.log.empty()) {
    BASALT_TRY(CopyFolder(file_system, copy, layout.LogFolder(manifest.log)));
    BASALT_TRY(CopyFolder(file_system, copy, layout.FencedLogFolder(manifest.log)));
    BASALT_TRY(copy.CreateFolder(layout.LogsFolder()));
    BASALT_TRY(storage::FenceServer(copy, layout, manifest.log));
  }
  BASALT_ASSIGN(const auto engine,
                storage::Engine::Start(copy, SystemClock(),
                                       {.root = layout.root(), .server = "copy", .background_work = false}));
  const storage::RegionOpening opening{info, MetaTable().schema, manifest.epoch + 1};
  BASALT_ASSIGN(auto region, std::move(engine->OpenRegions({&opening, 1}).front()));
  SystemTable meta(std::move(region), opening.epoch);
  return ReadMeta(meta);
}

}  // namespace basalt::master
