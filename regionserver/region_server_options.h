#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "basalt/region_info.h"
#include "storage/engine_options.h"

namespace basalt::regionserver {

struct RegionServerOptions {
  // As clients are to dial it.
  ServerName name;
  // `on_log_progress` is the region server's own; the rest goes to the engine as it is.
  storage::EngineOptions engine;
  // In a cluster: whether no other server can have been given these regions yet. Asked for every call.
  std::function<bool()> holds_lease;

  // Threads for calls that wait for a disk, and as many for those that take long. They start when first
  // needed.
  size_t worker_threads = 16;
  // A scanner that gets no call for this long is closed.
  std::chrono::milliseconds scanner_lease = std::chrono::seconds(60);
  size_t max_open_scanners = 100'000;
  // Past this much in open scanners, those that have been idle for longest are closed.
  size_t max_scanner_bytes = size_t{192} << 20;
  // A reply to a scan or a batch ends with the result that passes this size.
  uint64_t max_result_bytes = uint64_t{100} << 20;
  // Of the web pages, for clients that ask; 0 if there are none.
  uint16_t info_port = 0;
};

}  // namespace basalt::regionserver
