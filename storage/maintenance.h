#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "common/event_count.h"
#include "common/mutex.h"
#include "common/thread_pool.h"
#include "storage/engine_context.h"
#include "storage/flush_timer.h"
#include "storage/region/live_region.h"

namespace basalt::storage {

// Decides which open regions to flush and compact, and keeps the log, the cache and the disk reserve within
// their bounds. Thread-safe.
class Maintenance {
 public:
  explicit Maintenance(EngineContext& engine);
  // Abandons the regions that are still open.
  ~Maintenance();

  void Add(std::shared_ptr<LiveRegion> region);
  // Null if no such region is open.
  std::shared_ptr<LiveRegion> Find(const std::string& encoded_name);
  void Remove(const LiveRegion& region);

  // Makes the background thread look at the regions soon. It takes no lock, since writers call it.
  void Wake();
  // Does all that is due on this thread.
  Status RunUntilIdle();

 private:
  // One kind of work on one region.
  struct Duty {
    bool is_queued = false;
    bool has_failed = false;
    Instant not_before;  // After a failure.
  };

  struct Tended {
    std::shared_ptr<LiveRegion> region;
    Duty flush;
    Duty compaction;
  };

  struct Due {
    std::vector<std::shared_ptr<Tended>> flushes;
    std::vector<std::shared_ptr<Tended>> compactions;
  };

  void Watch();
  // Also releases log segments, trims the cache and checks the disk.
  Due Survey();
  Status Flush(LiveRegion& region);
  Status Compact(LiveRegion& region);
  void Queue(ThreadPool& pool, std::shared_ptr<Tended> tended, Duty Tended::* duty, std::string_view activity,
             Status (Maintenance::*work)(LiveRegion&));

  EngineContext& engine_;
  FlushTimer flush_timer_;
  EventCount woken_;
  std::atomic<bool> is_woken_ = false;
  std::atomic<bool> stopping_ = false;
  Mutex mutex_;
  // The duties of these regions are guarded too.
  std::map<std::string, std::shared_ptr<Tended>> regions_ ABSL_GUARDED_BY(mutex_);
  // Separate, so that a long compaction never holds up a flush.
  ThreadPool flushers_;
  ThreadPool compactors_;
  std::thread watcher_;
};

}  // namespace basalt::storage
