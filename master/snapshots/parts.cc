#include "master/snapshots/parts.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "common/errors.h"
#include "common/thread_pool.h"
#include "master/root.h"
#include "storage/region/inheritance.h"

namespace basalt::master {
namespace {

using storage::Manifest;

constexpr size_t kDiskThreads = 8;

}  // namespace

Status ForEachOnDisk(size_t count, absl::FunctionRef<Status(size_t)> work) {
  std::atomic<bool> has_failed = false;
  Status first_error;
  ParallelFor(count, kDiskThreads, [&](size_t index) {
    if (has_failed) return;
    if (Status status = work(index); !status.ok() && !has_failed.exchange(true))
      first_error = std::move(status);
  });
  return first_error;
}

Result<Manifest> LoadContents(FileSystem& file_system, const storage::Layout& layout,
                              const RegionRecord& region) {
  BASALT_ASSIGN(std::optional<Manifest> own, storage::LoadManifest(file_system, layout, region.encoded_name));
  if (own) {
    own->nonces = {};
    own->spent_nonces = {};
    return *std::move(own);
  }
  if (region.created) return storage::MissingManifest(layout, region.encoded_name);
  std::vector<Manifest> parents;
  for (const std::string& parent : region.parents) {
    BASALT_ASSIGN(parents.emplace_back(), storage::LoadExistingManifest(file_system, layout, parent));
  }
  return storage::Inherit(region.info.rows, parents);
}

Manifest JoinIntoPart(std::span<const Manifest> regions, const TableSchema& schema) {
  Manifest part = storage::Inherit({}, regions);
  // No client repeats a write to a table that is made from this.
  part.nonces = {};
  part.spent_nonces = {};
  std::erase_if(part.stores, [&](const auto& store) {
    return std::ranges::none_of(schema.family_ids,
                                [&](const auto& family) { return family.second == store.first; });
  });
  return part;
}

Result<std::vector<Manifest>> LoadParts(FileSystem& file_system, const storage::Layout& layout,
                                        const SnapshotRecord& snapshot) {
  std::vector<Manifest> parts(snapshot.parts.size());
  BASALT_TRY(ForEachOnDisk(parts.size(), [&](size_t index) -> Status {
    BASALT_ASSIGN(parts[index],
                  storage::LoadExistingManifest(file_system, layout, snapshot.parts[index].folder));
    return {};
  }));
  return parts;
}

std::set<storage::FileId> FilesOf(std::span<const Manifest> parts) {
  std::set<storage::FileId> files;
  for (const Manifest& part : parts) {
    for (storage::FileId& file : part.NamedFiles()) files.insert(std::move(file));
  }
  return files;
}

void RenameFiles(std::span<Manifest> parts,
                 absl::FunctionRef<storage::FileId(const storage::FileId&)> new_name) {
  for (Manifest& part : parts) {
    for (auto& [family, runs] : part.stores) {
      for (storage::RunRecord& run : runs) {
        for (storage::SliceRecord& slice : run) slice.file = new_name(slice.file);
      }
    }
  }
}

}  // namespace basalt::master
