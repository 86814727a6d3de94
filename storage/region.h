#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/query.h"
#include "basalt/region_info.h"
#include "common/mutation.h"
#include "common/table_schema.h"
#include "storage/layout.h"
#include "storage/rows_to_prefetch.h"
#include "storage/scanner.h"
#include "storage/wal/log.h"

namespace basalt::storage {

// Mutations that take effect together or not at all, if every condition holds. They may span rows.
struct AtomicWrite {
  std::span<const Mutation> mutations;
  std::span<const Condition> conditions;
  // The time of the call that it came in, so that a batch shares one timestamp. 0 reads the clock.
  Timestamp arrival = 0;
};

// What a write waits for before it is acknowledged. A later receipt of a region covers its earlier ones.
struct Receipt {
  LogBarrier barrier;
  SequenceId sequence = 0;
};

struct WriteOutcome {
  Receipt receipt;
  bool applied = true;      // False if a condition failed.
  std::vector<Cell> cells;  // The results of increments and appends, in order.
};

enum class CompactionKind : uint8_t { kMinor, kMajor };

struct RegionStats {
  uint32_t stores = 0;
  uint32_t store_files = 0;
  uint64_t store_file_bytes = 0;
  uint64_t uncompressed_bytes = 0;
  uint64_t memstore_bytes = 0;
  uint64_t read_requests = 0;
  uint64_t filtered_read_requests = 0;  // Rows that a scan looked at and did not return.
  uint64_t write_requests = 0;
  SequenceId flushed_sequence = 0;
  // Rises whenever files may have become garbage.
  uint64_t manifest_number = 0;
  // The strongest compaction that is requested or running.
  std::optional<CompactionKind> compaction;
  Timestamp last_major_compaction = 0;
  // Whether a store has outgrown the table's limit.
  bool wants_split = false;
};

// An open region. Thread-safe. Once it is closed, calls fail with kNotServingRegion.
class Region {
 public:
  virtual ~Region() = default;

  virtual const RegionInfo& info() const = 0;
  virtual const std::string& encoded_name() const = 0;

  // Calls the sink once, or not at all if the row has no such cells or on an error.
  virtual Status Get(std::string_view row, const Selection& selection, IoMode mode, RowSink& sink) = 0;
  // Touches no disk. Bounds outside the region are clipped. `read_point` resumes an earlier scan's snapshot.
  virtual Result<std::unique_ptr<Scanner>> Scan(ScanQuery query, std::optional<SequenceId> read_point) = 0;

  // Logs and applies a write without waiting for the log. Before anyone is told the outcome, even of a failed
  // condition, the log must reach the receipt's barrier and the receipt must be published. After an error
  // nothing has changed; with kNoWait that may be kWouldBlock.
  virtual Result<WriteOutcome> Apply(const AtomicWrite& write, IoMode mode) = 0;
  // Makes the next writes of a batch quicker, and changes nothing.
  virtual void PrefetchRows(const RowsToPrefetch& rows) const = 0;
  // Shows readers the edits up to this receipt, whose barrier the log has reached. Takes no lock.
  virtual void Publish(const Receipt& receipt) = 0;
  // Apply, wait and Publish in one, for threads that may wait.
  virtual Result<WriteOutcome> ApplyAndWait(const AtomicWrite& write) = 0;

  // These may wait for the disk.
  virtual Status Flush() = 0;
  // Of one family, or of all if `family` is empty. Compact does the work; RequestCompaction queues it.
  virtual Status Compact(CompactionKind kind, std::string_view family) = 0;
  virtual Status RequestCompaction(CompactionKind kind, std::string_view family) = 0;
  virtual Status ChangeSchema(const TableSchema& schema) = 0;
  // A row near the middle of the largest store's files, above the first; nothing if there is no such row.
  virtual Result<std::optional<std::string>> FindSplitRow() = 0;

  virtual RegionStats Stats() const = 0;
};

}  // namespace basalt::storage
