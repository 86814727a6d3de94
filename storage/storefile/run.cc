#include "storage/storefile/run.h"

#include <algorithm>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "storage/key_order.h"
#include "storage/storefile/file_cursor.h"

namespace basalt::storage {
namespace {

RowRange RowsOf(const StoreFile& file) {
  return {file.summary().first_row, RowAfter(file.summary().last_row)};
}

// The index of the first slice that ends after `row`.
size_t SliceReaching(const std::vector<Slice>& slices, std::string_view row) {
  return std::ranges::partition_point(slices,
                                      [&](const Slice& slice) { return !Precedes(row, slice.rows.end); }) -
         slices.begin();
}

// Derives from the file's cursor, rather than wrapping it, so that a step within a row is one virtual call.
class RunCursor final : public FileCursor {
 public:
  RunCursor(const Run& run, ReadContext& context, bool fill_cache)
      : FileCursor(context, fill_cache), slices_(run.slices()), cost_(run.read_cost()) {}
  ~RunCursor() override { cost_.ChargeMerging(merged_columns_); }

  void SeekRow(std::string_view row) override { SeekFromSlice(SliceReaching(slices_, row), row); }

  void PrepareSeek(std::string_view row, SeekStep step) override {
    if (step == SeekStep::kPartition) index_ = SliceReaching(slices_, row);
    if (index_ == slices_.size()) return;
    if (step == SeekStep::kPartition) Attach(*slices_[index_].file);
    FileCursor::PrepareSeek(WithinSlice(row), step);
  }

  void SeekRowBefore(std::string_view row) override {
    size_t index = row.empty() ? slices_.size() : std::min(SliceReaching(slices_, row) + 1, slices_.size());
    while (index-- > 0 && !failed()) {
      const RowRange& rows = Enter(index);
      FileCursor::SeekRowBefore(row.empty() ? rows.end : std::min<std::string_view>(row, rows.end));
      if (has_row_ && row_ >= rows.start) return;
    }
    Exhaust();
  }

  void NextRow() override {
    FileCursor::NextRow();
    if (!has_row_ || (is_cut_ && row_ >= slices_[index_].rows.end)) SeekFromSlice(index_ + 1, {});
  }

 private:
  const RowRange& Enter(size_t index) {
    index_ = index;
    const Slice& slice = slices_[index];
    is_cut_ = !Precedes(slice.file->summary().last_row, slice.rows.end);
    Attach(*slice.file);
    return slice.rows;
  }

  std::string_view WithinSlice(std::string_view row) const {
    const std::string_view start = slices_[index_].rows.start;
    return Precedes(row, start) ? start : row;
  }

  void SeekFromSlice(size_t index, std::string_view row) {
    for (; index < slices_.size() && !failed(); ++index) {
      const RowRange& rows = Enter(index);
      FileCursor::SeekRow(WithinSlice(row));
      if (has_row_ && (!is_cut_ || row_ < rows.end)) return;
    }
    Exhaust();
  }

  const std::vector<Slice>& slices_;
  ReadCost& cost_;
  size_t index_ = 0;
  bool is_cut_ = false;  // Whether the file has rows past the slice.
};

}  // namespace

Result<Slice> Slice::Of(FileId id, std::shared_ptr<const StoreFile> file, const RowRange& rows) {
  Slice slice{.id = std::move(id), .file = std::move(file)};
  slice.rows = rows.Intersect(RowsOf(*slice.file));
  if (slice.IsWhole()) {
    slice.bytes = slice.file->summary().file_bytes;
    return slice;
  }
  BASALT_ASSIGN(const std::vector<RowSample> samples, slice.file->SampleRows());
  slice.bytes = 1;
  for (const RowSample& sample : samples) slice.bytes += slice.rows.Contains(sample.row) ? sample.bytes : 0;
  return slice;
}

bool Slice::IsWhole() const { return rows == RowsOf(*file); }

uint64_t Slice::ShareOf(uint64_t count) const {
  const uint64_t whole = file->summary().file_bytes;
  return static_cast<uint64_t>(((__uint128_t{count} * bytes) + whole - 1) / whole);
}

Run::Run(std::vector<Slice> slices) : slices_(std::move(slices)) {
  BASALT_CHECK(!slices_.empty());
  summary_.first_row = slices_.front().rows.start;
  summary_.last_row = slices_.back().file->summary().last_row;
  summary_.written_at = kLatestTimestamp;
  for (const Slice& slice : slices_) {
    const StoreFileSummary& file = slice.file->summary();
    summary_.file_bytes += slice.bytes;
    summary_.uncompressed_bytes += slice.ShareOf(file.uncompressed_bytes);
    summary_.written_at = std::min(summary_.written_at, file.written_at);
    summary_.cell_count += slice.ShareOf(file.cell_count);
    summary_.marker_count += slice.ShareOf(file.marker_count);
    summary_.min_timestamp = std::min(summary_.min_timestamp, file.min_timestamp);
    summary_.max_timestamp = std::max(summary_.max_timestamp, file.max_timestamp);
    summary_.min_put_timestamp = std::min(summary_.min_put_timestamp, file.min_put_timestamp);
    summary_.ttl_cell_count += slice.ShareOf(file.ttl_cell_count);
    summary_.last_cell_expiry = std::max(summary_.last_cell_expiry, file.last_cell_expiry);
  }
}

BloomProbe Run::ProbeRow(std::string_view row, uint64_t row_hash, ReadContext& context) const {
  const size_t index = SliceReaching(slices_, row);
  if (index == slices_.size() || Precedes(row, slices_[index].rows.start)) return BloomProbe(false);
  return slices_[index].file->ProbeRow(row, row_hash, context);
}

std::unique_ptr<Cursor> Run::NewCursor(ReadContext& context, bool fill_cache) const {
  return std::make_unique<RunCursor>(*this, context, fill_cache);
}

}  // namespace basalt::storage
