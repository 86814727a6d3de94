#include "master/master.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "common/errors.h"
#include "common/log.h"
#include "master/chores.h"
#include "master/repair.h"
#include "master/root.h"
#include "master/service/master_service.h"
#include "regionserver/region_server.h"
#include "rpc/server.h"
#include "storage/manifest/manifest.h"

namespace basalt::master {
namespace {

// An operation holds a thread until it has finished.
constexpr size_t kWorkerThreads = 32;
constexpr std::chrono::milliseconds kPauseForZooKeeper(100);

regionserver::RegionServerOptions SystemServerOptions(const MasterOptions& options,
                                                      std::function<bool()> holds_lease) {
  regionserver::RegionServerOptions system{.name = options.name,
                                           .holds_lease = std::move(holds_lease),
                                           .worker_threads = 4,
                                           .info_port = options.info_port};
  storage::EngineOptions& engine = system.engine;
  engine.root = options.root;
  engine.server = options.name.ToString();
  engine.memory_budget_bytes = uint64_t{64} << 20;
  engine.flush_bytes = uint64_t{4} << 20;
  engine.max_log_bytes = uint64_t{8} << 20;
  engine.log_segment_bytes = uint64_t{1} << 20;
  engine.reserved_disk_bytes = uint64_t{2} << 20;
  engine.holds_system_tables = true;
  engine.background_work = options.background_work;
  engine.on_fatal_error = options.on_fatal_error;
  engine.is_stopping = options.is_stopping;
  return system;
}

class ActiveMaster final : public Master {
 public:
  ActiveMaster(FileSystem& file_system, Clock& clock, rpc::Server& server,
               coordination::Coordinator& coordinator, MasterOptions options)
      : file_system_(file_system),
        clock_(clock),
        server_(server),
        coordinator_(coordinator),
        options_(std::move(options)),
        layout_(options_.root) {}

  ~ActiveMaster() override { StopWork(); }

  Status Start(RegionHost& region_server) {
    BASALT_ASSIGN(CatalogEdit system_records,
                  Load([] { return true; },
                       [&] {
                         BASALT_ASSIGN(const auto logs, ServersWithOpenLogs(file_system_, layout_));
                         return FenceServers(file_system_, layout_, logs,
                                             {options_.name, region_server.name()});
                       }));
    servers_->Add(Borrow(region_server));
    servers_->Admit(region_server.name());
    BASALT_TRY(Recover(std::move(system_records)));
    BASALT_TRY(coordinator_.PublishLocation({cluster_id_, options_.name, options_.name}));
    Serve();
    return {};
  }

  Status TakeOver(coordination::ClusterCoordinator& coordinator, Connector connect) {
    const auto holds_lease = [&coordinator] { return coordinator.HoldsLease(); };
    const auto patiently = [&](absl::FunctionRef<Status()> step) {
      Status status = step();
      for (; status.code() == ErrorCode::kUnreachable && holds_lease(); status = step())
        SystemClock().Sleep(kPauseForZooKeeper);
      return status;
    };
    const auto fence = [&] {
      return FenceTheDead(file_system_, layout_, coordinator, options_.name).status();
    };
    BASALT_ASSIGN(CatalogEdit system_records, Load(holds_lease, [&] { return patiently(fence); }));
    BASALT_TRY(reconciler_->Carry("start", std::move(system_records)));
    for (const TableRecord& table : catalog_->Tables()) reconciler_->Unsettle(table.name());

    watch_.emplace(file_system_, layout_, clock_, coordinator, std::move(connect), runner_->cluster(),
                   *chores_, options_);
    BASALT_TRY(patiently([&] { return watch_->Start(); }));
    BASALT_TRY(
        patiently([&] { return coordinator.PublishLocation({cluster_id_, options_.name, options_.name}); }));
    Serve();
    return {};
  }

  Status Stop() override {
    StopWork();
    return CloseAllRegions(*system_server_);
  }

  OperationRunner& operations() override { return *runner_; }
  const Traffic& traffic() override { return balancer_->traffic(); }
  Status DoChores() override { return chores_->DoRound(); }

 private:
  // Opens and reads the system tables, and returns their records. The master's own log exists before `fence`
  // runs, so that a successor cannot overlook it.
  Result<CatalogEdit> Load(const std::function<bool()>& holds_lease, absl::FunctionRef<Status()> fence) {
    BASALT_TRY(CheckRepairIsFinished(file_system_, layout_));
    BASALT_ASSIGN(std::optional<std::string> cluster_id, ReadClusterId(file_system_, layout_));
    BASALT_ASSIGN(system_server_,
                  regionserver::RegionServer::Start(file_system_, clock_, server_,
                                                    SystemServerOptions(options_, holds_lease)));
    BASALT_TRY(fence());
    BASALT_ASSIGN(CatalogEdit system_records, OpenSystemTables(/*may_create=*/!cluster_id));
    if (!cluster_id) {
      BASALT_ASSIGN(cluster_id, CreateClusterId(file_system_, layout_));
    }
    cluster_id_ = *cluster_id;

    BASALT_TRY(namespaces_.emplace(*namespace_table_).Load());
    BASALT_ASSIGN(MetaContents contents, ReadMeta(*meta_table_));
    catalog_.emplace(*meta_table_, std::move(contents), clock_, coordinator_);
    servers_.emplace(*system_server_, options_.servers_to_wait_for);
    reconciler_.emplace(*catalog_, *servers_);
    // After its log has failed, meta may hold a snapshot that the catalog does not know.
    const auto knows_meta = [this, holds_lease] {
      return holds_lease() && system_server_->engine().log().failure().ok();
    };
    collector_.emplace(file_system_, layout_, *catalog_, knows_meta);
    snapshots_.emplace(file_system_, clock_, *catalog_, *collector_, options_);
    runner_.emplace(
        Cluster{*catalog_, *namespaces_, *servers_, *reconciler_, *snapshots_, options_.table_defaults},
        system_records.regions.front().epoch);
    chores_.emplace(*runner_, *collector_, balancer_.emplace(*runner_), options_);
    return system_records;
  }

