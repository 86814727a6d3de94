#include "rpc/cell_block.h"

#include "common/coding.h"
#include "common/errors.h"
#include "common/prefetch.h"
#include "rpc/cell_tags.h"

namespace basalt::rpc {
namespace {

// The lengths of the row and the family, the timestamp and the type.
constexpr size_t kFixedKeyBytes = 2 + 1 + 8 + 1;
// The lengths of the key and the value.
constexpr size_t kLengthsBytes = 4 + 4;

// With the length of the list of tags.
constexpr size_t kTtlListBytes = sizeof(uint16_t) + kTtlTagBytes;

size_t KeyBytes(const CellView& cell) {
  return kFixedKeyBytes + cell.row.size() + cell.family.size() + cell.qualifier.size();
}

// Rows, families and qualifiers are mostly so short that a call to memcpy costs more than the copy.
[[gnu::always_inline]] inline char* PutName(char* to, std::string_view name) {
  const auto copy_ends = [&]<size_t kWidth> {
    std::memcpy(to, name.data(), kWidth);
    std::memcpy(to + name.size() - kWidth, name.data() + name.size() - kWidth, kWidth);
    return to + name.size();
  };
  if (name.empty() || name.size() > 32) return PutBytes(to, name);
  if (name.size() >= 16) return copy_ends.operator()<16>();
  if (name.size() >= 8) return copy_ends.operator()<8>();
  if (name.size() >= 4) return copy_ends.operator()<4>();
  return name.size() >= 2 ? copy_ends.operator()<2>() : copy_ends.operator()<1>();
}

Status ParseCell(std::string_view bytes, CellView& cell) {
  ByteReader reader(bytes);
  const auto key_bytes = reader.BigEndian<uint32_t>();
  const auto value_bytes = reader.BigEndian<uint32_t>();
  ByteReader key(reader.Bytes(key_bytes));
  cell.value = reader.Bytes(value_bytes);
  cell.row = key.Bytes(key.BigEndian<uint16_t>());
  cell.family = key.Bytes(key.BigEndian<uint8_t>());
  cell.qualifier = key.Bytes(uint64_t{key_bytes} - kFixedKeyBytes - cell.row.size() - cell.family.size());
  cell.timestamp = key.BigEndian<int64_t>();
  const auto type = key.BigEndian<uint8_t>();
  const std::string_view tags =
      reader.empty() ? std::string_view() : reader.Bytes(reader.BigEndian<uint16_t>());
  if (!reader.ok() || !reader.empty() || !key.ok())
    return {ErrorCode::kInvalidArgument, "a cell's lengths do not fit its size"};
  if (type != static_cast<uint8_t>(CellType::kPut)) {
    BASALT_ASSIGN(cell.type, CellTypeOf(type));
  }
  return tags.empty() ? Status() : ParseTags(tags, cell);
}

}  // namespace

size_t CellBlockBytes(std::span<const CellView> cells, bool with_tags) {
  size_t total = with_tags ? cells.size() * kTtlListBytes : 0;
  for (const CellView& cell : cells)
    total += sizeof(uint32_t) + kLengthsBytes + KeyBytes(cell) + cell.value.size();
  return total;
}

void AppendToCellBlock(std::span<const CellView> cells, ByteBuffer& block, bool with_tags) {
  AppendToCellBlock(cells, CellBlockBytes(cells, with_tags), block, with_tags);
}

void AppendToCellBlock(std::span<const CellView> cells, size_t bytes, ByteBuffer& block, bool with_tags) {
  char* to = block.Reserve(bytes);
  for (const CellView& cell : cells) {
    const size_t key_bytes = KeyBytes(cell);
    const size_t tag_bytes = with_tags && cell.ttl_ms != kNoTtl ? kTtlListBytes : 0;
    to = PutBigEndian(to, static_cast<uint32_t>(kLengthsBytes + key_bytes + cell.value.size() + tag_bytes));
    to = PutBigEndian(to, static_cast<uint32_t>(key_bytes));
    to = PutBigEndian(to, static_cast<uint32_t>(cell.value.size()));
    to = PutName(PutBigEndian(to, static_cast<uint16_t>(cell.row.size())), cell.row);
    to = PutName(PutBigEndian(to, static_cast<uint8_t>(cell.family.size())), cell.family);
    to = PutName(to, cell.qualifier);
    to = PutBigEndian(to, cell.timestamp);
    to = PutBigEndian(to, static_cast<uint8_t>(cell.type));
    to = PutBytes(to, cell.value);
    if (tag_bytes != 0) to = PutTtlTag(PutBigEndian(to, uint16_t{kTtlTagBytes}), cell.ttl_ms);
  }
  block.CommitUpTo(to);
  // A long reply leaves the processor's cache, and the next row's stores would wait for their lines.
  constexpr size_t kLongReplyBytes = 32 << 10;
  if (block.size() >= kLongReplyBytes)
    Prefetch({to, std::min({bytes, kBytesToPrefetch, block.capacity() - block.size()})});
}

Result<CellType> CellTypeOf(uint32_t code) {
  for (const CellType type : {CellType::kPut, CellType::kDeleteVersion, CellType::kDeleteFamilyVersion,
                              CellType::kDeleteColumn, CellType::kDeleteFamily}) {
    if (code == static_cast<uint32_t>(type)) return type;
  }
  return Error(ErrorCode::kInvalidArgument, "{} is not a type of cell", code);
}

Status RefuseTags(bool has_tags) {
  return has_tags ? Status(ErrorCode::kUnsupported, "Basalt stores no cell tag but the TTL") : Status();
}

Status CellBlockReader::Read(int64_t count, std::vector<CellView>& cells) {
  Status status;
  for (int64_t index = 0; index < count; ++index) {
    const std::string_view bytes = reader_.Bytes(reader_.BigEndian<uint32_t>());
    if (!reader_.ok()) {
      return Error(ErrorCode::kInvalidArgument, "the cell block ends after {} of {} cells", index, count);
    }
    // A cell with a foreign tag is whole otherwise, and a client may use it.
    if (!status.ok() && status.code() != ErrorCode::kUnsupported) continue;
    if (Status parsed = ParseCell(bytes, cells.emplace_back()); !parsed.ok()) status = std::move(parsed);
  }
  return status;
}

void CellBlockReader::Skip(int64_t count) {
  for (; count > 0 && reader_.ok(); --count) reader_.Bytes(reader_.BigEndian<uint32_t>());
}

}  // namespace basalt::rpc
