#include "storage/scan/marker_tracker.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <span>

namespace basalt::storage {
namespace {

constexpr SequenceId kStillAlive = std::numeric_limits<SequenceId>::max();

}  // namespace

void WriteOrderTracker::BeginColumn() {
  next_family_marker_ = 0;
  covering_.clear();
  version_markers_.clear();
  live_changes_.clear();
  previous_timestamp_ = -1;
}

void WriteOrderTracker::AddMarker(const StoredCell& marker) {
  switch (marker.type) {
    case CellType::kDeleteFamily:
    case CellType::kDeleteFamilyVersion:
      family_markers_.push_back({marker.timestamp, marker.sequence, marker.type == CellType::kDeleteFamily});
      break;
    case CellType::kDeleteColumn: covering_.insert(marker.sequence); break;
    default:
      if (!version_markers_.empty() && version_markers_.back().timestamp != marker.timestamp)
        version_markers_.clear();
      version_markers_.push_back({marker.timestamp, marker.sequence, false});
  }
}

SequenceId WriteOrderTracker::EndByMarkers(const StoredCell& put) {
  for (; next_family_marker_ < family_markers_.size(); ++next_family_marker_) {
    const Marker& marker = family_markers_[next_family_marker_];
    if (marker.timestamp <= put.timestamp) break;
    if (marker.covers_older) covering_.insert(marker.sequence);
  }
  const auto covering = covering_.lower_bound(put.sequence);
  SequenceId end = covering == covering_.end() ? kStillAlive : *covering;
  for (const std::span<Marker> markers :
       {std::span(family_markers_).subspan(next_family_marker_), std::span(version_markers_)}) {
    for (const Marker& marker : markers) {
      if (marker.timestamp != put.timestamp) break;
      if (marker.sequence >= put.sequence) end = std::min(end, marker.sequence);
    }
  }
  return end;
}

SequenceId WriteOrderTracker::EndByNewerVersions(SequenceId born, SequenceId end) const {
  int64_t live = 0;
  auto change = live_changes_.begin();
  for (; change != live_changes_.end() && change->first <= born; ++change) live += change->second;
  if (live >= max_versions_) return born;
  for (; change != live_changes_.end() && change->first < end; ++change) {
    live += change->second;
    if (live >= max_versions_) return change->first;
  }
  return end;
}

bool WriteOrderTracker::IsLive(const StoredCell& put) {
  SequenceId end = EndByMarkers(put);
  if (put.timestamp == previous_timestamp_) end = std::min(end, previous_sequence_);
  previous_timestamp_ = put.timestamp;
  previous_sequence_ = put.sequence;
  end = EndByNewerVersions(put.sequence, end);
  if (end > put.sequence) {
    ++live_changes_[put.sequence];
    if (end != kStillAlive) --live_changes_[end];
  }
  return end == kStillAlive;
}

MarkerTracker::MarkerTracker(const FamilySettings& family) {
  if (family.new_version_behavior) write_order_ = std::make_unique<WriteOrderTracker>(family.max_versions);
}

void MarkerTracker::AddMarker(const StoredCell& marker) {
  if (write_order_ != nullptr) {
    write_order_->AddMarker(marker);
    return;
  }
  switch (marker.type) {
    case CellType::kDeleteFamily:
      family_deleted_at_ = std::max(family_deleted_at_, marker.timestamp);
      [[fallthrough]];
    case CellType::kDeleteColumn: deleted_at_ = std::max(deleted_at_, marker.timestamp); break;
    case CellType::kDeleteFamilyVersion: family_versions_.push_back(marker.timestamp); break;
    default: version_deleted_at_ = marker.timestamp;
  }
}

Fate MarkerTracker::JudgeByRareRules(const StoredCell& put) {
  const bool lives = write_order_ != nullptr
                         ? write_order_->IsLive(put)
                         : !std::ranges::binary_search(family_versions_, put.timestamp, std::greater());
  return lives ? Fate::kLive : Fate::kHidden;
}

}  // namespace basalt::storage
