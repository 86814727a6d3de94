#include "basalt/mapreduce/table_formats.h"

#include <algorithm>
#include <map>

#include "client/messages.h"
#include "common/errors.h"
#include "mapreduce/io/attempt.h"

namespace basalt::mapreduce {
namespace {

// Each task has several in flight.
constexpr size_t kBatchBytes = 1 << 20;
// How the id of a task's first attempt ends.
constexpr std::string_view kFirstAttempt = "_0";

// Only the regions' starts are used, so the ranges between them meet even if a split was under way during
// the listing.
Result<std::vector<std::string>> StartsOfLaterRegions(const Table& table) {
  BASALT_ASSIGN(const std::vector<RegionLocation> regions, table.Regions());
  std::vector<std::string> starts;
  for (const RegionLocation& location : regions) {
    const std::string& start = location.region.rows.start;
    if (start > (starts.empty() ? "" : starts.back())) starts.push_back(start);
  }
  return starts;
}

// An empty bound leaves the scan's own.
Scan Narrowed(Scan scan, const RowRange& rows) {
  if (scan.Query().reversed) {
    if (!rows.end.empty()) scan.From(rows.end, false);
    if (!rows.start.empty()) scan.Until(rows.start, true);
  } else {
    if (!rows.start.empty()) scan.From(rows.start);
    if (!rows.end.empty()) scan.Until(rows.end);
  }
  return scan;
}

bool MayBeWrittenTwice(const RowChange& change) {
  return change.kind() == RowChange::Kind::kPut ||
         (change.kind() == RowChange::Kind::kDelete && client::IsRepeatable(change));
}

class RowReader final : public RecordReader<std::string_view, Row> {
 public:
  RowReader(std::string table, RowStream rows) : table_(std::move(table)), rows_(std::move(rows)) {}

  Result<bool> Next(std::string_view& key, Row& row) override {
    std::optional<Result<Row>> next = rows_.Next();
    if (!next) return false;
    BASALT_ASSIGN(row, *std::move(next));
    key = key_ = row.key();
    return true;
  }
  std::string Where() const override { return fmt::format("table {}, row {}", table_, ToPrintable(key_)); }

 private:
  const std::string table_;
  RowStream rows_;
  std::string_view key_;
};

}  // namespace

Result<Table> TableInputFormat::OpenTable(const Environment& environment) const {
  BASALT_ASSIGN(const Client client, client_ ? Result<Client>(*client_) : environment.client());
  return client.OpenTable(table_);
}

Result<std::vector<std::string>> TableInputFormat::Splits(Environment& environment) const {
  BASALT_TRY(scan_.Validate());
  BASALT_ASSIGN(const Table table, OpenTable(environment));
  BASALT_ASSIGN(const std::vector<std::string> starts, StartsOfLaterRegions(table));
  const ScanQuery query = scan_.Query();
  const std::string& lowest = query.reversed ? query.stop_row : query.start_row;
  const std::string& highest = query.reversed ? query.start_row : query.stop_row;
  std::vector<std::string> splits;
  RowRange rows;
  for (const std::string& start : starts) {
    if (scan_.options().limit || start <= lowest || (!highest.empty() && start >= highest)) continue;
    rows.end = start;
    splits.push_back(Serialize(std::exchange(rows, {start, ""})));
  }
  splits.push_back(Serialize(rows));
  if (query.reversed) std::ranges::reverse(splits);
  return splits;
}

Result<std::unique_ptr<RecordReader<std::string_view, Row>>> TableInputFormat::Open(
    Environment& environment, std::string_view split) const {
  BASALT_ASSIGN(const RowRange rows, Deserialize<RowRange>(split));
  BASALT_ASSIGN(const Table table, OpenTable(environment));
  Scan scan = Narrowed(scan_, rows);
  scan.CancelWhen([&environment, own = scan_.options().cancel_when] {
    return environment.cancelled() || (own && own());
  });
  return std::make_unique<RowReader>(table_, table.Scan(std::move(scan)));
}

Result<std::unique_ptr<Destination>> TableOutputFormat::Begin(Environment& environment) const {
  BASALT_ASSIGN(const Client client, environment.client());
  BASALT_ASSIGN(const Admin::TableState state, client.admin().GetTableState(table_));
  if (state != Admin::TableState::kEnabled)
    return Error(ErrorCode::kTableNotEnabled, "table {} is disabled", table_);
  return std::unique_ptr<Destination>();
}

TableOutputFormat::Sink::Sink(Table table, const Configuration& configuration)
    : runs_again_(!configuration.GetString(kAttemptKey, kFirstAttempt).ends_with(kFirstAttempt)),
      writer_(std::move(table),
              {.batch_bytes = kBatchBytes, .on_failure = [this](auto&&...) { failed_ = true; }}) {}

Status TableOutputFormat::Sink::Write(RowChange change) {
  if (runs_again_ && !MayBeWrittenTwice(change)) {
    return {ErrorCode::kOutcomeUnknown,
            "Hadoop is running this task again, and its increments, appends or deletes of the newest version "
            "would "
            "take effect twice. The first attempt's log says why that one ended"};
  }
  writer_.Write(std::move(change));
  return failed_ ? writer_.Flush() : Status();
}

Status TableOutputFormat::Sink::Write(const Row& row) {
  if (row.empty()) return {};
  size_t bytes = 0;
  for (const CellView& cell : row) bytes += cell.family.size() + cell.qualifier.size() + cell.value.size();
  Put put(row.key());
  put.WithDurability(Durability::kFsyncWal).Reserve(row.size(), bytes);
  // A put has one TTL for all of its cells.
  std::map<int64_t, Put> by_ttl;
  for (const CellView& cell : row)
    (cell.ttl_ms == kNoTtl ? put : by_ttl.try_emplace(cell.ttl_ms, row.key()).first->second).Add(cell);
  for (auto& [ttl_ms, expiring] : by_ttl) {
    expiring.WithDurability(Durability::kFsyncWal)
        .Ttl(std::chrono::milliseconds(std::max<int64_t>(ttl_ms, 1)));
    BASALT_TRY(Write(RowChange(std::move(expiring))));
  }
  return put.cell_count() == 0 ? Status() : Write(RowChange(std::move(put)));
}

Result<std::string> RegionPartitioner::RegionStarts(const Environment& environment) const {
  BASALT_ASSIGN(const Client client, environment.client());
  BASALT_ASSIGN(const std::vector<std::string> starts, StartsOfLaterRegions(client.OpenTable(table_)));
  return Serialize(starts);
}

}  // namespace basalt::mapreduce
