#include "server/web/overview.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/spelling.h"
#include "master/balancer/traffic.h"
#include "master/master.h"
#include "master/operations/operation.h"
#include "server/web/units.h"

namespace basalt::web {
namespace {

using State = ServerView::State;
using Look = std::pair<std::string_view, Tone>;

Look LookOf(RegionCondition condition) {
  constexpr std::array<Look, 5> kLooks = {{{"open", Tone::kGood},
                                           {"opening", Tone::kBusy},
                                           {"closed", Tone::kPlain},
                                           {"unassigned", Tone::kWarning},
                                           {"unavailable", Tone::kBad}}};
  return kLooks[static_cast<size_t>(condition)];
}

Look LookOf(State state) {
  constexpr std::array<Look, 5> kLooks = {{{"serving", Tone::kGood},
                                           {"joining", Tone::kBusy},
                                           {"decommissioned", Tone::kPlain},
                                           {"impaired", Tone::kBad},
                                           {"silent", Tone::kBad}}};
  return kLooks[static_cast<size_t>(state)];
}

}  // namespace

void Totals::Add(const storage::RegionStats& stats, double rate) {
  ++regions;
  store_files += stats.store_files;
  store_file_bytes += stats.store_file_bytes;
  memstore_bytes += stats.memstore_bytes;
  if (stats.compaction) ++compacting;
  rows_per_second += rate;
}

size_t TableView::Count(RegionCondition condition) const {
  return std::ranges::count(regions, condition, &RegionView::condition);
}

Overview::Overview(const Scene& scene) : master_(*scene.roles.master) {
  const master::ServerSet& set = master_.operations().cluster().servers;
  dead_servers = set.Dead();
  for (const master::HostPtr& host : set.All()) servers.try_emplace(host->name());
  for (const master::HostPtr& host : set.Admitted()) servers[host->name()].state = State::kServing;
  const std::set<ServerName> decommissioned = set.Decommissioned();
  std::map<ServerName, Timeline::Server> polled = scene.timeline.Servers();
  for (auto& [name, server] : servers) {
    server.polled = std::move(polled[name]);
    if (decommissioned.contains(name)) server.state = State::kDecommissioned;
    if (server.polled.vitals && !server.polled.vitals->trouble.empty()) server.state = State::kImpaired;
    if (!server.polled.answers) server.state = State::kSilent;
  }
}

void Overview::AddTable(master::TableRecord record) {
  const master::Cluster& cluster = master_.operations().cluster();
  TableView& table = tables.emplace_back(TableView{.record = std::move(record)});
  for (master::RegionRecord& each : cluster.catalog.RegionsOf(table.record.name())) {
    RegionView& region =
        table.regions.emplace_back(RegionView{std::move(each), RegionCondition::kUnavailable});
    const auto server = servers.find(region.record.server);
    const bool is_silent = server != servers.end() && server->second.state == State::kSilent;
    if (cluster.reconciler.IsServed(region.record)) {
      if (!is_silent) region.condition = RegionCondition::kOpen;
      const master::Traffic::OfRegion reported =
          master_.traffic().Find(region.record.server, region.record.encoded_name);
      region.stats = reported.stats;
      region.rows_per_second = is_silent ? 0 : reported.rate;
      if (server != servers.end()) server->second.totals.Add(region.stats);
    } else if (!table.record.WantsOpenRegions()) {
      region.condition = RegionCondition::kClosed;
    } else if (region.record.unassigned) {
      region.condition = RegionCondition::kUnassigned;
    } else if (server != servers.end() && !is_silent) {
      region.condition = RegionCondition::kOpening;
    }
    table.totals.Add(region.stats, region.rows_per_second);
  }
}

void Overview::AddAllTables() {
  for (master::TableRecord& table : master_.operations().cluster().catalog.Tables())
    AddTable(std::move(table));
}

std::string_view NameOf(RegionCondition condition) { return LookOf(condition).first; }
std::string_view NameOf(State state) { return LookOf(state).first; }
Html BadgeFor(RegionCondition condition) { return Badge(LookOf(condition).second, NameOf(condition)); }
Html BadgeFor(State state) { return Badge(LookOf(state).second, NameOf(state)); }

Html StorageTile(const Totals& totals) {
  return Tile("Store files", BytesText(totals.store_file_bytes), "in " + Counted(totals.store_files, "file"));
}

Html RegionCells(const Scene& scene, const RegionInfo& info, std::string_view encoded_name,
                 const storage::RegionStats& stats) {
  const auto bound = [&](std::string_view key, std::string_view if_none) {
    return scene.options.shows_rows || key.empty() ? Key(key, if_none) : Key("", "hidden");
  };
  return Markup(
      R"(<td><code class="name">{}</code><td class="wrap">{}<td class="wrap">{}<td class="n">{}<td class="n">{}<td class="n">{})",
      encoded_name, bound(info.rows.start, "(start)"), bound(info.rows.end, "(end)"), stats.store_files,
      BytesText(stats.store_file_bytes), BytesText(stats.memstore_bytes));
}

std::vector<Concern> ConcernsOf(const Status& readiness) {
  if (readiness.ok()) return {};
  return {{Tone::kBad, fmt::format("This server is not ready: {}.", readiness.message())}};
}

std::vector<Concern> ConcernsOf(const TableView& table) {
  std::vector<Concern> concerns;
  for (const auto& [condition, advice] :
       {std::pair(RegionCondition::kUnavailable,
                  " They return by themselves once a region server can take them."),
        std::pair(RegionCondition::kUnassigned, " The shell's assign opens them."),
        std::pair(RegionCondition::kOpening, "")}) {
    if (const size_t count = table.Count(condition); count > 0) {
      concerns.push_back(
          {LookOf(condition).second, fmt::format("Table {} has {} {}.{}", table.record.name().ToString(),
                                                 Counted(count, "region"), NameOf(condition), advice)});
    }
  }
  return concerns;
}

}  // namespace basalt::web
