#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "storage/stored_cell.h"

namespace basalt::storage {

// Clients size their replies by what a cell takes on HBase's heap: its encoding and the object around it.
inline uint64_t ReplyBytesOf(const CellView& cell) {
  constexpr uint64_t kEncodingAndObjectBytes = 20 + 40;
  return cell.row.size() + cell.family.size() + cell.qualifier.size() + cell.value.size() +
         kEncodingAndObjectBytes;
}

// Word by word and in place: a cursor has only just stored these fields, and a load that spans two recent
// stores has to wait until both have reached the cache.
inline void ShowCell(std::string_view row, std::string_view family, const StoredCell& cell, CellView& view) {
  view.row = row;
  view.family = family;
  view.qualifier = {cell.qualifier.data(), cell.qualifier.size()};
  view.timestamp = cell.timestamp;
  view.type = cell.type;
  view.value = {cell.value.data(), cell.value.size()};
  view.ttl_ms = cell.ttl_ms;
}

// Most reads want the newest version of every column, and most of those are puts about which there is nothing
// to decide. A cursor hands these over in a loop of its own, and leaves the first that needs thought.
struct PlainCells {
  std::string_view row;
  std::string_view family;
  SequenceId read_point;
  TimeRange timestamps;
  bool may_have_family_markers;
  // What may still be taken. The cell that would use up the bytes is not.
  int32_t fuel;
  uint64_t reply_bytes;
  std::vector<CellView>* cells;

  // The cell must be the first of its column. Family markers may follow a put in the empty column.
  bool Admits(const StoredCell& cell) const {
    return cell.type == CellType::kPut && cell.ttl_ms == kNoTtl && cell.sequence <= read_point &&
           cell.timestamp >= timestamps.from && cell.timestamp < timestamps.to &&
           (!cell.qualifier.empty() || !may_have_family_markers);
  }

  [[gnu::always_inline]] bool Take(const StoredCell& cell) {
    const uint64_t bytes = ReplyBytesOf({row, family, cell.qualifier, 0, cell.type, cell.value});
    if (!Admits(cell) || fuel <= 0 || bytes >= reply_bytes) return false;
    --fuel;
    reply_bytes -= bytes;
    ShowCell(row, family, cell, cells->emplace_back());
    return true;
  }
};

}  // namespace basalt::storage
