#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/cell.h"
#include "basalt/query.h"
#include "basalt/status.h"

namespace basalt::storage {

// As in HBase, "next row" ends only this family's part of the row: the next family is offered all the same.
enum class Verdict : uint8_t {
  kInclude,
  kIncludeAndNextColumn,
  kIncludeAndNextRow,
  kSkip,
  kNextColumn,
  kNextRow,
  kSeek,
};

// Where a scan may go on after kSeek. A hint that does not lead forward counts as kSkip.
struct SeekHint {
  // If set, the first row in the scan's direction that can match; the rest of the present row is skipped.
  std::optional<std::string> row;
  // Otherwise, within the present family: this column, at this timestamp or an older one.
  std::string qualifier;
  Timestamp timestamp = kLatestTimestamp;
};

// A filter at work in one scan. For each row the scanner calls, in this order: RejectsRowKey; Judge for each
// live, selected cell and Transform for each included one; EditRow if JudgesWholeRows; RejectsRow if any cell
// is left; Judge and Transform for the families that it does not need; and Reset. It asks IsDone before each
// row and each cell.
class ScanFilter {
 public:
  virtual ~ScanFilter() = default;

  virtual bool RejectsRowKey(std::string_view /*row*/) { return false; }
  virtual Verdict Judge(const CellView& /*cell*/) { return Verdict::kInclude; }
  // Called right after Judge has answered kSeek for this cell.
  virtual std::optional<SeekHint> Hint(const CellView& /*cell*/) { return std::nullopt; }
  // Bytes that the filter puts into the cell stay valid until Reset.
  virtual void Transform(CellView& /*cell*/) {}
  virtual void EditRow(std::vector<CellView>& /*cells*/) {}
  virtual bool RejectsRow() { return false; }
  virtual void Reset() {}
  virtual bool IsDone() { return false; }

  // HBase's hasFilterRow: a row must not be cut into pieces. The answer never changes.
  virtual bool JudgesWholeRows() const { return false; }
  // HBase's isFamilyEssential: false if a row can be rejected without this family. The answer never changes.
  virtual bool NeedsFamily(std::string_view /*family*/) const { return true; }
  // Whether RejectsRow is already sure to hold, with no later cell of the row able to affect anything. It is
  // asked only of the outermost filter, after each verdict that does not include the cell.
  virtual bool HasRejectedRow() const { return false; }
  // Whether Judge or RejectsRow can change what happens to later rows, so that no call of them may be left
  // out.
  virtual bool AffectsLaterRows() const { return false; }
};

// A filter that fails while it runs, as a regular expression does at its match limit, stores the error in
// `failure` unless that holds one already. `filter` and `failure` must outlive the result. Roughly the memory
// that it takes is added to `held_bytes`.
Result<std::unique_ptr<ScanFilter>> MakeScanFilter(const Filter& filter, bool reversed, Status& failure,
                                                   size_t* held_bytes = nullptr);

// What one cell costs, in simple tests.
size_t TestsPerCell(const Filter& filter);
// Whether one cell can cost so much that the filter must stay off event loops.
bool MayRunLong(const Filter& filter);

}  // namespace basalt::storage
