// Group commit. Callers add records to the open group, and take a lock only to begin the next one; the log's
// thread takes the whole queue, writes it, syncs it if anyone asked, and shows the progress. What arrives
// meanwhile forms the next group. A busy log thus spends a write, a sync and a path lookup on each group, and
// at most one wake-up of its thread.
//
// On HDFS the thread does not wait for a commit: it sends the next ones while that is under way, and the
// file's own thread shows the progress.

#include "storage/wal/log.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "common/byte_buffer.h"
#include "common/coding.h"
#include "common/errors.h"
#include "common/mutex.h"
#include "common/thread_pool.h"
#include "storage/wal/open_group.h"
#include "storage/wal/segment_format.h"
#include "storage/wal/segment_writer.h"

namespace basalt::storage {
namespace {

// Only a group of one record is larger. A reader holds one group at a time.
constexpr size_t kGroupBytes = 1 << 20;
// Of the buffer in which a thread encodes its records.
constexpr size_t kMostBytesKeptByThread = 64 << 10;
constexpr size_t kMaxFreeBuffers = 4;
constexpr size_t kMaxCommitsUnderWay = 4;
// After this long without a request the thread writes what is queued, or else counts the log as idle.
constexpr std::chrono::milliseconds kLinger{50};

ByteBuffer WithRoomForHeader(ByteBuffer buffer, size_t capacity) {
  buffer.Truncate(0);
  buffer.CommitUpTo(buffer.Reserve(std::max(capacity, kGroupHeaderBytes)) + kGroupHeaderBytes);
  return buffer;
}

// Returns its size, with the length before it.
size_t AppendRecord(size_t max_bytes, absl::FunctionRef<char*(char*)> encode, ByteBuffer& out) {
  char* const length = out.Reserve(kRecordLengthBytes + max_bytes);
  char* const record = length + kRecordLengthBytes;
  const size_t size = encode(record) - record;
  BASALT_CHECK(size <= max_bytes && size <= kMaxLogRecordBytes);
  PutBigEndian(length, static_cast<uint32_t>(size));
  out.CommitUpTo(record + size);
  return kRecordLengthBytes + size;
}

class GroupCommitLog final : public Log {
 public:
  GroupCommitLog(FileSystem& file_system, std::string folder, LogOptions options)
      : folder_(std::move(folder)),
        options_(std::move(options)),
        group_bytes_(std::min<size_t>(kGroupBytes, options_.segment_bytes)),
        segments_(file_system, folder_, options_, [this](const Status& status) {
          Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { background_failure_ = status; });
        }) {}

  ~GroupCommitLog() override {
    Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { closing_ = true; });
    if (thread_.joinable()) thread_.join();
  }

  Status Start() {
    BASALT_TRY(segments_.Start());
    thread_ = std::thread([this] { Run(); });
    return {};
  }

