#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "filesystem/pipelined_file.h"
#include "storage/wal/log.h"
#include "storage/wal/segment_format.h"
#include "storage/wal/segment_supply.h"

namespace basalt::storage {

// Lays groups out in segments, and decides when a segment begins and when it goes. For one thread at a time.
// kNotFound from any call means that the folder was renamed. After an error, only destroy it.
class SegmentWriter {
 public:
  // `on_background_failure` may run on another thread.
  SegmentWriter(FileSystem& file_system, std::string folder, const LogOptions& options,
                std::function<void(const Status&)> on_background_failure);

  // Begins the first segment.
  Status Start();
  // `group` is room for a header, followed by records, the last of which has the position `end`.
  Status Write(std::span<char> group, LogPosition end);
  Status Sync();
  // If so, Write only queues a group, and Flush takes the place of Sync and CheckNotFenced.
  bool is_pipelined() const { return pipelined_ != nullptr; }
  // Like PipelinedFile::Flush. Once it is done, whoever fences this log will read all that came before.
  void Flush(PipelinedFile::Depth depth, PipelinedFile::Done done);
  // After OK, whoever fences this log will read all that has been written so far.
  Status CheckNotFenced();
  // Writes an empty group, unless the last sync is on record already.
  Status RecordLastSync();

  // Lets go of the finished segments that end at or before `released`.
  Status Release(LogPosition released);
  // If every record is released, swaps a large segment and the spares for one empty file.
  Status Shrink(LogPosition released);

 private:
  struct FinishedSegment {
    SegmentFile file;
    LogPosition end = 0;
  };

  Status Begin(NewSegment segment);
  void SendUnasked();
  Status Roll();
  Status WriteGroup(std::span<char> group, GroupKind kind);
  // Gives the group its header and the next place in the segment.
  void Place(std::span<char> group, GroupKind kind);
  // For bytes that end at `offset_`. On a pipelined file, a padding group fills their last chunk.
  Status PostPadded(std::string_view bytes);
  Status Append(std::string_view bytes);
  Status WriteEmptyGroup(GroupKind kind);
  bool ShouldRollBefore(uint64_t group_bytes) const;
  bool SyncsOften() const;

  FileSystem& file_system_;
  const uint64_t max_segment_bytes_;
  uint64_t segment_bytes_;  // For the current segment.
  SegmentSupply supply_;
  std::deque<FinishedSegment> finished_;  // Oldest first.
  LogPosition end_ = 0;

  // A pipelined file's thread advances it, up to the end of that file's life.
  std::atomic<uint32_t> synced_offset_ = 0;
  NewSegment current_;
  PipelinedFile* pipelined_ = nullptr;
  uint32_t offset_ = 0;
  // The synced offset that the last group has.
  uint32_t recorded_sync_ = 0;
  bool has_records_ = false;
  bool asked_for_next_ = false;

  // Each sync adds to it and each byte written takes from it, so it is high while groups are small and
  // synced.
  uint64_t sync_credit_ = 0;
  uint64_t prepared_bytes_ = 0;  // What the supply was last asked for.
};

}  // namespace basalt::storage
