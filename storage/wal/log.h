#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "basalt/status.h"
#include "filesystem/file_system.h"

namespace basalt::storage {

// Counts the bytes of all records so far, across segments. A record's position is that of its end.
using LogPosition = uint64_t;

// How far the log must have come before something may be acknowledged.
struct LogBarrier {
  LogPosition written = 0;
  LogPosition synced = 0;

  void Include(const LogBarrier& other) {
    written = std::max(written, other.written);
    synced = std::max(synced, other.synced);
  }
};

// Gets a write of about this size that has failed with kNoSpace, and may repeat it. Returns the last outcome.
using NoSpaceHandler = std::function<Status(uint64_t bytes, absl::FunctionRef<Status()> write)>;

struct LogOptions {
  uint64_t segment_bytes = uint64_t{64} << 20;
  // Runs after each group and after a failure, on the log's thread or its file's. It must be quick.
  std::function<void()> on_progress;
  // Runs once, on the log's thread, when the log can take no more: it was fenced, or a write or sync failed.
  std::function<void(const Status&)> on_failure;
  // Runs on one of the log's threads. Without it, a full disk ends the log.
  NoSpaceHandler on_no_space;
};

// A write-ahead log of opaque records, with group commit on a thread of its own. Thread-safe, and no call
// takes a lock.
class Log {
 public:
  // `folder` exists and holds no segment.
  static Result<std::unique_ptr<Log>> Create(FileSystem& file_system, std::string folder, LogOptions options);
  // Writes and syncs what is queued.
  virtual ~Log() = default;

  // Queues a record and never waits for the disk. `encode` writes at most `max_bytes`, and returns their end.
  // A record that nobody requests is written within a second.
  virtual LogPosition Append(size_t max_bytes, absl::FunctionRef<char*(char*)> encode) = 0;
  // Starts the work that the barrier needs. Calling it once after many appends makes them one group.
  virtual void Request(const LogBarrier& barrier) = 0;
  virtual bool Reached(const LogBarrier& barrier) const = 0;
  // Requests the barrier and waits for it. After an error the records may or may not survive.
  virtual Status Wait(const LogBarrier& barrier) = 0;
  // OK while the log works.
  virtual Status failure() const = 0;

  // The position of the last record queued.
  virtual LogPosition end() const = 0;
  // Bytes that are queued and not yet written.
  virtual uint64_t queued_bytes() const = 0;
  // No record at or before `position` is needed any more; segments that hold only such records go.
  virtual void Release(LogPosition position) = 0;
};

}  // namespace basalt::storage
