#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/byte_buffer.h"
#include "common/table_schema.h"
#include "filesystem/file_system.h"
#include "storage/storefile/block_cache.h"
#include "storage/storefile/data_block.h"
#include "storage/storefile/expiry_histogram.h"
#include "storage/storefile/index_block.h"
#include "storage/storefile/store_file_summary.h"

namespace basalt::storage {

struct StoreFileOptions {
  Compression compression = Compression::kLz4;
  // A block ends before the row that is likely to take it past this size, or within a row at twice this size.
  uint32_t block_bytes = 8 << 10;
  bool bloom_filter = true;
  Timestamp written_at = 0;
  // Is shown each data block's uncompressed content.
  std::function<void(BlockNumber, std::string_view)> on_block;
};

// Writes one store file. Cells must come in the order of a Cursor, which is checked.
class StoreFileWriter {
 public:
  StoreFileWriter(std::unique_ptr<WritableFile> file, StoreFileOptions options)
      : file_(std::move(file)), options_(std::move(options)) {}

  // At least one cell must follow.
  void BeginRow(std::string_view row);
  void Add(const StoredCell& cell);

  // The first failure to write. Nothing is lost by looking only now and then: Finish returns it too.
  const Status& status() const { return status_; }
  uint64_t size() const { return flushed_bytes_ + pending_.size() + block_.size(); }

  // Completes and syncs a file of at least one cell.
  Status Finish();

 private:
  bool IsBlockFull() const;
  void Count(const StoredCell& cell);
  void FinishBlock(bool row_continues);
  void FinishPartition();
  bool MayShrink(std::string_view content) const;
  Compression NextCompression();
  BlockHandle Emit(std::string_view content, Compression compression);
  void Write(std::string_view bytes);
  void WritePending();

  const std::unique_ptr<WritableFile> file_;
  const StoreFileOptions options_;
  Status status_;
  ByteBuffer pending_;
  uint64_t flushed_bytes_ = 0;

  DataBlockBuilder block_;
  IndexBlockBuilder partition_;
  IndexBlockBuilder top_index_;
  std::vector<uint64_t> row_hashes_;
  StoreFileSummary summary_;
  ExpiryHistogram expiries_{options_.written_at};

  // Until its first cell has shown whether the block ends before it.
  std::string next_row_;
  bool row_has_cells_ = false;
  std::string qualifier_;
  StoredCell previous_;  // Its views are not valid.

  // After blocks that did not shrink, ever more are stored without trying.
  uint32_t blocks_to_skip_ = 0;
  uint32_t next_skip_ = 0;
};

}  // namespace basalt::storage
