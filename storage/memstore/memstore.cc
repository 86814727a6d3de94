#include "storage/memstore/memstore.h"

#include <algorithm>

#include "common/coding.h"
#include "common/prefetch.h"
#include "storage/key_order.h"

namespace basalt::storage {
namespace {

template <typename Node>
std::string_view BytesOf(const Node& node) {
  return {reinterpret_cast<const char*>(&node + 1), node.size};
}

template <typename Node>
void SetBytes(Node& node, std::string_view bytes) {
  node.size = static_cast<uint32_t>(bytes.size());
  PutBytes(reinterpret_cast<char*>(&node + 1), bytes);
}

auto Below(std::string_view key) {
  return [key](const auto& node) { return Precedes(BytesOf(node), key); };
}

}  // namespace

// Followed by the value.
struct VersionNode {
  Timestamp timestamp;
  SequenceId sequence;
  int64_t ttl_ms;
  uint32_t size;
  CellType type;
};

// Followed by the qualifier.
struct ColumnNode {
  SkipList<VersionNode> versions;
  uint32_t size;
};

namespace {

using RowNode = Memstore::RowNode;

constexpr size_t kBytesOfNextColumn = 192;

// The writer may not have linked the node in yet.
void PrefetchFrom(const void* node, size_t bytes) {
  if (node != nullptr) Prefetch({static_cast<const char*>(node), bytes});
}

// Its newest version, and the column after it.
void PrefetchColumn(const ColumnNode& column) {
  PrefetchLine(SkipList<ColumnNode>::After(&column));
  PrefetchFrom(column.versions.First(), kBytesOfNextColumn);
}

void PrefetchCells(const RowNode& row) {
  PrefetchFrom(row.columns.First(), row.cell_bytes.load(std::memory_order_relaxed));
}

class MemstoreCursor final : public Cursor {
 public:
  MemstoreCursor(const RowList& rows, ReadCost& cost) : rows_(rows), cost_(cost) {}
  ~MemstoreCursor() override { cost_.ChargeMerging(merged_columns_); }

  void SeekRow(std::string_view row) override {
    const RowNode* const found = rows_.Find(row).after;
    // A get has no use for any other row.
    if (found != nullptr && SameKey(found->key(), row)) PrefetchCells(*found);
    EnterRow(found);
  }
  void SeekRowBefore(std::string_view row) override {
    EnterRow(rows_.Find(row.empty() ? std::nullopt : std::optional(row)).before);
  }
  void NextRow() override {
    EnterRow(row_node_->next());
    // Rows lie in the order of their arrival, so the next ones are far away.
    if (const RowNode* next = has_row_ ? row_node_->next() : nullptr) {
      PrefetchCells(*next);
      if (const RowNode* second = next->next()) {
        PrefetchLine(second->next());
        PrefetchLine(second->columns.First());
      }
    }
  }

  void NextCell() override {
    if (const VersionNode* older = SkipList<VersionNode>::After(version_)) {
      starts_column_ = false;
      EnterVersion(older);
    } else {
      NextColumn();
    }
  }
  void NextColumn() override { EnterColumn(SkipList<ColumnNode>::After(column_)); }
  void SeekColumn(std::string_view qualifier) override {
    const ColumnNode* next = SkipList<ColumnNode>::After(column_);
    const bool is_next = next == nullptr || BytesOf(*next) >= qualifier;
    EnterColumn(is_next ? next : row_node_->columns.LowerBound(Below(qualifier)));
  }
  void OfferColumns(PlainCells& plain) override {
    while (has_cell_ && plain.Take(cell_)) NextColumn();
  }

 private:
  void EnterRow(const RowNode* row) {
    row_node_ = row;
    has_row_ = has_cell_ = row != nullptr;
    if (!has_row_) return;
    row_ = row->key();
    EnterColumn(row->columns.First());
  }

  // The writer links a row or a column in before its first version, so either may still be empty.
  void EnterColumn(const ColumnNode* column) {
    while (column != nullptr && column->versions.First() == nullptr)
      column = SkipList<ColumnNode>::After(column);
    column_ = column;
    has_cell_ = column != nullptr;
    if (!has_cell_) return;
    starts_column_ = true;
    cell_.qualifier = BytesOf(*column);
    EnterVersion(column->versions.First());
    // Columns that were written at different times lie far apart.
    if (const ColumnNode* next = SkipList<ColumnNode>::After(column)) PrefetchColumn(*next);
  }

  void EnterVersion(const VersionNode* version) {
    version_ = version;
    cell_.value = BytesOf(*version);
    cell_.timestamp = version->timestamp;
    cell_.sequence = version->sequence;
    cell_.ttl_ms = version->ttl_ms;
    cell_.type = version->type;
  }

  const RowList& rows_;
  ReadCost& cost_;
  const RowNode* row_node_ = nullptr;
  const ColumnNode* column_ = nullptr;
  const VersionNode* version_ = nullptr;
};

}  // namespace

void Memstore::Add(RowNode& row, const StoredCell& cell) {
  if (!cell.IsMarker()) {
    deleted_spans_.NotePut(row.key(), cell.qualifier, cell.sequence);
  } else if (cell.CoversFamily()) {
    has_family_markers_.store(true, std::memory_order_relaxed);
  }

  const size_t bytes_before = cell_arena_.used_bytes();
  SkipList<ColumnNode>::Path column_path;
  ColumnNode* column = row.columns.Find(Below(cell.qualifier), column_path);
  if (column == nullptr || !SameKey(BytesOf(*column), cell.qualifier)) {
    column = row.columns.Insert(cell_arena_, column_path, cell.qualifier.size(),
                                [&](ColumnNode& added) { SetBytes(added, cell.qualifier); });
  }

  // A cell goes before its equals, so that the last of several in one edit wins.
  SkipList<VersionNode>::Path version_path;
  column->versions.Find([&](const VersionNode& version) { return VersionPrecedes(version, cell); },
                        version_path);
  column->versions.Insert(cell_arena_, version_path, cell.value.size(), [&](VersionNode& version) {
    version.timestamp = cell.timestamp;
    version.sequence = cell.sequence;
    version.ttl_ms = cell.ttl_ms;
    version.type = cell.type;
    SetBytes(version, cell.value);
  });
  const size_t row_bytes =
      row.cell_bytes.load(std::memory_order_relaxed) + cell_arena_.used_bytes() - bytes_before;
  row.cell_bytes.store(std::min(row_bytes, kBytesToPrefetch), std::memory_order_relaxed);
}

void Memstore::MarkFlushed(MemoryBudget& budget) const {
  budget.ChargeFlushed(static_cast<int64_t>(bytes()));
  charged_budget_ = &budget;
}

Memstore::~Memstore() {
  if (MemoryBudget* const budget = charged_budget_) budget->ChargeFlushed(-static_cast<int64_t>(bytes()));
}

std::unique_ptr<Cursor> Memstore::NewCursor() const {
  return std::make_unique<MemstoreCursor>(rows_, read_cost_);
}

}  // namespace basalt::storage
