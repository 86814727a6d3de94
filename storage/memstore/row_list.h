#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/memstore/arena.h"
#include "storage/memstore/skip_list.h"
#include "storage/rows_to_prefetch.h"

namespace basalt::storage {

struct ColumnNode;

// Rows in key order, in an arena, for one writer and any number of readers. Rows are never removed.
//
// The truth is a linked list. A B+tree above it finds a place with two or three cache misses, where a skip
// list takes a dozen. The writer changes the tree under the readers' feet, so a reader treats what it finds
// there as a hint: it checks it against the list, and asks again if it is wrong.
class RowList {
 public:
  // Followed by its key.
  struct Row {
    SkipList<ColumnNode> columns;
    std::atomic<Row*> link;
    uint32_t key_size;
    // Of its cells, as far as they are worth prefetching. Those of one edit lie together.
    std::atomic<uint32_t> cell_bytes = 0;

    std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
    Row* next() const { return link.load(std::memory_order_acquire); }
  };

  // Two neighbours; null past either end.
  struct Gap {
    Row* before;
    Row* after;
  };

  Row* First() const { return first_.load(std::memory_order_acquire); }
  // Where `key` belongs: `before` is below it and `after` is not. Without a key, the end.
  Gap Find(std::optional<std::string_view> key) const;

  // Brings the places of a few keys into the processor's cache. It searches for all at once, so that their
  // misses overlap.
  void PrefetchRows(const RowsToPrefetch& keys) const;

  // Writer only.
  Row& FindOrAdd(std::string_view key);
  size_t bytes() const { return arena_.used_bytes(); }

 private:
  struct Node;

  Node* NewNode(uint8_t level, Row* low, const Row* high);
  void SplitChild(Node& parent, uint32_t index);

  Arena arena_;
  std::atomic<Row*> first_ = nullptr;
  std::atomic<Node*> root_ = nullptr;
  Row* last_found_ = nullptr;
};

}  // namespace basalt::storage
