#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/scan/marker_tracker.h"
#include "storage/scan/merged_cursor.h"
#include "storage/store.h"

namespace basalt::storage {

// Runs ahead of a read that has met nothing but deleted cells for a while, and finds where those end. It has
// a cursor of its own and heeds no query, so what it finds holds for other reads too: it leaves that in the
// store's DeletedSpans, and jumps over what is there.
class DeletionSkipper {
 public:
  // After this many hidden cells in succession, a skipper saves more than its seeks cost.
  static constexpr uint32_t kCellsWorthSkipping = 128;

  struct Skip {
    ColumnKey to;
    // The cells that it looked at.
    uint32_t steps = 0;
    // It has stopped for another reason than a live put, and should be asked again.
    bool may_go_on = false;
  };

  // It looks at no row outside `rows`. The store and the context must outlive it.
  DeletionSkipper(const Store& store, ReadContext& context, bool fill_cache, DeletedSpans::Reader reader,
                  RowRange rows, bool reversed);

  // No column from `from` up to the result has a live put.
  Skip Forwards(const ColumnKey& from);
  // No row from the result up to `row`, and with it, has a live put. For a reversed read.
  Skip Backwards(std::string_view row);

 private:
  // Goes through the cursor's row from the column `first` on. False if it stops in a column, because that has
  // a live put or because it has done enough for one call.
  bool PassesRow(std::string_view first, Skip& skip);
  bool MayBeLive(const StoredCell& put, Fate fate) const;
  void Remember(const ColumnKey& start, const ColumnKey& end, const Skip& skip, bool has_jumped);

  const Store& store_;
  ReadContext& context_;
  const DeletedSpans::Reader reader_;
  const RowRange rows_;
  MergedCursor cursor_;
  MarkerTracker markers_;
};

}  // namespace basalt::storage
