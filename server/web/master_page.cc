#include <absl/strings/ascii.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "common/spelling.h"
#include "coordination/zookeeper_coordinator.h"
#include "master/master.h"
#include "master/operations/operation.h"
#include "server/web/charts.h"
#include "server/web/overview.h"
#include "server/web/pages.h"
#include "server/web/units.h"

namespace basalt::web {
namespace {

using State = ServerView::State;

constexpr size_t kConcernsShown = 8;

std::string Uptime(const ServerName& server) { return UptimeText(static_cast<Timestamp>(server.start_code)); }

std::vector<Concern> Concerns(const Scene& scene, const Overview& cluster) {
  std::vector<Concern> concerns = ConcernsOf(scene.readiness);
  for (const auto& [name, server] : cluster.servers) {
    if (server.state == State::kSilent) {
      concerns.push_back(
          {Tone::kBad, fmt::format("Region server {} does not answer. Its regions move when its ZooKeeper "
                                   "session ends, or at once if you restart it.",
                                   name.Address())});
    } else if (server.state == State::kImpaired && scene.roles.region_server == nullptr) {
      concerns.push_back(
          {Tone::kBad, fmt::format("Region server {}: {}.", name.Address(), server.polled.vitals->trouble)});
    }
  }
  for (const ServerName& name : cluster.dead_servers) {
    concerns.push_back(
        {Tone::kWarning, fmt::format("Region server {} is dead. Start it again, or forget it with "
                                     "Admin.clearDeadServers.",
                                     name.Address())});
  }
  for (const TableView& table : cluster.tables)
    std::ranges::move(ConcernsOf(table), std::back_inserter(concerns));
  std::ranges::sort(concerns, [](const Concern& a, const Concern& b) {
    return std::tie(b.tone, a.text) < std::tie(a.tone, b.text);
  });
  if (concerns.size() > kConcernsShown) {
    concerns[kConcernsShown - 1].text = fmt::format("And {} more.", concerns.size() - kConcernsShown + 1);
    concerns.resize(kConcernsShown);
  }
  return concerns;
}

Html Facts(const Scene& scene) {
  return Fact("Master", scene.roles.name.Address()) + Fact("Up", UptimeText(scene.started)) +
         Fact("Data", scene.roles.root) + Fact("Cluster id", scene.roles.coordinator->Location().cluster_id);
}

Html Summary(const Scene& scene, const Overview& cluster) {
  Totals all;
  size_t user_tables = 0;
  size_t not_open = 0;
  for (const TableView& table : cluster.tables) {
    if (master::IsSystemTable(table.record.name())) continue;
    ++user_tables;
    for (const RegionView& region : table.regions) all.Add(region.stats);
    not_open +=
        table.regions.size() - table.Count(RegionCondition::kOpen) - table.Count(RegionCondition::kClosed);
  }
  const size_t dead = cluster.dead_servers.size();
  const size_t silent = std::ranges::count_if(
      cluster.servers, [](const auto& each) { return each.second.state == State::kSilent; });
  return Tiles(Tile("Live region servers", std::to_string(cluster.servers.size() - silent),
                    fmt::format("{} dead, {} silent", dead, silent),
                    dead + silent > 0 ? Tone::kWarning : Tone::kPlain) +
               Tile("Tables", std::to_string(user_tables), "besides the system's") +
               Tile("Regions", std::to_string(all.regions), fmt::format("{} not open", not_open),
                    not_open > 0 ? Tone::kWarning : Tone::kPlain) +
               LoadTiles(scene) + StorageTile(all));
}

Html ServersCard(const Scene& scene, const Overview& cluster) {
  const auto rate_of = [](const ServerView& server) {
    const Work& work = server.polled.latest;
    return server.polled.answers ? work.PerSecond(work.rows_read + work.rows_written) : 0;
  };
  double busiest = 0;
  for (const auto& [name, server] : cluster.servers) busiest = std::max(busiest, rate_of(server));
  Html rows;
  for (const auto& [name, server] : cluster.servers) {
    const Work& work = server.polled.latest;
    const double budget = server.polled.vitals ? server.polled.vitals->engine.memory_budget_bytes : 0;
    const double used = work.memstore_bytes + work.cache_bytes;
    rows += Markup(
        R"(<tr><td>{}<td>{}<td class="n">{}<td class="n">{}<td class="n">{}<td class="n">{}<td class="n">{}<td class="n">{})",
        ServerLink(scene, name, server.info_port(), "/rs-status"), BadgeFor(server.state), Uptime(name),
        server.totals.regions, BytesText(server.totals.store_file_bytes),
        DurationText(work.latency.QuantileSeconds(0.99)),
        Gauge(used / budget, fmt::format("{} of {}", BytesText(used), BytesText(budget))),
        Gauge(rate_of(server) / busiest, CountText(rate_of(server))));
  }
  for (const ServerName& name : cluster.dead_servers)
    rows += Markup(R"(<tr><td>{}<td>{}<td colspan="6">)", name.Address(), Badge(Tone::kBad, "dead"));
  return Card("servers", "Region servers",
              Grid({"Server", "State", "#Up", "#Regions", "#Store files", "#Latency, 99%", "#Memory budget",
                    "#Rows/s"},
                   rows, "No region server has joined."));
}

Html TablesCard(const Scene& scene, const Overview& cluster) {
  std::vector<const TableView*> tables;
  double busiest = 0;
  for (const TableView& table : cluster.tables) {
    tables.push_back(&table);
    busiest = std::max(busiest, table.totals.rows_per_second);
  }
  std::ranges::sort(tables, {}, [](const TableView* table) {
    return std::pair<bool, const TableName&>(master::IsSystemTable(table->record.name()),
                                             table->record.name());
  });
  const Paging paging(scene.request, tables.size());
  Html rows;
  for (size_t index = paging.first; index < paging.end; ++index) {
    const TableView& table = *tables[index];
    const Totals& totals = table.totals;
    std::string families;
    for (const FamilyDescriptor& family : table.record.schema.descriptor.families)
      families += (families.empty() ? "" : ", ") + Readable(family.name);
    const Tone tone = table.record.state == master::TableState::kEnabled    ? Tone::kGood
                      : table.record.state == master::TableState::kDisabled ? Tone::kPlain
                                                                            : Tone::kBusy;
    rows += Markup(
        R"(<tr><td>{}<td>{}<td class="wrap faint">{}<td class="n">{} of {}<td class="n">{}<td class="n">{}<td class="n">{})",
        TableLink(scene, table.record.name()),
        Badge(tone, absl::AsciiStrToLower(std::string(rpc::NameOf(table.record.state)))), families,
        table.Count(RegionCondition::kOpen), totals.regions, BytesText(totals.store_file_bytes),
        BytesText(totals.memstore_bytes),
        Gauge(totals.rows_per_second / busiest, CountText(totals.rows_per_second)));
  }
  return Card("tables", "Tables",
              Grid({"Table", "State", "Families", "#Open regions", "#Store files", "#Memstores", "#Rows/s"},
                   rows, ""),
              paging.links);
}

Html OperationsCard(const Scene& scene, const Overview& cluster) {
  Html rows;
  for (const TableView& table : cluster.tables) {
    if (table.totals.compacting == 0) continue;
    rows += Markup(R"(<tr><td>compaction of {}<td>{}<td>{}<td>)", Counted(table.totals.compacting, "region"),
                   TableLink(scene, table.record.name()), Badge(Tone::kBusy, "running"));
  }
  const Instant now = SystemClock().Steady();
  const auto seconds = [](Instant from, Instant to) {
    return std::chrono::duration<double>(to - from).count();
  };
  size_t running = 0;
  for (const master::Activity& activity :
       scene.roles.master->operations().cluster().reconciler.activities().List()) {
    Html state = Badge(Tone::kBusy, "running");
    if (activity.ended) {
      state = Markup(R"({} <span class="faint">{}</span>)",
                     activity.outcome.ok() ? Badge(Tone::kGood, "done") : Badge(Tone::kBad, "failed"),
                     AgeText(seconds(*activity.ended, now)));
    } else {
      ++running;
    }
    const size_t others = activity.tables.size() - 1;
    rows += Markup(R"(<tr><td>{}<td>{}{}<td>{}<td class="n">{})", activity.kind,
                   TableLink(scene, *activity.tables.begin()),
                   others > 0 ? fmt::format(" and {} more", others) : "", state,
                   DurationText(seconds(activity.began, activity.ended.value_or(now))));
    if (!activity.outcome.ok())
      rows += Markup(R"(<tr><td colspan="4" class="wrap bad">{})", activity.outcome.message());
  }
  for (const TableView& table : cluster.tables) running += table.totals.compacting;
  return Card("operations", "Operations",
              Grid({"Operation", "Table", "State", "#Took"}, rows, "None so far."),
              Markup(R"(<span class="faint">{} running</span>)", running));
}

Html MastersCard(const Scene& scene) {
  const Roles& roles = scene.roles;
  Html rows;
  const auto add = [&](const ServerName& name, uint16_t info_port, const Html& badge) {
    rows += Markup(R"(<tr><td>{}<td>{}<td class="n">{})",
                   ServerLink(scene, name, info_port, "/master-status"), badge, Uptime(name));
  };
  if (const std::optional<ServerName> active = roles.coordinator->Location().master)
    add(*active, roles.membership != nullptr ? roles.membership->MasterInfoPort() : 0,
        Badge(Tone::kGood, "active"));
  for (const ServerName& backup : roles.coordinator->BackupMasters())
    add(backup, 0, Badge(Tone::kPlain, "backup"));
  return Card("masters", "Masters", Grid({"Master", "Role", "#Up"}, rows, "There is none."));
}

}  // namespace

HttpResponse MasterPage(const Scene& scene) {
  const Roles& roles = scene.roles;
  if (roles.coordinator == nullptr) return Starting(scene);
  if (roles.master_rpc == nullptr) return Elsewhere(scene, "Not a master", "This is a region server.", 404);
  if (roles.master == nullptr) {
    return Document(scene, "Backup master",
                    Banner("Backup master", Facts(scene), ConcernsOf(scene.readiness), "Standing by") +
                        MastersCard(scene));
  }
  Overview cluster(scene);
  cluster.AddAllTables();
  const std::string_view title = roles.membership != nullptr ? "Cluster" : "Standalone server";
  return Document(scene, title,
                  Banner(title, Facts(scene), Concerns(scene, cluster)) + Summary(scene, cluster) +
                      Charts(scene) + ServersCard(scene, cluster) + TablesCard(scene, cluster) +
                      SideBySide(OperationsCard(scene, cluster) + MastersCard(scene)) + SlowCallsCard(scene));
}

}  // namespace basalt::web
