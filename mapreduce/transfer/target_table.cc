#include "mapreduce/transfer/target_table.h"

#include <algorithm>

#include "basalt/filter.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "common/table_schema.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

constexpr uint64_t kInputBytesPerRegion = 128 << 20;
constexpr uint64_t kMinRegions = 4;
constexpr uint64_t kMaxRegions = 256;
constexpr uint64_t kSampleRows = 100;
constexpr size_t kSampleCells = 100'000;

}  // namespace

Result<TargetTable> TargetTable::Find(const Client& client, const std::string& name) {
  BASALT_ASSIGN(TableName parsed, TableName::Parse(name));
  TargetTable table(client, std::move(parsed));
  const Result<Admin::TableState> state = client.admin().GetTableState(name);
  if (state.status().code() == ErrorCode::kTableNotFound) {
    const Status name_space = client.admin().DescribeNamespace(table.name_.name_space).status();
    if (name_space.code() == ErrorCode::kNamespaceNotFound) {
      return Error(name_space.code(), "namespace {} does not exist; the shell's create_namespace makes it",
                   table.name_.name_space);
    }
    BASALT_TRY(name_space);
    return table;
  }
  BASALT_TRY(state.status());
  if (*state != Admin::TableState::kEnabled)
    return Error(ErrorCode::kTableNotEnabled, "table {} is disabled", name);
  BASALT_ASSIGN(table.existing_, client.admin().DescribeTable(name));
  return table;
}

Result<ColumnSpellings> TargetTable::ReadSpellings() const {
  ColumnSpellings spellings;
  if (!existing_) return spellings;
  size_t cells = 0;
  for (const Result<Row>& row :
       client_.OpenTable(name_).Scan(Scan().Where(KeyOnlyFilter{}).Limit(kSampleRows).AllowPartialRows())) {
    BASALT_TRY(row.status());
    for (const CellView& cell : *row) spellings.Learn(cell.family, cell.qualifier);
    cells += row->size();
    if (cells >= kSampleCells) break;
  }
  return spellings;
}

Result<uint64_t> TargetTable::CreateIfMissing(const TableNeeds& needs, const ImportOptions& options) const {
  if (existing_) return uint64_t{0};
  TableDescriptor table{name_};
  for (const auto& [family, versions] : needs.versions_by_family) {
    const uint64_t kept = std::min<uint64_t>(versions * needs.files_per_row, INT32_MAX);
    table.families.push_back({family, {{"VERSIONS", std::to_string(kept)}}});
  }
  if (table.families.empty()) table.families.push_back({options.read.family});
  const std::vector<std::string> split_keys =
      needs.EvenCuts(std::clamp(needs.bytes / kInputBytesPerRegion, kMinRegions, kMaxRegions));
  if (options.dry_run) return split_keys.size() + 1;

  const Status created = client_.admin().CreateTable(table, split_keys);
  if (created.ok()) return split_keys.size() + 1;
  if (created.code() != ErrorCode::kTableExists) return created.While("creating table " + options.table);
  // Another import was quicker.
  TargetTable theirs = *this;
  BASALT_ASSIGN(theirs.existing_, client_.admin().DescribeTable(options.table));
  BASALT_TRY(theirs.CheckFit(needs, options.overwrite));
  return uint64_t{0};
}

Status TargetTable::CheckFit(const TableNeeds& needs, bool may_overwrite) const {
  if (!existing_) return {};
  for (const auto& [name, versions] : needs.versions_by_family) {
    const FamilyDescriptor* const family = existing_->FindFamily(name);
    if (family == nullptr) {
      std::string names;
      for (const FamilyDescriptor& other : existing_->families)
        names += (names.empty() ? "" : ", ") + other.name;
      return Error(
          ErrorCode::kNoSuchColumnFamily,
          "table {} has no family {}, only {}; choose one with --family, or add it with the shell's alter",
          name_.ToString(), Shown(name), names);
    }
    if (versions == 1 || may_overwrite) continue;
    BASALT_ASSIGN(const FamilySettings settings, FamilySettings::From(*family));
    if (settings.max_versions < versions) {
      return Error(
          ErrorCode::kInvalidArgument,
          "family {} keeps {}, but the input has up to {}; raise its VERSIONS, or pass --overwrite to "
          "keep the newest",
          Shown(name), Counted(settings.max_versions, "version"), versions);
    }
  }
  return {};
}

}  // namespace basalt::mapreduce
