#pragma once

// Cell blocks: the cells of a call, end to end after its message, in HBase's KeyValue layout.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "basalt/cell.h"
#include "basalt/status.h"
#include "common/byte_buffer.h"
#include "common/coding.h"

namespace basalt::rpc {

inline constexpr std::string_view kKeyValueCodec = "org.apache.hadoop.hbase.codec.KeyValueCodec";
// It adds tags to the cells that have some. The only tag that Basalt keeps is a cell's TTL.
inline constexpr std::string_view kKeyValueCodecWithTags =
    "org.apache.hadoop.hbase.codec.KeyValueCodecWithTags";

// Rows hold at most 32,767 bytes and families at most 127; the caller has checked that.
void AppendToCellBlock(std::span<const CellView> cells, ByteBuffer& block, bool with_tags = false);
// The same in two steps, for those who must know the size first. It may be a little less.
size_t CellBlockBytes(std::span<const CellView> cells, bool with_tags);
void AppendToCellBlock(std::span<const CellView> cells, size_t bytes, ByteBuffer& block, bool with_tags);

// Where the cells of a reply go.
struct ReplyBlock {
  ByteBuffer* bytes = nullptr;  // Null if they travel inside the message.
  bool with_tags = false;
};

// Refuses a number that is no cell type.
Result<CellType> CellTypeOf(uint32_t code);
// Tags carry visibility labels and the like, so a cell is refused rather than stored without them.
Status RefuseTags(bool has_tags);

// Reads untrusted bytes. A copy remembers the place.
class CellBlockReader {
 public:
  CellBlockReader() = default;
  explicit CellBlockReader(std::string_view block) : reader_(block) {}

  // Appends the next `count` cells as views into the block. It moves past them all even if one is refused, so
  // that later readers get their own cells.
  Status Read(int64_t count, std::vector<CellView>& cells);
  void Skip(int64_t count);

 private:
  ByteReader reader_;
};

}  // namespace basalt::rpc
