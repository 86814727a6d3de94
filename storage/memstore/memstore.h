#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>

#include "storage/cursor.h"
#include "storage/memory_budget.h"
#include "storage/memstore/arena.h"
#include "storage/memstore/deleted_spans.h"
#include "storage/memstore/row_list.h"
#include "storage/read_cost.h"

namespace basalt::storage {

// One family's recent cells: a list of rows, each with a list of columns, each with a list of versions. So a
// put searches for its row once, and a read steps over a hot column's old versions at no cost.
// One writer; readers take no lock, and may see part of an edit, which their read point hides.
class Memstore {
 public:
  using RowNode = RowList::Row;

  // The store's older memstores and files hold nothing later than `last_edit`.
  explicit Memstore(SequenceId last_edit) : deleted_spans_(last_edit) {}
  ~Memstore();

  // Of a few rows that are about to be added or found.
  void PrefetchRows(const RowsToPrefetch& rows) const { rows_.PrefetchRows(rows); }

  // Writer only. Both copy the bytes.
  RowNode& FindOrAddRow(std::string_view row) { return rows_.FindOrAdd(row); }
  void Add(RowNode& row, const StoredCell& cell);
  size_t bytes() const { return rows_.bytes() + cell_arena_.used_bytes(); }

  bool empty() const { return rows_.First() == nullptr; }
  bool has_family_markers() const { return has_family_markers_.load(std::memory_order_relaxed); }
  // Of the whole store, for as long as this memstore takes its writes.
  DeletedSpans& deleted_spans() { return deleted_spans_; }
  // The memstore must outlive the cursor. Its cells stay valid for as long as the memstore does.
  std::unique_ptr<Cursor> NewCursor() const;
  const ReadCost& read_cost() const { return read_cost_; }

  // Its cells are in files now. For as long as readers keep it, it counts against `budget`. Call it once.
  void MarkFlushed(MemoryBudget& budget) const;
  bool is_flushed() const { return charged_budget_ != nullptr; }

 private:
  // Rows have an arena of their own, so that a search runs through dense memory.
  RowList rows_;
  Arena cell_arena_;
  std::atomic<bool> has_family_markers_ = false;
  DeletedSpans deleted_spans_;
  mutable ReadCost read_cost_;
  mutable std::atomic<MemoryBudget*> charged_budget_ = nullptr;
};

}  // namespace basalt::storage
