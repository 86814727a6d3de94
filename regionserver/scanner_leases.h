#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "basalt/status.h"
#include "common/clock.h"
#include "common/mutex.h"
#include "regionserver/lanes.h"
#include "regionserver/online_regions.h"
#include "regionserver/region_server_options.h"
#include "storage/engine.h"
#include "storage/scanner.h"

namespace basalt::regionserver {

using ScannerId = uint64_t;

// What a scan keeps from one call to the next.
struct ScanSession {
  RegionPtr region;
  std::unique_ptr<storage::Scanner> scanner;
  uint64_t max_bytes = 0;
  bool needs_cursor = false;
  Lane lane = Lane::kLong;
  size_t query_bytes = 0;
  size_t last_reply_bytes = 0;
};

// The scanners that clients have open, and those that ended a short while ago. Thread-safe.
class ScannerLeases {
 public:
  ScannerLeases(const Clock& clock, const storage::Engine& engine, const RegionServerOptions& options);

  // Ids are unlikely to match those of an earlier run.
  ScannerId NewId();
  Status Add(ScannerId id, std::unique_ptr<ScanSession> session);

  // Each of these three counts as a call of the scan, and checks its number if it has one. A scan that has
  // ended normally is no error.
  Status Renew(ScannerId id, std::optional<uint64_t> call_number);
  Status Close(ScannerId id, std::optional<uint64_t> call_number);
  // Null if the scan has ended. The lease stands still until Return, End or Forget.
  Result<std::unique_ptr<ScanSession>> Borrow(ScannerId id, std::optional<uint64_t> call_number);

  void Return(ScannerId id, std::unique_ptr<ScanSession> session);
  // The scan is complete, perhaps within its first call.
  void End(ScannerId id);
  // The scan has failed, or its client may have missed rows: further calls must not look like its end.
  void Forget(ScannerId id);

  // Lets go of the files of a region that was closed.
  void ReleaseRegion(const storage::Region& region);
  // Closes the scanners whose leases have run out and, if scanners hold too much memory, those that do. Their
  // clients open them again.
  void Sweep();

 private:
  struct Lease {
    std::unique_ptr<ScanSession> session;     // Null while it is borrowed, or once its region has closed.
    const storage::Region* region = nullptr;  // Null once it has closed.
    size_t held_bytes = 0;
    bool borrowed = false;
    uint64_t next_call = 0;
    Instant expiry;
  };

  struct Ended {
    uint64_t next_call = 0;
    Instant expiry;
  };

  using Sessions = std::vector<std::unique_ptr<ScanSession>>;

  void Weigh(Lease& lease) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CloseIdlest(Sessions& released) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Null if the scan has ended.
  Result<Lease*> CountCall(ScannerId id, std::optional<uint64_t> call_number)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  const storage::Engine& engine_;
  const std::chrono::milliseconds lease_;
  const size_t max_open_;
  const size_t max_bytes_;
  std::atomic<ScannerId> next_id_;

  Mutex mutex_;
  absl::flat_hash_map<ScannerId, Lease> open_ ABSL_GUARDED_BY(mutex_);
  size_t held_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Instant next_search_for_idle_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<ScannerId, Ended> ended_ ABSL_GUARDED_BY(mutex_);
  std::deque<ScannerId> order_of_ending_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace basalt::regionserver
