#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "common/table_schema.h"
#include "storage/stored_cell.h"

namespace basalt::storage {

enum class Fate : uint8_t { kLive, kHidden, kRestOfColumnHidden };

// The rules of NEW_VERSION_BEHAVIOR, under which the order of writing counts. A put lives from its edit until
// the first of: a later marker that covers it, a later put with its timestamp, or a moment at which the
// column has VERSIONS live puts with higher timestamps. Whatever can end a put's life sorts before it, so one
// pass decides. With VERSIONS 1:
//
//   edit 1: put @20     edit 2: put @10     edit 3: delete version @20
//
// the marker ends @20 at edit 3, but @10 died at edit 2, when @20 still lived, and so the column is empty.
class WriteOrderTracker {
 public:
  explicit WriteOrderTracker(uint32_t max_versions) : max_versions_(max_versions) {}

  void BeginRow() {
    family_markers_.clear();
    next_family_marker_ = 0;
  }
  void BeginColumn();
  void AddMarker(const StoredCell& marker);
  bool IsLive(const StoredCell& put);

 private:
  struct Marker {
    Timestamp timestamp;
    SequenceId sequence;
    bool covers_older;
  };

  SequenceId EndByMarkers(const StoredCell& put);
  SequenceId EndByNewerVersions(SequenceId born, SequenceId end) const;

  const uint32_t max_versions_;
  std::vector<Marker> family_markers_;  // Newest first.
  // The column's puts have come below those before this one.
  size_t next_family_marker_ = 0;
  // The edits of the markers that cover all that is to come, and of those for one timestamp.
  std::set<SequenceId> covering_;
  std::vector<Marker> version_markers_;
  // By how many the live puts seen so far changed at each edit.
  std::map<SequenceId, int32_t> live_changes_;
  Timestamp previous_timestamp_ = -1;
  SequenceId previous_sequence_ = 0;
};

// Tells which puts the delete markers of a row hide. Show it the cells in their order: family markers have an
// empty qualifier and so come first, and a column's marker comes before each put that it can hide.
//
// Markers hide by timestamp, not by arrival. In
//
//   (empty) @5 delete family     a @9 put     a @8 delete version     a @8 put     a @7 put     a @4 put
//
// @9 and @7 live, @8 is hidden, and from @4 on the rest of the column is, whenever each was written.
class MarkerTracker {
 public:
  explicit MarkerTracker(const FamilySettings& family);

  void BeginRow() {
    family_deleted_at_ = kNever;
    family_versions_.clear();
    if (write_order_ != nullptr) write_order_->BeginRow();
  }

  void BeginColumn() {
    deleted_at_ = family_deleted_at_;
    version_deleted_at_ = kNever;
    if (write_order_ != nullptr) write_order_->BeginColumn();
  }

  void AddMarker(const StoredCell& marker);
  // Whether nothing that follows the marker in its column matters. In the empty column, family markers might.
  bool EndsColumn(const StoredCell& marker) const {
    return write_order_ == nullptr && (marker.type == CellType::kDeleteFamily ||
                                       (marker.type == CellType::kDeleteColumn && !marker.qualifier.empty()));
  }

  // Whether the row's later columns are affected by nothing but their own cells.
  bool LeavesColumnsAlone() const {
    return family_deleted_at_ == kNever && family_versions_.empty() && write_order_ == nullptr;
  }

  Fate Judge(const StoredCell& put) {
    if (put.timestamp <= deleted_at_) return Fate::kRestOfColumnHidden;
    if (put.timestamp == version_deleted_at_) return Fate::kHidden;
    if (family_versions_.empty() && write_order_ == nullptr) [[likely]] {
      return Fate::kLive;
    }
    return JudgeByRareRules(put);
  }

 private:
  static constexpr Timestamp kNever = -1;

  Fate JudgeByRareRules(const StoredCell& put);

  Timestamp family_deleted_at_ = kNever;
  std::vector<Timestamp> family_versions_;  // Descending.
  Timestamp deleted_at_ = kNever;           // By the family's markers or the column's.
  Timestamp version_deleted_at_ = kNever;
  std::unique_ptr<WriteOrderTracker> write_order_;
};

}  // namespace basalt::storage
