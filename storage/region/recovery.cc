#include "storage/region/recovery.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

#include "common/crash_point.h"
#include "common/errors.h"
#include "common/log.h"
#include "common/thread_pool.h"
#include "filesystem/pipelined_file.h"
#include "storage/region/inheritance.h"
#include "storage/wal/log_reader.h"

namespace basalt::storage {
namespace {

// Opening a region mostly waits for syncs, so this may well exceed the number of cores.
constexpr size_t kOpeningThreads = 8;
// Memory that a process touches for the first time costs more than the replay itself, above all in a virtual
// machine. So replay flushes beyond this much and uses the same memory again, if that makes no small files.
constexpr uint64_t kReplayBytes = 128 << 20;
constexpr uint64_t kSmallestEarlyFlush = 8 << 20;

struct Recovering {
  Status status;
  std::shared_ptr<LiveRegion> region;
  std::string dead_log;
};

Result<Manifest> LoadOrCreate(EngineContext& engine, const RegionOpening& opening) {
  const std::string region = opening.info.EncodedName();
  if (!opening.may_create) return LoadExistingManifest(engine.file_system, engine.layout, region);
  BASALT_ASSIGN(std::optional<Manifest> manifest, LoadManifest(engine.file_system, engine.layout, region));
  if (manifest) return *std::move(manifest);

  std::vector<Manifest> parents;
  for (const std::string& parent : opening.parents) {
    BASALT_ASSIGN(parents.emplace_back(), LoadExistingManifest(engine.file_system, engine.layout, parent));
    if (!parents.back().log.empty())
      return Error(ErrorCode::kInvalidArgument, "parent region {} has not been closed", parent);
  }
  BASALT_TRY(engine.disk.WithReserve(
      0, [&] { return engine.file_system.CreateFolder(engine.layout.RegionFolder(region)); }));
  return Inherit(opening.info.rows, parents);
}

Status Load(EngineContext& engine, const RegionOpening& opening, Recovering& recovering) {
  BASALT_ASSIGN(Manifest manifest, LoadOrCreate(engine, opening));
  if (manifest.epoch >= opening.epoch) {
    return Error(ErrorCode::kFenced, "region {} has been opened with epoch {}, so epoch {} is stale",
                 opening.info.EncodedName(), manifest.epoch, opening.epoch);
  }
  manifest.epoch = opening.epoch;
  recovering.dead_log = manifest.log;
  BASALT_ASSIGN(recovering.region, LiveRegion::Load(engine, opening.info, opening.schema, manifest));
  return {};
}

// A log can hold more than this server's memory. A flush on the way commits a manifest that still names the
// dead log, so a crash during recovery loses nothing.
void MakeRoom(EngineContext& engine, std::span<Recovering* const> regions) {
  const auto bytes_of = [](const Recovering* recovering) {
    return recovering->status.ok() ? recovering->region->writer().unflushed().bytes : 0;
  };
  uint64_t total = 0;
  for (const Recovering* recovering : regions) total += bytes_of(recovering);
  Recovering& largest = **std::ranges::max_element(regions, {}, bytes_of);
  // The memory may belong to regions that are serving, and flushing crumbs would not help.
  const bool is_short = engine.budget.memstore_bytes() >= engine.budget.memstore_limit() / 2 &&
                        bytes_of(&largest) * regions.size() >= engine.budget.memstore_limit() / 8;
  if (is_short || (total >= kReplayBytes && bytes_of(&largest) >= kSmallestEarlyFlush))
    largest.status = largest.region->Flush();
}

Status Replay(EngineContext& engine, const std::string& server, std::span<Recovering* const> regions) {
  const std::string folder = engine.layout.FencedLogFolder(server);
  BASALT_ASSIGN(const bool is_unfenced, engine.file_system.Exists(engine.layout.LogFolder(server)));
  if (is_unfenced)
    return Error(ErrorCode::kInvalidArgument, "its last server, {}, has not been fenced", server);
  BASALT_ASSIGN(const bool exists, engine.file_system.Exists(folder));
  if (!exists) return Error(ErrorCode::kCorruption, "the log {} is missing", folder);
  // On HDFS the dead server can go on writing, and acknowledging, until this is done.
  BASALT_TRY(RevokeLeases(engine.file_system, folder));

  absl::flat_hash_map<std::string_view, Recovering*> by_name;
  for (Recovering* recovering : regions) by_name[recovering->region->encoded_name()] = recovering;
  Edit edit;
  uint64_t bytes_since_check = 0;
  return ReadLogPastWrongBytes(
      engine.file_system, folder, [&](std::string_view record, const Status& damage) -> Status {
        const auto found = by_name.find(Edit::RegionOf(record));
        if (!damage.ok()) {
          if (found != by_name.end() && edit.Decode(record).ok() &&
              edit.sequence > found->second->region->Stats().flushed_sequence) {
            found->second->status = damage;
          } else {
            LogError("{}, but none of the regions that are being opened needs that byte", damage.message());
          }
          return {};
        }
        if (found == by_name.end() || !found->second->status.ok()) return {};
        Status status = edit.Decode(record);
        if (status.ok()) status = found->second->region->writer().Replay(edit);
        if (!status.ok()) found->second->status = status.While(fmt::format("the log {} is damaged", folder));
        bytes_since_check += record.size();
        if (bytes_since_check >= std::min(engine.budget.memstore_limit() / 64, kSmallestEarlyFlush)) {
          bytes_since_check = 0;
          MakeRoom(engine, regions);
        }
        return {};
      });
}

}  // namespace

std::vector<Result<std::shared_ptr<LiveRegion>>> RecoverRegions(EngineContext& engine,
                                                                std::span<const RegionOpening> openings) {
  const size_t threads = engine.options.background_work ? kOpeningThreads : 1;
  std::vector<Recovering> all(openings.size());
  ParallelFor(all.size(), threads,
              [&](size_t index) { all[index].status = Load(engine, openings[index], all[index]); });

  std::map<std::string, std::vector<Recovering*>> by_dead_log;
  for (Recovering& recovering : all) {
    if (recovering.status.ok() && !recovering.dead_log.empty())
      by_dead_log[recovering.dead_log].push_back(&recovering);
  }
  for (const auto& [server, regions] : by_dead_log) {
    const Status replayed = Replay(engine, server, regions);
    for (Recovering* recovering : regions) {
      if (recovering->status.ok()) recovering->status = replayed;
    }
    CrashPoint("recovery.replayed");
  }

  ParallelFor(all.size(), threads, [&](size_t index) {
    if (all[index].status.ok()) all[index].status = all[index].region->TakeOver();
  });
  std::vector<Result<std::shared_ptr<LiveRegion>>> results;
  for (Recovering& recovering : all) {
    if (recovering.status.ok()) {
      results.emplace_back(std::move(recovering.region));
      continue;
    }
    if (recovering.region != nullptr) recovering.region->Abandon();
    results.emplace_back(recovering.status);
  }
  return results;
}

}  // namespace basalt::storage
