#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/region_info.h"
#include "storage/cursor.h"
#include "storage/layout.h"
#include "storage/read_cost.h"
#include "storage/storefile/store_file.h"

namespace basalt::storage {

// The rows of an open store file that count.
struct Slice {
  FileId id;
  std::shared_ptr<const StoreFile> file;
  // Never wider than the file's own rows, so both ends are bounded.
  RowRange rows;
  // Its share of the file; an estimate unless it is whole.
  uint64_t bytes = 0;

  // `rows` must overlap the file's.
  static Result<Slice> Of(FileId id, std::shared_ptr<const StoreFile> file, const RowRange& rows);
  bool IsWhole() const;
  // Scales a count of the whole file down to this slice.
  uint64_t ShareOf(uint64_t count) const;
};

// Slices in row order that do not overlap: one sorted sequence of cells, which never change.
class Run {
 public:
  // Needs at least one slice.
  explicit Run(std::vector<Slice> slices);

  const std::vector<Slice>& slices() const { return slices_; }
  // Of all slices together, with counts scaled to them. `written_at` is the earliest.
  const StoreFileSummary& summary() const { return summary_; }

  BloomProbe ProbeRow(std::string_view row, uint64_t row_hash, ReadContext& context) const;
  // The run and the context must outlive the cursor.
  std::unique_ptr<Cursor> NewCursor(ReadContext& context, bool fill_cache) const;
  ReadCost& read_cost() const { return read_cost_; }

 private:
  std::vector<Slice> slices_;
  StoreFileSummary summary_;
  mutable ReadCost read_cost_;
};

// A store's runs, newest first.
using Runs = std::vector<std::shared_ptr<const Run>>;

}  // namespace basalt::storage
