#include "regionserver/region_server.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "common/errors.h"
#include "common/mutex.h"
#include "common/thread_pool.h"
#include "regionserver/call_subjects.h"
#include "regionserver/commit_queue.h"
#include "regionserver/dispatcher.h"
#include "regionserver/region_load.h"
#include "regionserver/services.h"
#include "rpc/call_meter.h"
#include "rpc/server.h"

namespace basalt::regionserver {
namespace {

// A flush spends much of its time waiting for syncs, so a few run at once.
constexpr size_t kParallelFlushes = 8;
// Calls check the lease themselves; this only frees what forgotten scanners hold.
constexpr std::chrono::seconds kLeaseSweepPeriod{1};

// Keeps a request that is repeated while the first one is still at work from opening or closing a region
// twice.
class RegionLocks {
 public:
  class Guard {
   public:
    Guard(RegionLocks& locks, std::span<const std::string> names) : locks_(locks), names_(names) {
      locks_.Lock(names_);
    }
    ~Guard() { locks_.Unlock(names_); }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    RegionLocks& locks_;
    std::span<const std::string> names_;
  };

 private:
  void Lock(std::span<const std::string> names) {
    const MutexLock lock(mutex_);
    while (AnyIsLocked(names)) unlocked_.Wait(mutex_);
    locked_.insert(names.begin(), names.end());
  }

  void Unlock(std::span<const std::string> names) {
    const MutexLock lock(mutex_);
    for (const std::string& name : names) locked_.erase(name);
    unlocked_.NotifyAll();
  }

  bool AnyIsLocked(std::span<const std::string> names) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (const std::string& name : names) {
      if (locked_.contains(name)) return true;
    }
    return false;
  }

  Mutex mutex_;
  ConditionVariable unlocked_;
  absl::flat_hash_set<std::string> locked_ ABSL_GUARDED_BY(mutex_);
};

std::vector<Status> ForEachInParallel(size_t count, absl::FunctionRef<Status(size_t)> work) {
  std::vector<Status> outcomes(count);
  ParallelFor(count, kParallelFlushes, [&](size_t index) { outcomes[index] = work(index); });
  return outcomes;
}

Status FirstError(const std::vector<Status>& outcomes) {
  for (const Status& outcome : outcomes) BASALT_TRY(outcome);
  return {};
}

// What clients are told of a region that could not be opened, if the cause is the disk's.
Status FaultOf(const RegionInfo& region, const Status& opening) {
  const bool is_damaged = opening.code() == ErrorCode::kCorruption;
  if (!is_damaged && opening.code() != ErrorCode::kNoSpace && opening.code() != ErrorCode::kIoError)
    return {};
  // An I/O error may pass, or the region be moved, so clients look for it again.
  return Error(opening.code() == ErrorCode::kIoError ? ErrorCode::kNotServingRegion : opening.code(),
               "region {} of table {} cannot be opened: {}{}", region.EncodedName(), region.table.ToString(),
               opening.message(), is_damaged ? "; try `basalt repair`" : "");
}

using CommitQueues = std::vector<std::unique_ptr<CommitQueue>>;

class LocalRegionServer final : public RegionServer {
 public:
  LocalRegionServer(Clock& clock, rpc::Server& server, RegionServerOptions options, CommitQueues commits,
                    std::unique_ptr<storage::Engine> engine)
      : server_(server),
        options_(std::move(options)),
        commits_(std::move(commits)),
        engine_(std::move(engine)),
        regions_(server.loop_count()),
        scanners_(clock, *engine_, options_),
        rows_(clock),
        state_{options_, clock, *engine_, regions_, scanners_, rows_},
        admin_workers_("rpc-admin", options_.worker_threads),
        dispatcher_(*engine_, options_.worker_threads, commits_, options_.holds_lease) {
    RegisterClientService(server, state_, dispatcher_);
    RegisterAdminService(server, state_, admin_workers_);
    server.meter().SetDescriber([this](const rpc::Message& request) { return SubjectOf(request, regions_); });
    server.loop(0).Post([this] { SweepLeases(); });
  }

  ~LocalRegionServer() override {
    server_.Stop();
    admin_workers_.Stop();
    dispatcher_.Stop();
    // Commits hold regions, which must go before the engine; the queues must outlast its log.
    for (const auto& queue : commits_) queue->Clear();
  }

  const ServerName& name() const override { return options_.name; }
  storage::Engine& engine() override { return *engine_; }
  Result<RegionPtr> FindRegion(std::string_view encoded_name) const override {
    return regions_.Find(encoded_name);
  }

  std::vector<Status> OpenRegions(std::span<const storage::RegionOpening> openings) override {
    std::vector<std::string> names;
    for (const auto& opening : openings) names.push_back(opening.info.EncodedName());
    const RegionLocks::Guard guard(locks_, names);

    std::vector<storage::RegionOpening> closed;
    std::vector<size_t> places;
    for (size_t index = 0; index < openings.size(); ++index) {
      if (regions_.Find(names[index]).ok()) continue;
      closed.push_back(openings[index]);
      places.push_back(index);
    }
    std::vector<Status> outcomes(openings.size());
    const std::vector<Result<RegionPtr>> opened = engine_->OpenRegions(closed);
    for (size_t index = 0; index < opened.size(); ++index) {
      outcomes[places[index]] = opened[index].status();
      if (opened[index].ok()) regions_.Add(*opened[index]);
      regions_.SetFault(names[places[index]], FaultOf(closed[index].info, opened[index].status()));
    }
    return outcomes;
  }

