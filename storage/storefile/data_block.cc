#include "storage/storefile/data_block.h"

#include <algorithm>

#include "storage/key_order.h"
#include "storage/storefile/row_guide.h"

namespace basalt::storage {
namespace {

// After so many entries or bytes, one spells its row out in full, which is where a binary search can land.
constexpr size_t kRowsBetweenRestarts = 8;
constexpr size_t kBytesBetweenRestarts = 512;
constexpr size_t kPrefetchedRestarts = 20;
// With fewer, the search is as quick without one.
constexpr size_t kFewestRestartsWithGuide = 3;

std::string_view RowOfRestart(std::string_view entry) {
  ByteReader reader(entry);
  reader.Varint();
  return reader.Sized();
}

}  // namespace

void DataBlockBuilder::BeginRow(std::string_view row, const StoredCell& first_cell) {
  if (bytes_.empty()) {
    base_timestamp_ = first_cell.timestamp;
    base_sequence_ = first_cell.sequence;
    bytes_.CommitUpTo(
        PutVarint(PutVarint(bytes_.Reserve(2 * kMaxVarintBytes), base_timestamp_), base_sequence_));
  } else {
    EndRow();
  }
  size_t shared = 0;
  if (restarts_.empty() || ++rows_since_restart_ == kRowsBetweenRestarts ||
      bytes_.size() - restarts_.back() >= kBytesBetweenRestarts) {
    restarts_.push_back(bytes_.size());
    rows_since_restart_ = 0;
  } else {
    shared = std::ranges::mismatch(row, row_).in1 - row.begin();
  }
  char* out = bytes_.Reserve(row.size() + (2 * kMaxVarintBytes) + sizeof(uint16_t));
  bytes_.CommitUpTo(PutSized(PutVarint(out, shared), row.substr(shared)) + sizeof(uint16_t));
  cells_start_ = bytes_.size();
  row_ = row;
  timestamp_ = base_timestamp_;
  sequence_ = base_sequence_;
}

void DataBlockBuilder::AddCell(const StoredCell& cell, bool starts_column) {
  const bool is_first = bytes_.size() == cells_start_;
  char* const start = bytes_.Reserve(1 + cell.qualifier.size() + cell.value.size() + (5 * kMaxVarintBytes));
  char* out = start + 1;
  uint8_t flags = static_cast<uint8_t>(cell.type) / 2;
  if (starts_column) flags |= cell_flags::kStartsColumn;
  if (starts_column || is_first) {
    flags |= cell_flags::kHasQualifier;
    out = PutSized(out, cell.qualifier);
  }
  if (cell.timestamp != timestamp_) {
    flags |= cell_flags::kHasTimestamp;
    out = PutVarint(out, ZigZagDelta(cell.timestamp, timestamp_));
    timestamp_ = cell.timestamp;
  }
  if (cell.sequence != sequence_) {
    flags |= cell_flags::kHasSequence;
    out = PutVarint(out, ZigZagDelta(cell.sequence, sequence_));
    sequence_ = cell.sequence;
  }
  if (cell.ttl_ms != kNoTtl) {
    flags |= cell_flags::kHasTtl;
    out = PutVarint(out, cell.ttl_ms);
  }
  *start = static_cast<char>(flags);
  bytes_.CommitUpTo(PutSized(out, cell.value));
}

void DataBlockBuilder::EndRow() {
  const auto length =
      static_cast<uint16_t>(std::min<size_t>(bytes_.size() - cells_start_, kCellsToEndOfBlock));
  PutBigEndian(bytes_.data() + cells_start_ - sizeof length, length);
}

void DataBlockBuilder::MakeGuide() {
  const auto row_at = [&](uint32_t offset) { return RowOfRestart(bytes_.view().substr(offset)); };
  const size_t prefix_bytes = CommonPrefix(row_at(restarts_.front()), row_at(restarts_.back())).size();
  for (const uint32_t offset : restarts_)
    guide_.push_back(AbbreviateTo<uint32_t>(row_at(offset), prefix_bytes));
  guide_.push_back(prefix_bytes);
}

std::string_view DataBlockBuilder::Finish() {
  EndRow();
  if (restarts_.size() >= kFewestRestartsWithGuide) MakeGuide();
  AppendOffsetTable(restarts_, bytes_, guide_);
  return bytes_.view();
}

void DataBlockBuilder::Reset() {
  bytes_.Truncate(0);
  restarts_.clear();
  guide_.clear();
}

void DataBlockReader::Reset(std::string_view block) {
  restarts_ = OffsetTable(block);
  ByteReader header(restarts_.entries());
  base_timestamp_ = static_cast<Timestamp>(header.Varint());
  base_sequence_ = header.Varint();
  rows_ = cells_ = {};
  ok_ = header.ok() && restarts_.size() > 0;
}

bool DataBlockReader::EnterAt(size_t restart) {
  if (!ok_) return false;
  rows_ = ByteReader(restarts_.From(restart));
  return NextRow();
}

[[gnu::flatten]] bool DataBlockReader::OfferColumns(StoredCell& cell, PlainCells& plain) {
  if (!has_more_cells()) return plain.Take(cell);
  // Local copies can live in registers.
  ByteReader in = cells_;
  StoredCell offered = cell;
  PlainCells taker = plain;
  bool starts_column = true;
  while (starts_column && taker.Take(offered)) {
    starts_column = false;
    while (!starts_column && !in.empty()) starts_column = DecodeCell(in, offered);
  }
  plain.fuel = taker.fuel;
  plain.reply_bytes = taker.reply_bytes;
  // Of a cell that was taken, only the column matters. Word by word, as in ShowCell.
  cell.qualifier = {offered.qualifier.data(), offered.qualifier.size()};
  if (starts_column) cell = offered;
  Advance(in);
  return !starts_column;
}

size_t DataBlockReader::RestartsBefore(std::string_view row) const {
  const size_t count = restarts_.size();
  Stretch stretch{0, count};
  if (ok_ && restarts_.has_guide()) {
    const std::string_view prefix = RowOfRestart(restarts_.From(0)).substr(0, restarts_.GuideWord(count));
    stretch =
        NarrowByAbbreviations(row, prefix, count, [&](size_t index) { return restarts_.GuideWord(index); });
  }
  // The misses of a binary search would otherwise come one after another.
  if (stretch.last - stretch.first <= kPrefetchedRestarts) {
    for (size_t restart = stretch.first; restart < stretch.last; ++restart)
      PrefetchLine(restarts_.From(restart).data());
  }
  return restarts_.PartitionPoint(stretch.first, stretch.last, [&](ByteReader entry) {
    return Precedes(RowOfRestart(entry.rest()), row);
  });
}

size_t DataBlockReader::PrefetchEntriesNear(std::string_view row) const {
  const size_t restart = std::max<size_t>(RestartsBefore(row), 1) - 1;
  // Each entry's place depends on the one before. The row may be the first of the next restart.
  if (ok_) Prefetch(restarts_.From(restart).substr(0, kBytesBetweenRestarts + (kBytesBetweenRestarts / 2)));
  return restart;
}

// A guide that has led past the row is wrong.
bool DataBlockReader::EnterBefore(size_t restart, std::string_view row) {
  ok_ = EnterAt(restart) && Precedes(this->row(), row);
  return ok_;
}

bool DataBlockReader::SeekRow(std::string_view row) {
  const size_t restart = PrefetchEntriesNear(row);
  bool found = restart == 0 ? FirstRow() : EnterBefore(restart, row);
  while (found && Precedes(this->row(), row)) found = NextRow();
  return found;
}

bool DataBlockReader::SeekRowBefore(std::string_view row) {
  const size_t restarts = RestartsBefore(row);
  if (restarts == 0) return false;
  // Prefix compression only runs forwards: count the entries before `row`, then walk to the last of them.
  size_t count = 0;
  for (bool found = EnterBefore(restarts - 1, row); found && Precedes(this->row(), row); found = NextRow())
    ++count;
  bool found = EnterAt(restarts - 1);
  while (found && --count > 0) found = NextRow();
  return found;
}

}  // namespace basalt::storage
