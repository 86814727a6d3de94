#include "gateway/methods/values.h"

#include "basalt/bytes.h"
#include "common/errors.h"

namespace basalt::gateway {
namespace {

constexpr size_t kMaxExpandedBytes = size_t{128} << 20;
// Beyond this, it needs a share of the memory for replies.
constexpr size_t kUsualExpandedBytes = 4 << 20;
// What it costs to keep a string in a set or a map.
constexpr size_t kEntryBytes = 64;

}  // namespace

Column::Column(std::string_view name) : family(name.substr(0, name.find(':'))) {
  if (family.size() < name.size()) qualifier = name.substr(family.size() + 1);
}

Result<Column> Column::WithQualifier(std::string_view name) {
  if (const Column column(name); column.qualifier) return column;
  return Error(ErrorCode::kInvalidArgument, "the column '{}' must be written as family:qualifier",
               ToPrintable(name));
}

std::vector<hbase::thrift::TCell> CellsOf(const Row& row) {
  std::vector<hbase::thrift::TCell> cells;
  cells.reserve(row.size());
  for (const CellView& cell : row) {
    cells.emplace_back().value = cell.value;
    cells.back().timestamp = cell.timestamp;
  }
  return cells;
}

Status Expansion::Add(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ <= kUsualExpandedBytes) return {};
  if (bytes_ <= kMaxExpandedBytes) return caller_.HoldOrRefuse(bytes_);
  return Error(ErrorCode::kRequestTooBig,
               "the call comes to more than {} MiB once each cell has its row key, and each row its columns "
               "and attributes; send smaller batches",
               kMaxExpandedBytes >> 20);
}

size_t Expansion::BytesOf(const ThriftAttributes& attributes) {
  size_t bytes = 0;
  for (const auto& [name, value] : attributes) bytes += kEntryBytes + name.size() + value.size();
  return bytes;
}

size_t Expansion::BytesOf(const std::vector<std::string>& columns) {
  size_t bytes = 0;
  for (const std::string& column : columns) bytes += kEntryBytes + column.size();
  return bytes;
}

}  // namespace basalt::gateway
