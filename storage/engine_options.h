#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "basalt/status.h"

namespace basalt::storage {

struct EngineOptions {
  std::string root;
  // Names this run of the server, and so its log. Never used twice.
  std::string server;

  // For memstores, the block cache and calls in flight together.
  uint64_t memory_budget_bytes = uint64_t{1} << 30;
  // These two yield to a table's MEMSTORE_FLUSHSIZE and MAX_FILESIZE.
  uint64_t flush_bytes = uint64_t{128} << 20;
  uint64_t split_bytes = uint64_t{10} << 30;
  // Past this much unflushed log, the region with the oldest edit is flushed.
  uint64_t max_log_bytes = uint64_t{1} << 30;
  uint64_t log_segment_bytes = uint64_t{64} << 20;
  uint64_t store_file_bytes = uint64_t{64} << 20;
  uint32_t block_bytes = 8 << 10;
  // A store with this many runs is considered for compaction.
  uint32_t compaction_trigger_runs = 4;
  uint64_t max_cell_bytes = uint64_t{10} << 20;
  uint64_t max_row_bytes = uint64_t{1} << 30;
  // Writes are refused when less than this, plus room to flush the memstores, is free.
  uint64_t reserved_disk_bytes = uint64_t{16} << 20;
  // Then writes may use up that reserve and those of other servers, so that a table can be dropped on a full
  // disk.
  bool holds_system_tables = false;

  // If false, nothing is flushed or compacted until Engine::Maintain is called, which makes tests repeatable.
  bool background_work = true;

  // Whether the process has been asked to stop. A log that waits for disk space then gives up, and fails.
  std::function<bool()> is_stopping = [] { return false; };
  // Runs on the log's thread after each group: time to look which receipts have been reached.
  std::function<void()> on_log_progress;
  // The engine was fenced or cannot tell what is durable. It refuses writes from then on, and the process
  // should end. May run on any thread, and more than once.
  std::function<void(const Status&)> on_fatal_error;
};

}  // namespace basalt::storage
