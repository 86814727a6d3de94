// Group commit. Callers add records to a queue and say how far they need the log, with no lock; the log's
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
#include <limits>
#include <thread>
#include <utility>

#include "common/atomic_maximum.h"
#include "common/errors.h"
#include "common/event_count.h"
#include "common/mutex.h"
#include "common/thread_pool.h"
#include "storage/wal/group_queue.h"
#include "storage/wal/segment_format.h"
#include "storage/wal/segment_writer.h"

namespace basalt::storage {
namespace {

// A reader holds one group at a time.
constexpr size_t kGroupBytes = 1 << 20;
constexpr size_t kMaxCommitsUnderWay = 4;
// After this long without a request the thread writes what is queued, or else counts the log as idle.
constexpr std::chrono::milliseconds kLinger{50};

class GroupCommitLog final : public Log {
 public:
  GroupCommitLog(FileSystem& file_system, std::string folder, LogOptions options)
      : folder_(std::move(folder)),
        options_(std::move(options)),
        queue_(std::min<size_t>(kGroupBytes, options_.segment_bytes)),
        segments_(file_system, folder_, options_, [this](const Status& status) { FailSoon(status); }) {}

  ~GroupCommitLog() override {
    closing_ = true;
    WakeIfUrgent();
    if (thread_.joinable()) thread_.join();
  }

  Status Start() {
    BASALT_TRY(segments_.Start());
    thread_ = std::thread([this] { Run(); });
    return {};
  }

  LogPosition Append(size_t max_bytes, absl::FunctionRef<char*(char*)> encode) override {
    const GroupQueue::Added added = queue_.Add(max_bytes, encode);
    if (added.began_group) {
      if (failed_) queue_.Clear();
      if (is_asleep_ || HasUrgentWork()) work_.NotifyAll();
    }
    return added.position;
  }

  void Request(const LogBarrier& barrier) override {
    if (Reached(barrier)) return;
    BASALT_CHECK(std::max(barrier.written, barrier.synced) <= end());
    // A write that the sync covers is not worth a report of its own.
    if (barrier.written > barrier.synced) RaiseTo(wanted_.written, barrier.written);
    RaiseTo(wanted_.synced, barrier.synced);
    WakeIfUrgent();
  }

  bool Reached(const LogBarrier& barrier) const override {
    return barrier.synced <= done_.synced && barrier.written <= done_.written;
  }

  Status Wait(const LogBarrier& barrier) override {
    Request(barrier);
    progress_.Await([&] { return Reached(barrier) || failed_; });
    return Reached(barrier) ? Status() : failure_;
  }

  Status failure() const override { return failed_ ? failure_ : Status(); }

  LogPosition end() const override { return queue_.end(); }

  uint64_t queued_bytes() const override {
    const LogPosition written = done_.written;  // First, so that it cannot pass the end.
    return failed_ ? 0 : end() - written;
  }

  void Release(LogPosition position) override {
    if (!RaiseTo(released_, position)) return;
    release_pending_ = true;
    WakeIfUrgent();
  }

 private:
  struct SharedBarrier {
    std::atomic<LogPosition> written = 0;
    std::atomic<LogPosition> synced = 0;
  };

  struct SentCommit {
    LogPosition end = 0;
    uint64_t bytes = 0;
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

  // Follows each change that may give the thread something to do. Only the thread itself takes work away, and
  // it looks again before it sleeps.
  void WakeIfUrgent() {
    if (HasUrgentWork()) work_.NotifyAll();
  }

  bool HasUrgentWork() const {
    const bool is_asked = wanted_.written > taken_.written || wanted_.synced > taken_.synced;
    const LogPosition queue_end = end();
    return (is_asked && queue_end >= next_commit_at_) || queue_end > taken_.written + kGroupBytes ||
           release_pending_ || closing_ || has_background_failure_;
  }

  // A DataNode syncs one commit after another, so a queue of small ones would only add to everyone's wait. A
  // commit follows one that is under way only when it has as much to carry, which spreads the writers evenly.
  void PlanNextCommit() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (under_way_.size() >= kMaxCommitsUnderWay) {
      next_commit_at_ = std::numeric_limits<LogPosition>::max();
    } else {
      next_commit_at_ = under_way_.empty() ? 0 : under_way_.back().end + under_way_.back().bytes;
    }
  }

  void FailSoon(const Status& cause) {
    {
      const MutexLock lock(mutex_);
      background_failure_ = cause;
    }
    has_background_failure_ = true;
    WakeIfUrgent();
  }

  void Run() {
    NameThisThread("log");
    for (Round round{.idle = true}; !round.last;) {
      AwaitWork(round.idle);
      const Result<Round> next = TakeRound();
      const Status status = next.ok() ? Perform(round = *next) : next.status();
      if (!status.ok()) {
        Fail(status);
        return;
      }
    }
  }

