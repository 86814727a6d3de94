#include "storage/storefile/store_file_writer.h"

#include <algorithm>

#include "common/errors.h"
#include "common/hash.h"
#include "filesystem/pipelined_file.h"
#include "storage/storefile/bloom_filter.h"
#include "storage/storefile/footer.h"

namespace basalt::storage {
namespace {

constexpr size_t kBlocksPerPartition = 64;
// Small enough to stay in the processor's cache until the kernel has copied it.
constexpr size_t kWriteBytes = 256 << 10;
constexpr uint32_t kMaxBlocksToSkip = 32;
// Such a value has a block to itself, so that a read of its small neighbours need not load it.
constexpr size_t kLargeValueBytes = 64 << 10;
// A cached block's count of references and trailer, and some slack for a row that is longer than the last.
constexpr size_t kBytesAroundBlock = 96;

}  // namespace

void StoreFileWriter::BeginRow(std::string_view row) {
  if (summary_.cell_count == 0) {
    summary_.first_row = row;
  } else {
    BASALT_CHECK(row_has_cells_ && row > summary_.last_row);
  }
  next_row_ = row;
  row_has_cells_ = false;
}

void StoreFileWriter::Add(const StoredCell& cell) {
  const int order = row_has_cells_ ? cell.qualifier.compare(qualifier_) : 1;
  BASALT_CHECK(order > 0 || (order == 0 && !VersionPrecedes(cell, previous_)));
  const bool ends_block =
      IsBlockFull() || block_.must_finish() || (cell.value.size() >= kLargeValueBytes && block_.size() > 0);
  if (ends_block) FinishBlock(row_has_cells_);
  if (!row_has_cells_) {
    summary_.last_row.swap(next_row_);
    if (options_.bloom_filter) row_hashes_.push_back(Hash64(summary_.last_row));
  }
  if (ends_block || !row_has_cells_) block_.BeginRow(summary_.last_row, cell);
  block_.AddCell(cell, order > 0);
  if (order > 0) qualifier_ = cell.qualifier;
  previous_ = cell;
  row_has_cells_ = true;
  Count(cell);
}

// The allocator rounds a block that is just over 8 KiB up to 10.
bool StoreFileWriter::IsBlockFull() const {
  if (row_has_cells_) return block_.size() >= 2 * size_t{options_.block_bytes};
  return block_.size() > 0 && block_.LikelySizeWithAnotherRow() + kBytesAroundBlock > options_.block_bytes;
}

void StoreFileWriter::Count(const StoredCell& cell) {
  ++summary_.cell_count;
  expiries_.Add(cell);
  summary_.min_timestamp = std::min(summary_.min_timestamp, cell.timestamp);
  summary_.max_timestamp = std::max(summary_.max_timestamp, cell.timestamp);
  if (cell.type == CellType::kPut) {
    summary_.min_put_timestamp = std::min(summary_.min_put_timestamp, cell.timestamp);
  } else {
    ++summary_.marker_count;
  }
  if (cell.ttl_ms != kNoTtl) {
    ++summary_.ttl_cell_count;
    summary_.last_cell_expiry = std::max(summary_.last_cell_expiry, cell.Expiry());
  }
}

void StoreFileWriter::FinishBlock(bool row_continues) {
  const std::string_view content = block_.Finish();
  summary_.uncompressed_bytes += content.size();
  const BlockHandle handle = Emit(content, MayShrink(content) ? NextCompression() : Compression::kNone);
  if (handle.size < content.size()) next_skip_ = blocks_to_skip_ = 0;
  if (options_.on_block) options_.on_block(NumberOfBlock(top_index_.count(), partition_.count()), content);
  block_.Reset();
  partition_.Add(
      {.row = summary_.last_row, .qualifier = qualifier_, .handle = handle, .row_continues = row_continues});
  if (partition_.count() >= kBlocksPerPartition) FinishPartition();
}

// Large values are often compressed already, which a few samples show.
bool StoreFileWriter::MayShrink(std::string_view content) const {
  constexpr size_t kSamples = 8;
  constexpr size_t kSampleBytes = 64 << 10;
  if (content.size() < 4 * kSamples * kSampleBytes || options_.compression == Compression::kNone) return true;
  ByteBuffer sample;
  for (size_t index = 0; index < kSamples; ++index) {
    sample.Truncate(0);
    AppendBlock(content.substr(index * (content.size() / kSamples), kSampleBytes), options_.compression, 0,
                sample);
    if (sample.size() < kSampleBytes) return true;
  }
  return false;
}

Compression StoreFileWriter::NextCompression() {
  if (blocks_to_skip_ > 0) {
    --blocks_to_skip_;
    return Compression::kNone;
  }
  // Assumes that this try fails; FinishBlock takes it back otherwise.
  blocks_to_skip_ = next_skip_;
  next_skip_ = std::min((next_skip_ * 2) + 1, kMaxBlocksToSkip);
  return options_.compression;
}

// A row that spans partitions is in the filter of the first alone, which is the one that a look-up asks.
void StoreFileWriter::FinishPartition() {
  IndexEntry entry{.row = summary_.last_row, .qualifier = qualifier_};
  if (options_.bloom_filter) entry.bloom_size = Emit(BuildBloomFilter(row_hashes_), Compression::kNone).size;
  entry.handle = Emit(partition_.Finish(), Compression::kNone);
  top_index_.Add(entry);
  partition_.Reset();
  row_hashes_.clear();
}

BlockHandle StoreFileWriter::Emit(std::string_view content, Compression compression) {
  const uint64_t offset = flushed_bytes_ + pending_.size();
  if (compression == Compression::kNone && content.size() >= kWriteBytes) {
    WritePending();
    Write(content);
    AppendTrailerOfPlainBlock(content, offset, pending_);
  } else {
    AppendBlock(content, compression, offset, pending_);
  }
  const BlockHandle handle{offset, flushed_bytes_ + pending_.size() - offset};
  if (pending_.size() >= kWriteBytes) WritePending();
  return handle;
}

void StoreFileWriter::Write(std::string_view bytes) {
  if (status_.ok()) status_ = Post(*file_, bytes);
  flushed_bytes_ += bytes.size();
}

void StoreFileWriter::WritePending() {
  Write(pending_.view());
  pending_.Truncate(0);
}

Status StoreFileWriter::Finish() {
  BASALT_CHECK(row_has_cells_);
  FinishBlock(false);
  if (partition_.count() > 0) FinishPartition();
  summary_.written_at = options_.written_at;
  summary_.quarter_expiry = expiries_.QuarterExpiry();
  const Footer footer{.top_index = Emit(top_index_.Finish(), Compression::kNone),
                      .summary = Emit(EncodeSummary(summary_), Compression::kNone)};
  pending_.Append(footer.Encode());
  WritePending();
  return status_.ok() ? Close(*file_) : status_;
}

}  // namespace basalt::storage
