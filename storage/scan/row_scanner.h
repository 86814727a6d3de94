#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/query.h"
#include "basalt/region_info.h"
#include "storage/scan/store_scanner.h"
#include "storage/scanner.h"

namespace basalt::storage {

// The moment at which a read looks at a region.
struct ReadView {
  const Snapshot& snapshot;
  SequenceId read_point;
  Timestamp now;
  Clock& clock;
  uint64_t max_row_bytes;
  // A write loads its blocks first, and must find them in the cache once it holds the region's lock.
  bool always_caches = false;
};

// Puts the cells of a region's stores together into rows, and runs the filter's steps for whole rows. Gets
// and scans both go through it. The snapshot and the selection must outlive it.
class RowScanner {
 public:
  RowScanner(const ReadView& view, const Selection& selection);
  RowScanner(const RowScanner&) = delete;
  RowScanner& operator=(const RowScanner&) = delete;

  // Use either Get once, or Open and then Next. Rows are given as clients know them.
  Status Get(std::string_view row, IoMode mode, RowSink& sink);
  Status Open(const ScanQuery& query, const RowRange& region_rows);
  Result<ScanProgress> Next(const ScanLimits& limits, IoMode mode, RowSink& sink);

  SequenceId read_point() const { return read_.read_point; }
  std::string CurrentRow() const { return std::string(read_.row); }
  size_t HeldBytes() const {
    return read_.context.held_bytes + (cells_.capacity() * sizeof(CellView)) +
           ((stores_.capacity() + stores_on_demand_.capacity()) * sizeof(StoreScanner));
  }

 private:
  enum class Fill : uint8_t { kRowEnded, kBatchFull, kSizeLimit, kDeadline, kFailed };

  struct Call {
    const ScanLimits& limits;
    RowSink& sink;
    ScanProgress progress;
    uint64_t results = 0;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    uint32_t refuellings = 0;
  };

  Status OpenStores(std::optional<std::string_view> only_row);
  // Reads one result's worth and delivers it. Returns why the call must stop, if it must.
  std::optional<ScanStop> Step(Call& call);
  std::optional<ScanStop> LimitReached(const Call& call) const;

  // Finds which stores hold the next row; false at the end.
  bool FindRow();
  void LeaveRow();
  Fill FillRow(Call& call);
  std::optional<Fill> TakeCell(StoreScanner& store, Call& call);
  // How much the result can grow before TakeCell would have to act on a limit.
  uint64_t BytesBeforeCut(const Call& call) const;
  bool RowMayHaveMore() const;
  // Runs the filter's steps for the whole row. False if it rejects the row.
  bool PassesRowFilter();
  // Goes on with the row in the families that the filter does not need.
  void JoinStoresOnDemand();
  void FinishRow(Call& call);
  void Deliver(Call& call, bool more_in_row);
  // False if the read has failed. Also notes whether the deadline has passed.
  bool Refuel(Call& call);

  const ReadView view_;
  const Selection& selection_;
  ReadState read_;
  std::unique_ptr<ScanFilter> filter_;
  // A filter of many tests makes each cell cost more, so that limits are checked after fewer.
  int32_t cost_of_cell_ = 1;
  bool whole_rows_ = false;
  // The filter remembers earlier rows, so it must be shown all that HBase would show it.
  bool filter_remembers_ = false;
  uint32_t batch_size_ = 0;
  bool single_row_ = false;
  RowRange range_;  // In stored keys.
  std::vector<StoreScanner> stores_;
  std::vector<StoreScanner> stores_on_demand_;

  bool started_ = false;
  bool ended_ = false;
  bool past_deadline_ = false;
  std::string decoded_row_;
  absl::InlinedVector<StoreScanner*, 4> row_stores_;  // Those that hold the present row.
  size_t next_store_ = 0;
  bool within_row_ = false;
  bool row_key_rejected_ = false;
  bool row_joined_ = false;
  bool row_was_cut_ = false;
  // The last result said that its row might go on, so the client has not counted that row yet.
  bool last_result_was_open_ = false;
  std::vector<CellView> cells_;
  uint64_t cell_bytes_ = 0;
};

}  // namespace basalt::storage