  LogPosition Append(size_t max_bytes, absl::FunctionRef<char*(char*)> encode) override {
    const size_t most_bytes = kRecordLengthBytes + max_bytes;
    if (most_bytes > kGroupBytes) {
      ByteBuffer group = WithRoomForHeader({}, kGroupHeaderBytes + most_bytes);
      const size_t bytes = AppendRecord(max_bytes, encode, group);
      LogPosition position = 0;
      Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        QueueOpenGroup();
        position = open_.Open(std::move(group), bytes, 0);
      });
      return position;
    }

    thread_local ByteBuffer record;
    record.Truncate(0);
    AppendRecord(max_bytes, encode, record);
    const std::optional<LogPosition> added = open_.TryAdd(record.view());
    const LogPosition position = added ? *added : BeginGroup(record.view());
    if (record.capacity() > kMostBytesKeptByThread) record = {};
    return position;
  }

  void Request(const LogBarrier& barrier) override {
    if (Reached(barrier)) return;
    Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      BASALT_CHECK(barrier.written <= end() && barrier.synced <= end());
      // A write that the sync covers is not worth a report of its own.
      wanted_.Include({barrier.written > barrier.synced ? barrier.written : 0, barrier.synced});
    });
  }

  bool Reached(const LogBarrier& barrier) const override {
    return barrier.synced <= synced_ && barrier.written <= written_;
  }

  Status Wait(const LogBarrier& barrier) override {
    if (Reached(barrier)) return {};
    Request(barrier);
    const MutexLock lock(mutex_);
    while (!Reached(barrier)) {
      if (failed_) return failure_;
      progress_.Wait(mutex_);
    }
    return {};
  }

  Status failure() const override { return failed_ ? failure_ : Status(); }

  LogPosition end() const override { return open_.end(); }

  uint64_t queued_bytes() const override {
    const LogPosition written = written_;  // First, so that it cannot pass the end.
    return failed_ ? 0 : end() - written;
  }

  void Release(LogPosition position) override {
    Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      if (position <= released_) return;
      released_ = position;
      release_pending_ = true;
    });
  }

 private:
  struct Group {
    ByteBuffer bytes;  // Room for the header, then the records.
    LogPosition end = 0;
  };

  // What the thread does next, besides writing `batch_`.
  struct Round {
    bool show_write = false;
    bool sync = false;
    bool idle = false;
    bool last = false;
    LogPosition end = 0;
    LogPosition released = 0;
  };

  // While it lingers, the thread wakes by itself in time for unrequested records, so Append need not wake it.
  enum class ThreadState : uint8_t { kWorking, kLingering, kAsleep };

  // Makes a change under the lock, and wakes the thread only if that leaves it something to do.
  template <typename Change>
  void Tell(const Change& change) ABSL_LOCKS_EXCLUDED(mutex_) {
    {
      const MutexLock lock(mutex_);
      change();
      if (state_ == ThreadState::kWorking) return;
      if (!HasUrgentWork() && (state_ == ThreadState::kLingering || HasNothingQueued())) return;
      state_ = ThreadState::kWorking;
    }
    work_.NotifyOne();
  }

  bool HasUrgentWork() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const bool is_asked = wanted_.written > taken_.written || wanted_.synced > taken_.synced;
    return (is_asked && MayOverlap()) || end() - taken_.written + kGroupHeaderBytes > kGroupBytes ||
           release_pending_ || closing_ || !background_failure_.ok();
  }

  // A DataNode syncs one commit after another, so a queue of small ones would only add to everyone's wait. A
  // commit follows one that is under way only when it has as much to carry, which spreads the writers evenly.
  bool MayOverlap() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return bytes_under_way_.empty() || (bytes_under_way_.size() < kMaxCommitsUnderWay &&
                                        end() - taken_.written >= bytes_under_way_.back());
  }

  bool HasNothingQueued() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return queue_.empty() && !open_.is_open();
  }

  // Unless another thread has just done so.
  LogPosition BeginGroup(std::string_view record) {
    LogPosition position = 0;
    Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      position = open_.TryAdd(record).value_or(0);
      if (position != 0) return;
      QueueOpenGroup();
      ByteBuffer group;
      if (!free_buffers_.empty()) {
        group = std::move(free_buffers_.back());
        free_buffers_.pop_back();
      }
      group = WithRoomForHeader(std::move(group), group_bytes_);
      group.Append(record);
      position = open_.Open(std::move(group), record.size(), group_bytes_);
    });
    return position;
  }

  void QueueOpenGroup() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (open_.is_open()) queue_.push_back({open_.Close(), open_.end()});
    if (failed_) queue_.clear();
  }

  void Run() {
    NameThisThread("log");
    for (Round round{.idle = true}; !round.last;) {
      const Result<Round> next = AwaitRound(round.idle);
      const Status status = next.ok() ? Perform(round = *next) : next.status();
      if (!status.ok()) {
        Fail(status);
        return;
      }
    }
  }

  Result<Round> AwaitRound(bool was_idle) {
    const MutexLock lock(mutex_);
    bool lingered = false;
    while (!lingered && !HasUrgentWork()) {
      if (was_idle && HasNothingQueued()) {
        free_buffers_.clear();
        state_ = ThreadState::kAsleep;
        work_.Wait(mutex_);
      } else {
        state_ = ThreadState::kLingering;
        lingered = !work_.WaitFor(mutex_, kLinger);
      }
    }
    state_ = ThreadState::kWorking;
    BASALT_TRY(background_failure_);
    QueueOpenGroup();
    const bool idle = queue_.empty() && bytes_under_way_.empty() && !HasUrgentWork();
    release_pending_ = false;
    batch_.swap(queue_);
    const Round round{.show_write = wanted_.written > taken_.written,
                      .sync = wanted_.synced > taken_.synced || (closing_ && end() > taken_.synced),
                      .idle = idle,
                      .last = closing_,
                      .end = end(),
                      .released = released_};
    if (segments_.is_pipelined() && (!batch_.empty() || round.sync))
      bytes_under_way_.push_back(round.end - taken_.written);
    taken_ = {round.end, round.sync ? round.end : taken_.synced};
    return round;
  }

  Status Perform(const Round& round) {
    if (!batch_.empty() || round.sync) BASALT_TRY(Commit(round));
    BASALT_TRY(segments_.Release(round.released));
    if (round.idle) BASALT_TRY(segments_.Shrink(round.released));
    return round.idle || round.last ? segments_.RecordLastSync() : Status();
  }

  Status Commit(const Round& round) {
    for (Group& group : batch_) {
      BASALT_TRY(segments_.Write({group.bytes.data(), group.bytes.size()}, group.end));
      if (group.bytes.capacity() > group_bytes_) group.bytes = {};
    }
    if (segments_.is_pipelined()) return SendCommit(round);
    // Those who need only the write hear of it before the sync, and one check then serves both.
    const bool show_write_first = round.show_write || !round.sync;
    if (show_write_first) {
      BASALT_TRY(segments_.CheckNotFenced());
      ShowProgress(round.end, synced_);
    }
    if (!round.sync) return {};
    BASALT_TRY(segments_.Sync());
    if (!show_write_first) BASALT_TRY(segments_.CheckNotFenced());
    ShowProgress(round.end, round.end);
    return {};
  }

  void ShowProgress(LogPosition written, LogPosition synced) {
    {
      const MutexLock lock(mutex_);
      written_ = written;
      synced_ = synced;
      KeepBuffers();
    }
    Announce();
    batch_.clear();
  }

  Status SendCommit(const Round& round) {
    using Depth = PipelinedFile::Depth;
    segments_.Flush(round.sync ? Depth::kSynced : Depth::kWritten, [this, round](const Status& status) {
      Tell([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        bytes_under_way_.pop_front();
        if (!status.ok()) {
          background_failure_ = status;
          return;
        }
        written_ = round.end;
        if (round.sync) synced_ = round.end;
      });
      Announce();
    });
    {
      const MutexLock lock(mutex_);
      KeepBuffers();
    }
    batch_.clear();
    return round.last ? segments_.Sync() : Status();
  }

  void KeepBuffers() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (Group& group : batch_) {
      if (free_buffers_.size() < kMaxFreeBuffers && group.bytes.capacity() == group_bytes_)
        free_buffers_.push_back(std::move(group.bytes));
    }
  }

  void Announce() {
    progress_.NotifyAll();
    if (options_.on_progress) options_.on_progress();
  }

  void Fail(const Status& cause) {
    {
      const MutexLock lock(mutex_);
      failure_ = cause.code() == ErrorCode::kNotFound
                     ? Error(ErrorCode::kFenced, "the log in {} was fenced: {}", folder_, cause.message())
                     : cause.While("writing the log");
      failed_ = true;
      queue_.clear();
    }
    batch_.clear();
    if (options_.on_failure) options_.on_failure(failure_);
    Announce();
  }

  const std::string folder_;
  const LogOptions options_;
  const size_t group_bytes_;
  // Opened and closed under the lock.
  OpenGroup open_;

  // Changed under the lock, and read without it.
  std::atomic<LogPosition> written_ = 0;
  std::atomic<LogPosition> synced_ = 0;
  std::atomic<bool> failed_ = false;
  Status failure_;  // Set once, before failed_.

  Mutex mutex_;
  ConditionVariable work_;
  ConditionVariable progress_;
  std::vector<Group> queue_ ABSL_GUARDED_BY(mutex_);
  std::vector<ByteBuffer> free_buffers_ ABSL_GUARDED_BY(mutex_);
  LogBarrier wanted_ ABSL_GUARDED_BY(mutex_);
  // How far the log will have come once the thread's commits so far are done.
  LogBarrier taken_ ABSL_GUARDED_BY(mutex_);
  // For each commit that has been sent and is not done, oldest first.
  std::deque<uint64_t> bytes_under_way_ ABSL_GUARDED_BY(mutex_);
  LogPosition released_ ABSL_GUARDED_BY(mutex_) = 0;
  bool release_pending_ ABSL_GUARDED_BY(mutex_) = false;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  Status background_failure_ ABSL_GUARDED_BY(mutex_);
  ThreadState state_ ABSL_GUARDED_BY(mutex_) = ThreadState::kWorking;

  // Only the log's thread uses these two.
  std::vector<Group> batch_;
  SegmentWriter segments_;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<Log>> Log::Create(FileSystem& file_system, std::string folder, LogOptions options) {
  BASALT_ASSIGN(const auto segments, ListSegments(file_system, folder));
  if (!segments.empty()) return Error(ErrorCode::kAlreadyExists, "{} holds a log already", folder);
  auto log = std::make_unique<GroupCommitLog>(file_system, std::move(folder), std::move(options));
  BASALT_TRY(log->Start());
  return log;
}

}  // namespace basalt::storage
