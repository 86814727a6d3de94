#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/mutex.h"
#include "storage/stored_cell.h"

namespace basalt::storage {

// A place between two columns of a store: just before this one.
struct ColumnKey {
  std::string row;
  std::string qualifier;

  std::strong_ordering operator<=>(const ColumnKey&) const = default;
};

// Remembers the stretches of a store in which reads have found every put deleted, so that later reads can
// jump over them. Without it, each look at the head of a queue would pass all that was ever taken from it.
//
// A read cannot vouch for puts beyond its read point. So a new span is first only watched, which makes each
// later put cut its column out, and is confirmed by a read that has seen all earlier puts:
//
//   edit 7 is the last put      a read at 6 finds [a, m) deleted      watched since 7
//   edit 8 puts f               [a, f) and (f, m)                     watched since 7
//   edit 9 deletes more         a read at 9 finds [a, f) deleted      [a, f) is confirmed from 9 on
//
// If no put is under way, one read does both. Thread-safe, for one writer and any number of readers.
class DeletedSpans {
 public:
  // Spans hold for one snapshot, because a compaction that drops a marker can uncover a put in a memstore.
  struct Reader {
    uint64_t generation = 0;
    SequenceId read_point = 0;
  };

  struct Jump {
    ColumnKey to;
    // The row in which the next jump could begin.
    std::optional<std::string> next_row;
  };

  // No put that the store has already, in any source, is later than `last_edit`.
  explicit DeletedSpans(SequenceId last_edit) : last_put_(last_edit) {}

  // Call it before the put's edit is published.
  void NotePut(std::string_view row, std::string_view qualifier, SequenceId sequence) {
    // NoteDeleted writes and reads these two the other way round, so one of both sides sees the other.
    if (last_put_.load(std::memory_order_relaxed) != sequence) last_put_ = sequence;
    if (has_spans_) [[unlikely]] {
      CutOut(row, qualifier);
    }
  }

  // The reader has found no live put from `start` up to `end`, in any source of the store.
  void NoteDeleted(const ColumnKey& start, const ColumnKey& end, const Reader& reader);

  // As far as the reader can go without passing a live put, which may be nowhere.
  Jump JumpForwards(const ColumnKey& from, const Reader& reader) const;
  Jump JumpBackwards(const ColumnKey& from, const Reader& reader) const;

 private:
  struct Span {
    ColumnKey start;
    ColumnKey end;
    SequenceId since = 0;
    bool is_confirmed = false;

    bool HoldsAt(SequenceId read_point) const { return is_confirmed && since <= read_point; }
  };
  using Spans = std::vector<Span>;

  void CutOut(std::string_view row, std::string_view qualifier);
  // Returns the index of the first span that starts at `key` or later.
  size_t SplitAt(const ColumnKey& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MayJoin(const Span& left, const Span& right) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Joins neighbours, and forgets everything if that leaves too much.
  void Tidy() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::atomic<SequenceId> last_put_;
  std::atomic<bool> has_spans_ = false;

  mutable Mutex mutex_;
  Spans spans_ ABSL_GUARDED_BY(mutex_);  // In order, and none overlaps another.
  uint64_t generation_ ABSL_GUARDED_BY(mutex_) = 0;
  // A joined span is of no use to reads older than its newer part. So spans are joined only up to a read
  // point that lags some notes behind, which few reads under way are older than.
  SequenceId settled_ ABSL_GUARDED_BY(mutex_) = 0;
  SequenceId settling_ ABSL_GUARDED_BY(mutex_) = 0;
  uint32_t notes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace basalt::storage
