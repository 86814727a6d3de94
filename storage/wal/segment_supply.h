#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/mutex.h"
#include "common/thread_pool.h"
#include "filesystem/file_system.h"
#include "storage/wal/log.h"
#include "storage/wal/segment_format.h"

namespace basalt::storage {

struct SegmentFile {
  std::string path;
  // Writing within this size allocates nothing, so a sync has only the data to write.
  uint64_t size = 0;
};

// Its name is durable, and nothing has been written under that name.
struct NewSegment {
  SegmentId id;
  SegmentFile file;
  std::unique_ptr<WritableFile> writer;
};

// Provides the files of a log and disposes of them, with the slow parts on a thread of its own, which starts
// when first needed. One thread at a time may call it.
class SegmentSupply {
 public:
  // `on_failure` runs on the supply's thread if a change to the folder fails. The log must then stop.
  SegmentSupply(FileSystem& file_system, std::string folder, NoSpaceHandler on_no_space,
                std::function<void(const Status&)> on_failure);
  // Finishes retiring, and removes the files that were kept for later.
  ~SegmentSupply();

  // The prepared segment if there is one, and otherwise an empty file. Never waits for a file to be filled.
  Result<NewSegment> TakeNext();
  // Starts to prepare the next segment, at about this size. Does nothing if the disk is short of space.
  void Prepare(uint64_t bytes);
  bool has_prepared() const { return has_prepared_; }
  // Until the next Prepare, no file is kept for later.
  void StopPreparing();
  // The same, and the prepared segment goes too.
  Status DiscardPrepared();
  // Removes or recycles a segment. Pass them oldest first.
  void Retire(SegmentFile segment);

  // Runs a write that may be repeated, and leaves it to the handler if the disk is full.
  Status WithSpace(uint64_t bytes, absl::FunctionRef<Status()> write) const;
  // How large the next segment may grow, which is less on a disk that is short of space.
  uint64_t AffordableSegmentBytes();

 private:
  void InBackground(std::function<Status()> step);
  Status PrepareNext();
  Status RetireNow(const SegmentFile& segment);
  Status DropUselessSpares();
  Status AddZeroedSpare(uint64_t bytes);
  Status FillWithZeros(const SegmentFile& spare);
  bool IsWorthKeeping(uint64_t file_bytes) const;
  bool HasRoomFor(uint64_t bytes);
  std::string NewSparePath();
  Result<NewSegment> NameNext(const SegmentFile* spare) ABSL_EXCLUSIVE_LOCKS_REQUIRED(naming_mutex_);

  FileSystem& file_system_;
  const std::string folder_;
  const NoSpaceHandler on_no_space_;
  const std::function<void(const Status&)> on_failure_;
  std::atomic<uint64_t> wanted_bytes_ = 0;
  std::atomic<bool> has_prepared_ = false;

  // Held until a new name is durable, so that a power cut leaves no gap in the numbers.
  Mutex naming_mutex_;
  SegmentId next_ ABSL_GUARDED_BY(naming_mutex_);
  std::optional<NewSegment> prepared_ ABSL_GUARDED_BY(naming_mutex_);
  Status naming_failure_ ABSL_GUARDED_BY(naming_mutex_);

  // Only the supply's thread uses these.
  std::vector<SegmentFile> spares_;
  uint64_t spares_named_ = 0;
  bool failed_ = false;

  ThreadPool thread_{"log-supply", 1};
};

}  // namespace basalt::storage
