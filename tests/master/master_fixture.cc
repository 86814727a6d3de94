#include "tests/master/master_fixture.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "common/errors.h"

namespace basalt::master {
namespace {

class ColumnSink final : public storage::RowSink {
 public:
  void Add(std::span<const CellView> cells, bool /*more_in_row*/) override {
    for (const CellView& cell : cells) columns.push_back(fmt::format("{}/{}", cell.row, cell.family));
  }
  std::vector<std::string> columns;
};

}  // namespace

std::vector<std::string> PathsUnder(FileSystem& file_system, const std::string& folder) {
  std::vector<std::string> paths;
  for (const FolderEntry& entry : Must(file_system.List(folder))) {
    const std::string path = folder + "/" + entry.name;
    paths.push_back(path);
    if (entry.is_folder) std::ranges::move(PathsUnder(file_system, path), std::back_inserter(paths));
  }
  return paths;
}

server::ServerOptions TestMaster::Options() {
  server::ServerOptions options = TestServer::Options();
  options.master.background_work = false;
  options.region_server.engine.background_work = false;
  options.region_server.engine.log_segment_bytes = 64 << 10;
  return options;
}

std::string TestMaster::RegionOf(std::string_view row) {
  for (const RegionRecord& region : catalog().RegionsOf(kTable)) {
    if (region.info.rows.Contains(row)) return region.encoded_name;
  }
  return "";
}

void TestMaster::Put(std::string_view rows, std::string_view family, const std::string& value) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const CellView cell{.row = rows.substr(i, 1), .family = family, .qualifier = "q", .value = value};
    const Mutation put{.row = cell.row, .cells = {&cell, 1}};
    ASSERT_OK(Open(RegionOf(cell.row))->ApplyAndWait({{&put, 1}}));
  }
}

std::string TestMaster::Describe(const TableName& name) {
  const Result<TableRecord> table = catalog().FindTable(name);
  if (!table.ok()) return "none";
  std::vector<std::string> families;
  for (const FamilyDescriptor& family : table->schema.descriptor.families) families.push_back(family.name);
  std::string text = fmt::format("{} {}", rpc::NameOf(table->state), absl::StrJoin(families, ","));
  for (const RegionRecord& record : catalog().RegionsOf(name)) {
    ColumnSink sink;
    if (const auto region = (*this)->region_server().FindRegion(record.encoded_name); region.ok()) {
      Must(Must((*region)->Scan({}, std::nullopt))->Next({}, IoMode::kMayWait, sink));
    } else {
      sink.columns = {"closed"};
    }
    text += fmt::format(" [{}:{}]", record.info.rows.start, absl::StrJoin(sink.columns, " "));
  }
  return text;
}

std::vector<std::string> TestMaster::Paths(std::string_view text) {
  std::vector<std::string> paths = PathsUnder(file_system(), "/data");
  std::erase_if(paths, [&](const std::string& path) { return path.find(text) == std::string::npos; });
  return paths;
}

}  // namespace basalt::master