  std::vector<Status> CloseRegions(std::span<const std::string> names) override {
    const RegionLocks::Guard guard(locks_, names);
    return ForEachInParallel(names.size(), [&](size_t index) -> Status {
      regions_.SetFault(names[index], {});
      const Result<RegionPtr> region = regions_.Find(names[index]);
      if (!region.ok()) return {};
      BASALT_TRY(engine_->CloseRegion(**region));
      regions_.Remove(**region);
      scanners_.ReleaseRegion(**region);
      return {};
    });
  }

  Status ChangeSchema(const TableSchema& schema) override {
    std::vector<RegionPtr> regions = regions_.All();
    std::erase_if(regions,
                  [&](const RegionPtr& region) { return region->info().table != schema.descriptor.name; });
    return FirstError(ForEachInParallel(regions.size(),
                                        [&](size_t index) { return regions[index]->ChangeSchema(schema); }));
  }

  Status FlushRegions(std::span<const std::string> names) override {
    return FirstError(ForEachInParallel(names.size(), [&](size_t index) -> Status {
      BASALT_ASSIGN(const RegionPtr region, regions_.Find(names[index]));
      return region->Flush();
    }));
  }

  Result<std::optional<std::string>> FindSplitRow(const std::string& name) override {
    BASALT_ASSIGN(const RegionPtr region, regions_.Find(name));
    return region->FindSplitRow();
  }

  Result<std::vector<RegionLoad>> RegionLoads() override {
    std::vector<RegionLoad> loads;
    for (const RegionPtr& region : regions_.All()) loads.push_back(LoadOf(*region));
    return loads;
  }

  Result<Vitals> ReadVitals(Samples samples) override {
    const Status leased = CheckLease();
    Vitals vitals{.trouble = (leased.ok() ? engine_->CheckHealth() : leased).message(),
                  .info_port = options_.info_port,
                  .resident_bytes = ProcessUsage::Now().resident_bytes,
                  .rows_read = rows_.rows(Access::kRead),
                  .rows_written = rows_.rows(Access::kWrite),
                  .engine = engine_->Stats()};
    for (const rpc::MethodCounts& counts : server_.meter().Counts()) {
      if (counts.service == rpc::kClientService) vitals.latency += counts.latency;
    }
    if (samples == Samples::kTake) vitals.samples = rows_.TakeSamples();
    return vitals;
  }

  Result<RowPreview> PreviewRows(const std::string& name, const std::string& first_row,
                                 uint32_t count) override {
    BASALT_TRY(CheckLease());
    BASALT_ASSIGN(const RegionPtr region, regions_.Find(name));
    return regionserver::PreviewRows(*region, first_row, count, state_.clock);
  }

 private:
  Status CheckLease() const {
    if (!options_.holds_lease || options_.holds_lease()) return {};
    return {ErrorCode::kNotServingRegion,
            "it has lost touch with ZooKeeper, and refuses calls; check ZooKeeper and the network to it"};
  }

  void SweepLeases() {
    scanners_.Sweep();
    server_.loop(0).RunAfter(kLeaseSweepPeriod, [this] { SweepLeases(); });
  }

  rpc::Server& server_;
  const RegionServerOptions options_;
  const CommitQueues commits_;
  const std::unique_ptr<storage::Engine> engine_;
  OnlineRegions regions_;
  RegionLocks locks_;
  ScannerLeases scanners_;
  RowMeter rows_;
  const ServerState state_;
  ThreadPool admin_workers_;
  Dispatcher dispatcher_;
};

}  // namespace

Result<std::unique_ptr<RegionServer>> RegionServer::Start(FileSystem& file_system, Clock& clock,
                                                          rpc::Server& server, RegionServerOptions options) {
  if (options.worker_threads == 0 || options.scanner_lease.count() <= 0) {
    return Status(ErrorCode::kInvalidArgument,
                  "a region server needs a worker thread and a scanner lease above 0 ms");
  }
  CommitQueues commits;
  std::vector<CommitQueue*> to_wake;
  for (size_t index = 0; index < server.loop_count(); ++index) {
    commits.push_back(std::make_unique<CommitQueue>(server.loop(index)));
    to_wake.push_back(commits.back().get());
  }
  options.engine.on_log_progress = [to_wake] {
    for (CommitQueue* const queue : to_wake) queue->OnLogProgress();
  };
  BASALT_ASSIGN(auto engine, storage::Engine::Start(file_system, clock, options.engine));
  return std::make_unique<LocalRegionServer>(clock, server, std::move(options), std::move(commits),
                                             std::move(engine));
}

}  // namespace basalt::regionserver
