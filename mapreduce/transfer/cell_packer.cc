#include "mapreduce/transfer/cell_packer.h"

#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

constexpr size_t kMaxColumns = 20'000;
constexpr size_t kMaxNameBytes = 1 << 20;
// Added to a cell's type, whose codes are all lower.
constexpr uint64_t kHasTtl = 16;

}  // namespace

CellPacker::CellPacker(const std::vector<ColumnName>& columns) {
  for (const ColumnName& column : columns) Add(column);
}

void CellPacker::Add(const ColumnName& column) {
  name_bytes_ += column.second.size();
  if (columns_.size() == kMaxColumns || name_bytes_ > kMaxNameBytes) return;
  columns_.push_back(column);
  followers_.push_back(0);
  numbers_[column] = columns_.size();
}

void CellPacker::Learn(std::span<const CellView> cells) {
  size_t number = 0;
  for (const CellView& cell : cells) {
    number = NumberOf(cell, number);
    if (number == 0) Add(sought_);
  }
}

// A cell is its column's number, doubled, plus 1 if it has a timestamp; its names if the number is 0; the
// timestamp, the type and any TTL; and the value.
void CellPacker::Pack(std::span<const CellView> cells, ByteBuffer& out) {
  size_t number = 0;
  for (const CellView& cell : cells) {
    number = NumberOf(cell, number);
    const bool has_ttl = cell.ttl_ms != kNoTtl;
    const bool has_timestamp = cell.timestamp != kLatestTimestamp || cell.type != CellType::kPut || has_ttl;
    char* to =
        out.Reserve((7 * kMaxVarintBytes) + cell.family.size() + cell.qualifier.size() + cell.value.size());
    to = PutVarint(to, (2 * number) + (has_timestamp ? 1 : 0));
    if (number == 0) to = PutSized(PutSized(to, cell.family), cell.qualifier);
    if (has_timestamp)
      to = PutVarint(PutVarint(to, cell.timestamp),
                     static_cast<uint64_t>(cell.type) + (has_ttl ? kHasTtl : 0));
    if (has_ttl) to = PutVarint(to, cell.ttl_ms);
    out.CommitUpTo(PutSized(to, cell.value));
  }
}

size_t CellPacker::NumberOf(const CellView& cell, size_t previous) {
  if (const size_t likely = followers_[previous]; likely != 0) {
    const auto& [family, qualifier] = columns_[likely - 1];
    if (SameName(qualifier, cell.qualifier) && SameName(family, cell.family)) return likely;
  }
  sought_.first = cell.family;
  sought_.second = cell.qualifier;
  const auto known = numbers_.find(sought_);
  return known == numbers_.end() ? 0 : followers_[previous] = known->second;
}

void CellPacker::Unpack(std::string_view row, std::string_view packed, std::vector<CellView>& cells) const {
  cells.clear();
  for (ByteReader reader(packed); !reader.empty();) {
    CellView& cell = cells.emplace_back();
    cell.row = row;
    const uint64_t head = reader.Varint();
    const size_t number = head / 2;
    cell.family = number == 0 ? reader.Sized() : columns_[number - 1].first;
    cell.qualifier = number == 0 ? reader.Sized() : columns_[number - 1].second;
    if (head % 2 == 1) {
      cell.timestamp = static_cast<Timestamp>(reader.Varint());
      const uint64_t type = reader.Varint();
      cell.type = static_cast<CellType>(type % kHasTtl);
      if (type >= kHasTtl) cell.ttl_ms = static_cast<int64_t>(reader.Varint());
    }
    cell.value = reader.Sized();
  }
}

}  // namespace basalt::mapreduce