  void Serve() {
    ServeMaster({server_, workers_, *runner_, *chores_, *balancer_, watch_ ? &*watch_ : nullptr, coordinator_,
                 clock_, options_});
    if (options_.background_work) chores_->Start();
  }

  // Nothing records a system region's epoch but its own folder. A start that was cut short may have left a
  // store file there under an epoch that no manifest knows.
  Result<storage::Epoch> NextEpoch(const std::string& region) {
    BASALT_ASSIGN(const auto manifest, storage::LoadManifest(file_system_, layout_, region));
    if (!manifest) return storage::Epoch{1};
    BASALT_ASSIGN(const auto entries, file_system_.List(layout_.RegionFolder(region)));
    storage::Epoch latest = manifest->epoch;
    for (const FolderEntry& entry : entries) {
      if (const auto file = storage::Layout::ParseStoreFileName(region, entry.name))
        latest = std::max(latest, file->epoch);
    }
    return latest + 1;
  }

  // Returns their records, meta's first.
  Result<CatalogEdit> OpenSystemTables(bool may_create) {
    CatalogEdit records{
        .tables = {MetaTable(), NamespaceTable()},
        .regions = {RegionRecord::For(RegionInfo::Meta()), RegionRecord::For(NamespaceRegion())}};
    std::vector<storage::RegionOpening> openings;
    for (RegionRecord& region : records.regions) {
      BASALT_ASSIGN(region.epoch, NextEpoch(region.encoded_name));
      region.state = RegionState::kOpen;
      region.server = options_.name;
      region.created = true;
      openings.push_back({region.info, records.tables[openings.size()].schema, region.epoch, may_create});
    }
    for (const Status& status : system_server_->OpenRegions(openings)) BASALT_TRY(status);
    for (const RegionRecord& record : records.regions) {
      BASALT_ASSIGN(auto region, system_server_->FindRegion(record.encoded_name));
      (record.info.IsMeta() ? meta_table_ : namespace_table_).emplace(std::move(region), record.epoch);
    }
    return records;
  }

  // All tables at once, so that each dead log is read once.
  Status Recover(CatalogEdit intent) {
    for (TableRecord& table : catalog_->Tables()) {
      if (!IsSystemTable(table.name())) intent.tables.push_back(std::move(table));
    }
    const Status status = reconciler_->Carry("start", std::move(intent));
    // A region that is damaged or has no room to replay its log need not keep the others from being served.
    const bool is_disk_fault = status.code() == ErrorCode::kNoSpace ||
                               status.code() == ErrorCode::kCorruption ||
                               status.code() == ErrorCode::kIoError;
    const bool can_go_on = is_disk_fault && !reconciler_->UnsettledTables().empty() &&
                           system_server_->engine().log().failure().ok();
    if (can_go_on) LogError("{}; will try again", status.message());
    return can_go_on ? Status() : status;
  }

  void StopWork() {
    server_.Stop();
    // Before the rest, which may be waiting for a server that does not answer.
    if (watch_) watch_->Stop();
    workers_.Stop();
    if (chores_) chores_->Stop();
  }

  FileSystem& file_system_;
  Clock& clock_;
  rpc::Server& server_;
  coordination::Coordinator& coordinator_;
  const MasterOptions options_;
  const storage::Layout layout_;

  // A start fills these in, and each may use those above it.
  std::string cluster_id_;
  std::unique_ptr<regionserver::RegionServer> system_server_;
  std::optional<SystemTable> meta_table_;
  std::optional<SystemTable> namespace_table_;
  std::optional<Namespaces> namespaces_;
  std::optional<Catalog> catalog_;
  std::optional<ServerSet> servers_;
  std::optional<Reconciler> reconciler_;
  std::optional<GarbageCollector> collector_;
  std::optional<Snapshots> snapshots_;
  std::optional<OperationRunner> runner_;
  std::optional<Balancer> balancer_;
  std::optional<Chores> chores_;
  std::optional<ServerWatch> watch_;
  ThreadPool workers_{"master", kWorkerThreads};
};

}  // namespace

Result<std::unique_ptr<Master>> Master::Start(FileSystem& file_system, Clock& clock, rpc::Server& server,
                                              coordination::Coordinator& coordinator,
                                              RegionHost& region_server, MasterOptions options) {
  options.servers_to_wait_for = 1;
  auto master = std::make_unique<ActiveMaster>(file_system, clock, server, coordinator, std::move(options));
  BASALT_TRY(master->Start(region_server));
  return master;
}

Result<std::unique_ptr<Master>> Master::TakeOver(FileSystem& file_system, Clock& clock, rpc::Server& server,
                                                 coordination::ClusterCoordinator& coordinator,
                                                 Connector connect, MasterOptions options) {
  auto master = std::make_unique<ActiveMaster>(file_system, clock, server, coordinator, std::move(options));
  BASALT_TRY(master->TakeOver(coordinator, std::move(connect)));
  return master;
}

}  // namespace basalt::master
