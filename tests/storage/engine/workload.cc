#include "tests/storage/engine/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace basalt::storage {
namespace {

bool Hides(const Cell& marker, const std::string& family, const std::string& qualifier, Timestamp timestamp) {
  const bool whole_family =
      marker.type == CellType::kDeleteFamily || marker.type == CellType::kDeleteFamilyVersion;
  const bool older_too = marker.type == CellType::kDeleteFamily || marker.type == CellType::kDeleteColumn;
  return marker.family == family && (whole_family || marker.qualifier == qualifier) &&
         (older_too ? timestamp <= marker.timestamp : timestamp == marker.timestamp);
}

bool IsWithin(const std::string& row, const ScanQuery& query) {
  const auto is_past = [&](const std::string& a, const std::string& b) {
    return query.reversed ? a < b : a > b;
  };
  const bool has_started = query.start_row.empty() || is_past(row, query.start_row) ||
                           (query.include_start_row && row == query.start_row);
  return has_started && (query.stop_row.empty() || is_past(query.stop_row, row) ||
                         (query.include_stop_row && row == query.stop_row));
}

}  // namespace

void Model::Apply(const Cell& cell) {
  Row& row = rows_[cell.row];
  if (cell.type == CellType::kPut) {
    Versions& versions = row[{cell.family, cell.qualifier}];
    versions[cell.timestamp] = cell.value;
    if (versions.size() > max_versions_) versions.erase(std::prev(versions.end()));
    return;
  }
  for (auto& column : row) {
    std::erase_if(column.second, [&](const auto& version) {
      return Hides(cell, column.first.first, column.first.second, version.first);
    });
  }
}

Lines Model::Scan(const ScanQuery& query) const {
  Lines lines;
  const auto read = [&](const auto& entry) {
    if (IsWithin(entry.first, query)) Read(entry.first, entry.second, query.selection, lines);
  };
  if (query.reversed) {
    std::for_each(rows_.rbegin(), rows_.rend(), read);
  } else {
    std::for_each(rows_.begin(), rows_.end(), read);
  }
  return lines;
}

void Model::Read(const std::string& key, const Row& row, const Selection& selection, Lines& lines) {
  for (const auto& [column, versions] : row) {
    const auto& [family, qualifier] = column;
    if (!selection.columns.empty()) {
      const auto named = selection.columns.find(family);
      if (named == selection.columns.end() || (!named->second.empty() && !named->second.contains(qualifier)))
        continue;
    }
    uint32_t count = 0;
    for (const auto& [timestamp, value] : versions) {
      if (timestamp >= selection.time_range.from && timestamp < selection.time_range.to &&
          count++ < selection.max_versions) {
        lines.push_back(Describe({key, family, qualifier, timestamp, CellType::kPut, value}));
      }
    }
  }
}

Workload::Workload(uint64_t seed)
    : random_(seed),
      write_order_(Below(3) == 0),
      max_versions_(Below(3) == 0 ? 1000 : 1 + Below(3)),
      row_count_(Below(2) == 0 ? 4 : 60),
      column_count_(Below(2) == 0 ? 3 : 40) {}

void Workload::Configure(TestEngine& test) {
  constexpr std::array kCodecs = {"NONE", "ZSTD", "SNAPPY", "GZ"};
  test.schema = SchemaWith({{"VERSIONS", std::to_string(max_versions_)},
                            {"NEW_VERSION_BEHAVIOR", write_order_ ? "true" : "false"},
                            {"COMPRESSION", kCodecs[Below(kCodecs.size())]},
                            {"BLOOMFILTER", Below(3) == 0 ? "NONE" : "ROW"}});
  test.options.block_bytes = 64 << Below(7);
  test.options.store_file_bytes = 256 << Below(10);
  test.options.flush_bytes = 1024 << Below(5);
  test.options.log_segment_bytes = 4096 << Below(4);
  test.options.compaction_trigger_runs = 2 + Below(4);
  test.options.memory_budget_bytes = Below(2) == 0 ? 1 << 20 : 64 << 20;
}

// Keys that are prefixes of each other, and that hold the lowest and the highest byte.
std::string Workload::NextRow() {
  const uint64_t number = Below(row_count_);
  return fmt::format("row{}", number / 3) +
         std::string(number % 3 == 0 ? 0 : 1, number % 3 == 1 ? '\0' : '\xFF');
}

std::string Workload::NextQualifier() {
  const uint64_t number = Below(column_count_);
  return number == 0 ? "" : fmt::format("q{}", number);
}

bool Workload::IsUnderMarker(const Cell& put) const {
  return std::ranges::any_of(markers_, [&](const Cell& marker) {
    return marker.row == put.row && Hides(marker, put.family, put.qualifier, put.timestamp);
  });
}

std::vector<Cell> Workload::NextWrite() {
  const std::string row = NextRow();
  const auto next_cell = [&] {
    return Cell{row, Below(3) == 0 ? "g" : "f", NextQualifier(), newest_ - static_cast<Timestamp>(Below(8))};
  };
  newest_ += static_cast<Timestamp>(Below(2));
  if (Below(5) == 0) {
    constexpr std::array kMarkers = {CellType::kDeleteColumn, CellType::kDeleteFamily,
                                     CellType::kDeleteVersion, CellType::kDeleteFamilyVersion};
    Cell marker = next_cell();
    marker.type = kMarkers[Below(versions_may_reappear() ? 2 : 4)];
    return {markers_.emplace_back(marker)};
  }
  std::vector<Cell> cells(1 + Below(12));
  for (Cell& cell : cells) {
    cell = next_cell();
    cell.value = std::string(Below(20) == 0 ? Below(400) : Below(6), 'v') + std::to_string(Below(1000));
    if (!write_order_ && IsUnderMarker(cell)) cell.timestamp = ++newest_;
  }
  return cells;
}

Status Workload::Send(TestEngine& test, const std::vector<Cell>& cells) {
  return test.Write(cells.front().type == CellType::kPut ? MutationKind::kPut : MutationKind::kDelete, cells)
      .status();
}

ScanQuery Workload::NextQuery() {
  ScanQuery query{.start_row = Below(2) == 0 ? NextRow() : "",
                  .stop_row = Below(3) == 0 ? NextRow() : "",
                  .include_start_row = Below(2) == 0,
                  .include_stop_row = Below(2) == 0,
                  .reversed = Below(2) == 0,
                  .batch_size = static_cast<uint32_t>(Below(4))};
  query.selection.max_versions = Below(2) == 0 ? 1 : 1000;
  query.selection.cache_blocks = Below(2) == 0;
  if (Below(4) == 0) query.selection.columns["g"];
  for (uint64_t count = Below(2) * Below(5); count > 0; --count)
    query.selection.columns["f"].insert(NextQualifier());
  if (Below(4) == 0) query.selection.time_range.from = static_cast<Timestamp>(Below(newest_));
  if (Below(4) == 0 && !versions_may_reappear())
    query.selection.time_range.to = static_cast<Timestamp>(Below(newest_));
  return query;
}

}  // namespace basalt::storage
