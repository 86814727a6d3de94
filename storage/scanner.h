#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "basalt/cell.h"
#include "basalt/status.h"
#include "common/clock.h"
#include "filesystem/file_system.h"
#include "storage/stored_cell.h"

namespace basalt::storage {

// Receives results straight from memstores and cached blocks.
class RowSink {
 public:
  virtual ~RowSink() = default;

  // One or more cells of one row, in order, valid only during the call. `more_in_row` marks a piece after
  // which the row may go on.
  virtual void Add(std::span<const CellView> cells, bool more_in_row) = 0;
};

// When one call of a scan stops.
struct ScanLimits {
  static constexpr uint64_t kNone = std::numeric_limits<uint64_t>::max();

  uint64_t max_results = kNone;  // Rows and pieces of rows.
  uint64_t max_rows = kNone;     // Rows that were finished.
  uint64_t max_bytes = kNone;    // The result that passes it is still delivered.
  std::optional<Instant> deadline;
  // Whether `max_bytes` and `deadline` may stop the call within a row.
  bool cut_rows_by_size = false;
  bool cut_rows_by_time = false;
};

enum class ScanStop : uint8_t {
  kEnd,         // No more rows in this region.
  kFilterDone,  // The filter wants no more rows from any region.
  kResultLimit,
  kRowLimit,
  kSizeLimit,
  kDeadline,
};

struct ScanProgress {
  ScanStop stop = ScanStop::kEnd;
  // For this call, as HBase's scan metrics count them.
  uint64_t rows_scanned = 0;
  uint64_t rows_filtered = 0;
};

// Reads one snapshot of a region, whose memstores and files it keeps alive. One thread at a time.
class Scanner {
 public:
  virtual ~Scanner() = default;

  // After an error the scanner is of no more use, and what the sink got in this call must be thrown away.
  // With kNoWait the error is kWouldBlock when it needs the disk or has worked too long for an event loop;
  // so use kNoWait only for a first call, which can be repeated with a new scanner.
  virtual Result<ScanProgress> Next(const ScanLimits& limits, IoMode mode, RowSink& sink) = 0;

  virtual SequenceId read_point() const = 0;
  // The row that it is at, for a heartbeat's cursor.
  virtual std::string CurrentRow() const = 0;
  // Whether it keeps a memstore alive that the region no longer needs.
  virtual bool HoldsFlushedMemory() const = 0;
  // Roughly what else it keeps alive between calls, apart from the bytes of its query.
  virtual size_t HeldBytes() const = 0;
};

}  // namespace basalt::storage