  void AwaitWork(bool was_idle) {
    if (was_idle && queue_.empty()) {
      queue_.FreeSpares();
      is_asleep_ = true;
      work_.Await([&] { return !queue_.empty() || HasUrgentWork(); });
      is_asleep_ = false;
    }
    // It now wakes by itself in time for unrequested records, so Append need not wake it.
    work_.Await([&] { return HasUrgentWork(); }, kLinger);
  }

  Result<Round> TakeRound() {
    // Wishes are read before the queue is taken, so that they are for records which it or an earlier one had,
    // and in the reverse of Request's order, so that a sync is not seen without the write that came with it.
    const bool is_urgent = HasUrgentWork();
    release_pending_ = false;
    Round round{.sync = wanted_.synced > taken_.synced, .last = closing_, .released = released_};
    round.show_write = wanted_.written > taken_.written;
    round.end = queue_.Take(batch_);
    round.sync = round.sync || (round.last && round.end > taken_.synced);
    const uint64_t bytes = round.end - taken_.written.exchange(round.end);
    if (round.sync) taken_.synced = round.end;

    const MutexLock lock(mutex_);
    BASALT_TRY(background_failure_);
    round.idle = batch_.empty() && under_way_.empty() && !is_urgent && !round.sync;
    if (segments_.is_pipelined() && (!batch_.empty() || round.sync)) {
      under_way_.push_back({round.end, bytes});
      PlanNextCommit();
    }
    return round;
  }

  Status Perform(const Round& round) {
    if (!batch_.empty() || round.sync) BASALT_TRY(Commit(round));
    BASALT_TRY(segments_.Release(round.released));
    if (round.idle) BASALT_TRY(segments_.Shrink(round.released));
    return round.idle || round.last ? segments_.RecordLastSync() : Status();
  }

  Status Commit(const Round& round) {
    for (auto& group : batch_) {
      BASALT_TRY(segments_.Write({group->bytes.data(), group->bytes.size()}, group->end));
      queue_.Recycle(std::move(group));
    }
    if (segments_.is_pipelined()) return SendCommit(round);
    // Those who need only the write hear of it before the sync, and one check then serves both.
    const bool show_write_first = round.show_write || !round.sync;
    if (show_write_first) {
      BASALT_TRY(segments_.CheckNotFenced());
      ShowProgress(round.end, false);
    }
    if (!round.sync) return {};
    BASALT_TRY(segments_.Sync());
    if (!show_write_first) BASALT_TRY(segments_.CheckNotFenced());
    ShowProgress(round.end, true);
    return {};
  }

  void ShowProgress(LogPosition end, bool is_synced) {
    done_.written = end;
    if (is_synced) done_.synced = end;
    Announce();
  }

  Status SendCommit(const Round& round) {
    using Depth = PipelinedFile::Depth;
    segments_.Flush(round.sync ? Depth::kSynced : Depth::kWritten, [this, round](const Status& status) {
      if (!status.ok()) {
        FailSoon(status);
        return;
      }
      {
        const MutexLock lock(mutex_);
        under_way_.pop_front();
        PlanNextCommit();
      }
      WakeIfUrgent();
      ShowProgress(round.end, round.sync);
    });
    return round.last ? segments_.Sync() : Status();
  }

  void Announce() {
    progress_.NotifyAll();
    if (options_.on_progress) options_.on_progress();
  }

  void Fail(const Status& cause) {
    failure_ = cause.code() == ErrorCode::kNotFound
                   ? Error(ErrorCode::kFenced, "the log in {} was fenced: {}", folder_, cause.message())
                   : cause.While("writing the log");
    failed_ = true;
    queue_.Clear();
    batch_.clear();
    if (options_.on_failure) options_.on_failure(failure_);
    Announce();
  }

  const std::string folder_;
  const LogOptions options_;
  GroupQueue queue_;
  EventCount work_;
  EventCount progress_;

  SharedBarrier wanted_;
  // How far the log will have come once the thread's commits so far are done.
  SharedBarrier taken_;
  SharedBarrier done_;
  // A requested commit waits until the queue ends here, or until those that are under way are done.
  std::atomic<LogPosition> next_commit_at_ = 0;
  std::atomic<LogPosition> released_ = 0;
  std::atomic<bool> release_pending_ = false;
  std::atomic<bool> is_asleep_ = false;
  std::atomic<bool> closing_ = false;
  std::atomic<bool> has_background_failure_ = false;
  std::atomic<bool> failed_ = false;
  Status failure_;  // Set once, before failed_.

  // Between the log's thread and those of its files. No caller takes it.
  Mutex mutex_;
  std::deque<SentCommit> under_way_ ABSL_GUARDED_BY(mutex_);  // Oldest first.
  Status background_failure_ ABSL_GUARDED_BY(mutex_);

  // Only the log's thread uses these two.
  GroupQueue::Groups batch_;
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
