#include "rpc/cell_tags.h"

#include "common/coding.h"
#include "rpc/cell_block.h"

namespace basalt::rpc {
namespace {

constexpr uint8_t kTtlType = 8;

}  // namespace

char* PutTtlTag(char* to, int64_t ttl_ms) {
  to = PutBigEndian(to, uint16_t{kTtlTagBytes - sizeof(uint16_t)});
  return PutBigEndian(PutBigEndian(to, kTtlType), ttl_ms);
}

Status ParseTags(std::string_view tags, CellView& cell) {
  bool has_others = false;
  for (ByteReader list(tags); !list.empty();) {
    ByteReader tag(list.Bytes(list.BigEndian<uint16_t>()));
    if (tag.BigEndian<uint8_t>() == kTtlType) {
      const auto ttl_ms = tag.BigEndian<int64_t>();
      if (ttl_ms < 0) return {ErrorCode::kInvalidArgument, "a TTL cannot be negative"};
      // As in HBase, the first one counts.
      if (cell.ttl_ms == kNoTtl) cell.ttl_ms = ttl_ms;
    } else {
      has_others = true;
    }
    if (!tag.ok()) return {ErrorCode::kInvalidArgument, "a cell's tag is cut short"};
  }
  return RefuseTags(has_others);
}

}  // namespace basalt::rpc
