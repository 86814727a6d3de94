#include "mapreduce/formats/export_value.h"

#include <bit>

#include "basalt/mapreduce/table_formats.h"
#include "common/coding.h"
#include "common/errors.h"
#include "rpc/cell_tags.h"

namespace basalt::mapreduce {
namespace {

// A field's number times 8, plus 0 for a varint or 2 for bytes.
enum Tag : uint8_t {
  kCell = 0x0A,  // Of a Result; the others are of a Cell.
  kRow = 0x0A,
  kFamily = 0x12,
  kQualifier = 0x1A,
  kTimestamp = 0x20,
  kType = 0x28,
  kValue = 0x32,
  kTags = 0x3A,
};

Status NotAResult() {
  return {ErrorCode::kCorruption, "this is not a row as HBase 0.96 or later exports it"};
}

// HBase's two messages have no other kinds of field.
bool Skip(uint64_t tag, ByteReader& in) {
  if (tag % 8 == 0) in.Varint();
  if (tag % 8 == 2) in.Sized();
  return tag % 8 == 0 || tag % 8 == 2;
}

bool IsCellType(uint64_t code) {
  return std::ranges::any_of(
      std::array{CellType::kPut, CellType::kDeleteVersion, CellType::kDeleteFamilyVersion,
                 CellType::kDeleteColumn, CellType::kDeleteFamily},
      [code](CellType type) { return static_cast<uint64_t>(type) == code; });
}

Status ParseCell(ByteReader in, CellView& cell) {
  uint64_t type = 0;
  while (!in.empty()) {
    switch (const uint64_t tag = in.Varint()) {
      case kRow: cell.row = in.Sized(); break;
      case kFamily: cell.family = in.Sized(); break;
      case kQualifier: cell.qualifier = in.Sized(); break;
      case kTimestamp: cell.timestamp = static_cast<Timestamp>(in.Varint()); break;
      case kType: type = in.Varint(); break;
      case kValue: cell.value = in.Sized(); break;
      case kTags: BASALT_TRY(rpc::ParseTags(in.Sized(), cell)); break;
      default:
        if (!Skip(tag, in)) return NotAResult();
    }
  }
  cell.type = static_cast<CellType>(type);
  return in.ok() && IsCellType(type) && cell.timestamp >= 0 ? Status() : NotAResult();
}

size_t VarintBytes(uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }
size_t FieldBytes(size_t length) { return 1 + VarintBytes(length) + length; }

size_t CellBytes(const CellView& cell) {
  return FieldBytes(cell.row.size()) + FieldBytes(cell.family.size()) + FieldBytes(cell.qualifier.size()) +
         1 + VarintBytes(cell.timestamp) + 2 + FieldBytes(cell.value.size()) +
         (cell.ttl_ms == kNoTtl ? 0 : FieldBytes(rpc::kTtlTagBytes));
}

}  // namespace

Status ParseExportValue(std::string_view value, std::vector<CellView>& cells) {
  cells.clear();
  ByteReader whole(value);
  ByteReader in(whole.Sized());
  while (!in.empty()) {
    if (const uint64_t tag = in.Varint(); tag == kCell) {
      BASALT_TRY(ParseCell(ByteReader(in.Sized()), cells.emplace_back()));
      if (cells.back().row != cells.front().row) return NotAResult();
    } else if (!Skip(tag, in)) {
      return NotAResult();
    }
  }
  return whole.ok() && whole.empty() && in.ok() ? Status() : NotAResult();
}

void Writable<RowKey>::Read(Decoder& in, RowKey& key) {
  Bytes bytes;
  Writable<Bytes>::Read(in, bytes);
  key.view = bytes.view;
}

void Writable<Row>::Write(const Row& row, Encoder& out) {
  size_t bytes = 0;
  for (const CellView& cell : row) bytes += FieldBytes(CellBytes(cell));
  char* const room = out.Room(kMaxVarintBytes + bytes);
  char* to = PutVarint(room, bytes);
  for (const CellView& cell : row) {
    to = PutVarint(PutVarint(to, kCell), CellBytes(cell));
    to = PutSized(PutVarint(to, kRow), cell.row);
    to = PutSized(PutVarint(to, kFamily), cell.family);
    to = PutSized(PutVarint(to, kQualifier), cell.qualifier);
    to = PutVarint(PutVarint(to, kTimestamp), cell.timestamp);
    to = PutVarint(PutVarint(to, kType), static_cast<uint64_t>(cell.type));
    to = PutSized(PutVarint(to, kValue), cell.value);
    if (cell.ttl_ms != kNoTtl)
      to = rpc::PutTtlTag(PutVarint(PutVarint(to, kTags), rpc::kTtlTagBytes), cell.ttl_ms);
  }
  out.Advance(to - room);
}

void Writable<Row>::Read(Decoder& in, Row& row) {
  // The list of cells serves the next row too, unless someone has kept this one.
  thread_local std::shared_ptr<std::vector<CellView>> cells;
  row = {};
  if (cells.use_count() != 1) cells = std::make_shared<std::vector<CellView>>();
  if (!ParseExportValue(in.Take(in.rest().size()), *cells).ok()) return in.Fail();
  row = {*cells, cells};
}

}  // namespace basalt::mapreduce
