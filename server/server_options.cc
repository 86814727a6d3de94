#include "server/server_options.h"

#include <algorithm>
#include <limits>
#include <thread>

#include "common/errors.h"
#include "common/setting.h"
#include "coordination/discovery_client.h"
#include "master/table_rules.h"
#include "rpc/access.h"
#include "rpc/server.h"
#include "server/machine.h"
#include "server/root_folder.h"

namespace basalt::server {
namespace {

constexpr int64_t kKibibyte = 1024;
constexpr int64_t kMebibyte = 1024 * kKibibyte;
constexpr int64_t kMaxInt = std::numeric_limits<int32_t>::max();
constexpr int64_t kSmallestBudget = 16 * kMebibyte;
constexpr std::string_view kBuiltInEndpoint = "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint";

const ServerOptions kDefaults;
const regionserver::RegionServerOptions& kServer = kDefaults.region_server;
const storage::EngineOptions& kEngine = kServer.engine;

constexpr std::string_view kCalls = "Calls";
const NumberSetting kMaxRequest(kCalls, "hbase.ipc.max.request.size", kDefaults.max_request_bytes,
                                {-1, kMaxInt}, "The largest request; 0 or -1 is no limit");
const NumberSetting kMaxPending(
    kCalls, rpc::kPendingBytesKey, kDefaults.max_pending_bytes, {kMebibyte},
    "What a port's connections [share](limits.md#shared-memory) for large requests");
const NumberSetting kMaxUnsent(
    kCalls, rpc::kUnsentBytesKey, kDefaults.max_unsent_bytes, {kMebibyte},
    "What a port's connections [share](limits.md#shared-memory) for large replies");
const NumberSetting kHandlers(kCalls, "hbase.regionserver.handler.count", kServer.worker_threads, {1, 4096},
                              "Threads for calls that wait for the disk, and as many for scans");
const DurationSetting kScannerLease(kCalls, "hbase.client.scanner.timeout.period", kServer.scanner_lease,
                                    "A scanner's lease");
const DurationSetting kSlowCall(
    kCalls, "hbase.ipc.warn.response.time", std::chrono::seconds(1),
    "A call that takes this long is [logged as slow](monitoring.md#slow-calls); -1 logs none", -1);
const NumberSetting kMaxResult(kCalls, "hbase.server.scanner.max.result.size", kServer.max_result_bytes, {1},
                               "Where a reply to a scan or a batch ends");
const NumberSetting kEventLoops(kCalls, "basalt.rpc.event.loops", "half the cores, or 2", {1, 256},
                                "Threads that serve the region server's connections");
const NumberSetting kMaxConnections(kCalls, "basalt.rpc.max.connections", kDefaults.max_connections,
                                    {1, kMaxInt}, "For each RPC port");
const NumberSetting kMaxScanners(kCalls, "basalt.scanner.max.count", kServer.max_open_scanners, {1, kMaxInt},
                                 "Scanners that may be open at once");
const NumberSetting kMaxCell(kCalls, "hbase.server.keyvalue.maxsize", kEngine.max_cell_bytes, {-1, kMaxInt},
                             "The largest cell; 0 or -1 is no limit");
const NumberSetting kMaxRow(kCalls, "hbase.table.max.rowsize", kEngine.max_row_bytes, {1},
                            "The largest row that a read returns in one piece");

constexpr std::string_view kStorage = "Storage";
const NumberSetting kBudget(
    kStorage, "basalt.memory.budget", "a quarter of the machine or its cgroup", {kSmallestBudget},
    "For memstores, the block cache and calls together. The system tables may take up to "
    "64 MiB more");
const NumberSetting kFlushSize(kStorage, "hbase.hregion.memstore.flush.size", kEngine.flush_bytes, {1},
                               "A region flushes at this size, unless its table has `MEMSTORE_FLUSHSIZE`");
const NumberSetting kSplitSize(
    kStorage, "hbase.hregion.max.filesize", kEngine.split_bytes, {1},
    "A region splits when a family outgrows this, unless its table has `MAX_FILESIZE`");
const NumberSetting kCompactionThreshold(kStorage, "hbase.hstore.compactionThreshold",
                                         kEngine.compaction_trigger_runs, {2, kMaxInt},
                                         "A store with this many runs is considered for compaction");
const NumberSetting kCompactionMin(kStorage, "hbase.hstore.compaction.min",
                                   "`hbase.hstore.compactionThreshold`", {2, kMaxInt},
                                   "The newer name of `hbase.hstore.compactionThreshold`");
const NumberSetting kMaxLog(
    kStorage, "basalt.wal.max.size", kEngine.max_log_bytes, {kMebibyte},
    "Past this much unflushed log, the oldest region flushes. It bounds the time of recovery");
const NumberSetting kLogSegment(kStorage, "basalt.wal.segment.size", kEngine.log_segment_bytes,
                                {64 * kKibibyte, kMaxInt}, "The size of a log file");
const NumberSetting kStoreFile(kStorage, "basalt.storefile.size", kEngine.store_file_bytes, {64 * kKibibyte},
                               "The size at which a store file is cut");
const NumberSetting kBlock(kStorage, "basalt.storefile.block.size", kEngine.block_bytes,
                           {kKibibyte, 16 * kMebibyte}, "For families that keep HBase's default `BLOCKSIZE`");
const NumberSetting kReserve(kStorage, "basalt.disk.reserve", kEngine.reserved_disk_bytes, {},
                             "Writes are refused when less than this, plus room to flush, is free");

constexpr std::string_view kSnapshots = "Snapshots";
const NumberSetting kSnapshotTtl(
    kSnapshots, "hbase.master.snapshot.ttl", kDefaults.master.snapshot_ttl.count(), {-1},
    "In seconds, the TTL of a snapshot that is taken without one; 0 or -1 is none");
const DurationSetting kSnapshotCleanup(kSnapshots, "hbase.master.cleaner.snapshot.interval",
                                       kDefaults.master.snapshot_cleanup_period,
                                       "How often expired snapshots are deleted");

constexpr std::string_view kTables = "Tables";
const FlagSetting kSanityChecks(
    kTables, master::kSanityChecksKey, true,
    "`false` allows very small `BLOCKSIZE`, `MAX_FILESIZE` and `MEMSTORE_FLUSHSIZE`");
const Setting kSplitRules[] = {
    {kTables, master::kSplitPolicyKey, "", "One of HBase's own [split policies](regions.md#split)"},
    {kTables, master::kSplitRestrictionKey, "",
     "`KeyPrefix` or `DelimitedKeyPrefix` keeps related rows in one region"},
    {kTables, master::kSplitPrefixLengthKey, "", "For `KeyPrefix`, in bytes"},
    {kTables, master::kSplitDelimiterKey, "", "For `DelimitedKeyPrefix`"},
};

constexpr std::string_view kJavaCode =
    "Java coprocessors. `MultiRowMutationEndpoint` is built in, and may be named";
const Setting kCoprocessors[] = {
    {rpc::kRefusedTopic, "hbase.coprocessor.region.classes", "", kJavaCode},
    {rpc::kRefusedTopic, "hbase.coprocessor.user.region.classes", "", kJavaCode},
    {rpc::kRefusedTopic, "hbase.coprocessor.regionserver.classes", "", kJavaCode},
    {rpc::kRefusedTopic, "hbase.coprocessor.master.classes", "", kJavaCode},
    {rpc::kRefusedTopic, "hbase.coprocessor.wal.classes", "", kJavaCode},
};

// HBase takes zero or less to mean no limit.
Result<int64_t> ReadLimit(const Configuration& configuration, const NumberSetting& setting) {
  BASALT_ASSIGN(const int64_t limit, setting.From(configuration));
  return limit > 0 ? limit : kMaxInt;
}

Status ReadCalls(const Configuration& configuration, ServerOptions& options) {
  regionserver::RegionServerOptions& server = options.region_server;
  BASALT_ASSIGN(options.max_request_bytes, ReadLimit(configuration, kMaxRequest));
  BASALT_ASSIGN(options.max_pending_bytes, kMaxPending.From(configuration));
  BASALT_ASSIGN(options.max_unsent_bytes, kMaxUnsent.From(configuration));
  BASALT_ASSIGN(options.event_loops,
                kEventLoops.From(configuration, std::max(2U, std::thread::hardware_concurrency() / 2)));
  BASALT_ASSIGN(options.max_connections, kMaxConnections.From(configuration));
  BASALT_ASSIGN(const std::chrono::milliseconds slow_call_time, kSlowCall.From(configuration));
  if (slow_call_time.count() >= 0) options.slow_call_time = slow_call_time;
  BASALT_ASSIGN(server.worker_threads, kHandlers.From(configuration));
  BASALT_ASSIGN(server.scanner_lease, kScannerLease.From(configuration));
  BASALT_ASSIGN(server.max_result_bytes, kMaxResult.From(configuration));
  BASALT_ASSIGN(server.max_open_scanners, kMaxScanners.From(configuration));
  BASALT_ASSIGN(server.engine.max_cell_bytes, ReadLimit(configuration, kMaxCell));
  BASALT_ASSIGN(server.engine.max_row_bytes, kMaxRow.From(configuration));
  return {};
}

Status ReadStorage(const Configuration& configuration, storage::EngineOptions& engine) {
  BASALT_ASSIGN(engine.memory_budget_bytes,
                kBudget.From(configuration, std::max<int64_t>(UsableMemoryBytes() / 4, kSmallestBudget)));
  BASALT_ASSIGN(engine.flush_bytes, kFlushSize.From(configuration));
  BASALT_ASSIGN(engine.split_bytes, kSplitSize.From(configuration));
  BASALT_ASSIGN(const int64_t threshold, kCompactionThreshold.From(configuration));
  BASALT_ASSIGN(engine.compaction_trigger_runs, kCompactionMin.From(configuration, threshold));
  BASALT_ASSIGN(engine.max_log_bytes, kMaxLog.From(configuration));
  BASALT_ASSIGN(engine.log_segment_bytes, kLogSegment.From(configuration));
  BASALT_ASSIGN(engine.store_file_bytes, kStoreFile.From(configuration));
  BASALT_ASSIGN(engine.block_bytes, kBlock.From(configuration));
  BASALT_ASSIGN(engine.reserved_disk_bytes, kReserve.From(configuration));
  return {};
}

// Without one, data would be less guarded, or less kept up, than its owner believes.
Status RefuseCoprocessors(const Configuration& configuration) {
  for (const Setting& setting : kCoprocessors) {
    for (const std::string& name : configuration.GetList(setting.key())) {
      if (name.substr(0, name.find('|')) == kBuiltInEndpoint) continue;
      return Error(ErrorCode::kUnsupported,
                   "{}={} asks for a Java coprocessor, which Basalt does not support", setting.key(), name);
    }
  }
  return {};
}

}  // namespace

rpc::ServerOptions ServerOptions::RpcOptions(const Address& address, size_t loops) const {
  return {.host = address.bind_host,
          .port = address.port,
          .loops = loops,
          .max_request_bytes = max_request_bytes,
          .max_pending_bytes = max_pending_bytes,
          .max_unsent_bytes = max_unsent_bytes,
          .listener = {.max_connections = max_connections},
          .slow_call_time = slow_call_time,
          .tls = tls};
}

Result<ServerOptions> ServerOptions::From(const Configuration& configuration, const std::string& data_folder,
                                          Deployment deployment) {
  BASALT_TRY(rpc::RefuseUnsupportedSecurity(configuration));
  BASALT_TRY(RefuseCoprocessors(configuration));
  ServerOptions options{.lock_root = true};
  BASALT_ASSIGN(options.root, ResolveRoot(configuration, data_folder));
  BASALT_ASSIGN(const auto quorum, coordination::Quorum::From(configuration));
  options.parent_znode = quorum.parent_znode;
  BASALT_ASSIGN(options.discovery_address, ReadAddress(configuration, Port::kDiscovery, deployment));
  BASALT_ASSIGN(options.master_address, ReadAddress(configuration, Port::kMaster, deployment));
  BASALT_ASSIGN(options.region_server_address, ReadAddress(configuration, Port::kRegionServer, deployment));
  BASALT_TRY(ReadCalls(configuration, options));
  BASALT_TRY(ReadStorage(configuration, options.region_server.engine));
  BASALT_ASSIGN(const int64_t snapshot_ttl, kSnapshotTtl.From(configuration));
  options.master.snapshot_ttl = std::chrono::seconds(snapshot_ttl);
  BASALT_ASSIGN(options.master.snapshot_cleanup_period, kSnapshotCleanup.From(configuration));
  for (const std::string_view key : master::kTableRuleKeys) {
    if (const auto value = configuration.Find(key)) options.master.table_defaults.emplace(key, *value);
  }
  BASALT_TRY(kSanityChecks.Check(configuration));
  BASALT_TRY(master::SplitPolicy::Of({}, options.master.table_defaults).status());
  return options;
}

}  // namespace basalt::server
