#pragma once

// The envelope that every block of a store file has: compression and a checksum.

#include <cstdint>
#include <memory>
#include <string_view>

#include "basalt/status.h"
#include "common/byte_buffer.h"
#include "common/table_schema.h"
#include "filesystem/file_system.h"

namespace basalt::storage {

// Where a block lies in its file, with its envelope.
struct BlockHandle {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// The verified, uncompressed content of a block.
struct Block {
  std::shared_ptr<const char[]> memory;
  std::string_view bytes;

  explicit operator bool() const { return memory != nullptr; }
};

// Appends the block that will lie at `file_offset` to `out`. Where compression does not pay,
// the content is stored as it is.
void AppendBlock(std::string_view content, Compression compression, uint64_t file_offset, ByteBuffer& out);

// Appends what must follow `content` in the file, if that is written as it is.
void AppendTrailerOfPlainBlock(std::string_view content, uint64_t file_offset, ByteBuffer& out);

// An error does not name the file.
Result<Block> ReadBlock(const ReadableFile& file, BlockHandle handle, IoMode mode);

}  // namespace basalt::storage
