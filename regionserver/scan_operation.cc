#include "regionserver/scan_operation.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "common/errors.h"
#include "regionserver/actions.h"
#include "regionserver/call_subjects.h"
#include "rpc/data_conversion.h"
#include "rpc/exceptions.h"

namespace basalt::regionserver {
namespace {

using storage::ScanLimits;
using storage::ScanProgress;
using storage::ScanStop;

// An opening call for no more rows than this is tried on the loop. If it has to move, its work there is lost.
constexpr uint64_t kMaxRowsOnLoop = 256;
// However little time a call has left, it should get somewhere.
constexpr std::chrono::milliseconds kShortestScanTime{10};
// After this it makes way for other scans, and goes on only if its client still asks.
constexpr std::chrono::seconds kLongestScanTime{1};
// A scanner keeps its query as values, and once more in its filter.
constexpr size_t kCopiesOfQuery = 2;
constexpr size_t kBytesOfColumn = 96;

// Java's signed numbers travel as unsigned ones.
uint64_t PositiveOrZero(uint32_t java_int) { return std::max(static_cast<int32_t>(java_int), 0); }

class ScanSink final : public storage::RowSink {
 public:
  ScanSink(pb::ScanResponse& response, ReplyCells reply, Stint& stint, RowMeter::Lane& meter,
           const TableName& table)
      : response_(response), reply_(reply), stint_(stint), meter_(meter), table_(table) {}

  void Add(std::span<const CellView> cells, bool more_in_row) override {
    if (!status_.ok()) return;
    if (reply_.block().bytes != nullptr) {
      status_ = reply_.AddToBlock(cells, stint_);
      response_.add_cells_per_result(cells.size());
      response_.add_partial_flag_per_result(more_in_row);
    } else {
      pb::Result& result = *response_.add_results();
      status_ = reply_.Add(cells, stint_, result);
      result.set_partial(more_in_row);
    }
    ++results_;
    within_row_ = more_in_row;
    if (more_in_row) return;
    ++finished_rows_;
    meter_.Offer(Access::kRead, table_, cells.front().row);
  }

  // Nothing follows, so the last piece ends its row.
  void FinishRow() {
    if (!std::exchange(within_row_, false)) return;
    ++finished_rows_;
    if (reply_.block().bytes != nullptr) {
      response_.set_partial_flag_per_result(results_ - 1, false);
    } else {
      response_.mutable_results(results_ - 1)->set_partial(false);
    }
  }

  // After an error, rows are missing.
  const Status& status() const { return status_; }
  bool empty() const { return results_ == 0; }
  uint64_t finished_rows() const { return finished_rows_; }

 private:
  pb::ScanResponse& response_;
  ReplyCells reply_;
  Stint& stint_;
  Status status_;
  RowMeter::Lane& meter_;
  const TableName& table_;
  int results_ = 0;
  uint64_t finished_rows_ = 0;
  bool within_row_ = false;
};

void AddMetric(std::string name, uint64_t value, pb::ScanResponse& response) {
  pb::NameInt64Pair& metric = *response.mutable_scan_metrics()->add_metrics();
  metric.set_name(std::move(name));
  metric.set_value(static_cast<int64_t>(value));
}

class ScanOperation final : public OperationOn<pb::ScanRequest, pb::ScanResponse> {
 public:
  using OperationOn::OperationOn;

  ~ScanOperation() override {
    if (borrowed_ != nullptr) server().scanners.Forget(id_);
  }

  Status Proceed(Stint& stint) override {
    if (request().has_scanner_id()) return borrowed_ == nullptr ? Resume(stint) : Continue(stint);
    if (request().has_scan()) return Open(stint);
    return {ErrorCode::kInvalidArgument, "a scan call needs a scan or a scanner id"};
  }

 private:
  Status Open(Stint& stint) {
    const pb::Scan& scan = request().scan();
    BASALT_TRY(CheckMayDecode(scan, stint));
    const bool is_short = std::min(ResultsWanted(), RowsWanted()) <= kMaxRowsOnLoop;
    if (!is_short && !scan.has_filter()) BASALT_TRY(stint.Require(Lane::kLong));
    auto session = std::make_unique<ScanSession>();
    BASALT_ASSIGN(session->region, FindRegion(request().region().value()));
    BASALT_ASSIGN(ScanQuery query, rpc::FromMessage(scan));
    session->lane = IsCostly(query.selection.filter.get()) ? Lane::kCostly : Lane::kLong;
    if (!is_short || session->lane == Lane::kCostly) BASALT_TRY(stint.Require(session->lane));
    session->query_bytes = kCopiesOfQuery * call().request_bytes();
    for (const auto& [family, qualifiers] : query.selection.columns)
      session->query_bytes += kBytesOfColumn * qualifiers.size();
    const auto read_point = scan.mvcc_read_point() > 0 ? std::optional(scan.mvcc_read_point()) : std::nullopt;
    BASALT_ASSIGN(session->scanner, session->region->Scan(std::move(query), read_point));
    session->max_bytes = server().options.max_result_bytes;
    if (scan.max_result_size() > 0) session->max_bytes = std::min(session->max_bytes, scan.max_result_size());
    session->needs_cursor = scan.need_cursor_result();

    if (Status read = Read(*session, stint); !read.ok()) {
      call().DiscardReply();
      // With a filter, even a scan for few rows may search long.
      if (WouldBlock(read) && scan.has_filter()) BASALT_TRY(stint.Require(Lane::kLong));
      return read;
    }
    id_ = server().scanners.NewId();
    response().set_scanner_id(id_);
    response().set_ttl(server().options.scanner_lease.count());
    response().set_mvcc_read_point(session->scanner->read_point());
    if (!IsOver()) return server().scanners.Add(id_, std::move(session));
    server().scanners.End(id_);
    return {};
  }

  // On the loop, so that the calls of one scan are counted in the order in which they came.
  Status Resume(Stint& stint) {
    ScannerLeases& scanners = server().scanners;
    id_ = request().scanner_id();
    response().set_scanner_id(id_);
    const auto number =
        request().has_next_call_seq() ? std::optional(request().next_call_seq()) : std::nullopt;
    if (request().renew()) return scanners.Renew(id_, number);
    if (request().close_scanner() && ResultsWanted() == 0) {
      response().set_more_results(true);
      response().set_more_results_in_region(true);
      return scanners.Close(id_, number);
    }
    BASALT_ASSIGN(borrowed_, scanners.Borrow(id_, number));
    return borrowed_ == nullptr ? Status() : stint.Require(borrowed_->lane);
  }

  Status Continue(Stint& stint) {
    call().SetSubject(SubjectOf(*borrowed_->region));
    if (const Status read = Read(*borrowed_, stint); !read.ok()) return ForBrokenScanner(read);
    if (IsOver()) {
      server().scanners.End(id_);
      borrowed_.reset();
    } else {
      server().scanners.Return(id_, std::move(borrowed_));
    }
    return {};
  }

  // Repeating the call would skip rows, so an error that invites a retry must tell the client to open anew.
  Status ForBrokenScanner(const Status& error) {
    if (rpc::ExceptionFor(error.code()).do_not_retry || error.code() == ErrorCode::kNotServingRegion)
      return error;
    return {call().ClientIsAtLeast(1, 4) ? ErrorCode::kScannerReset : ErrorCode::kUnknownScanner,
            error.message()};
  }

  Status Read(ScanSession& session, Stint& stint) {
    pb::ScanResponse& reply = response();
    reply.set_more_results(true);
    reply.set_more_results_in_region(true);
    if (ResultsWanted() == 0) return {};

    // The replies of one scan are about the same size, so that the block rarely has to grow and be copied.
    const ScanLimits limits = LimitsFor(session);
    const size_t likely_bytes = std::min<size_t>(session.last_reply_bytes, limits.max_bytes);
    call().response_cells().Reserve(likely_bytes + (likely_bytes / 8));
    RowMeter::Lane& meter = server().rows.lane();
    // Only a limit tells how many rows are expected: by default clients ask for as many as fit.
    const uint64_t likely_rows = request().limit_of_rows() > 0 ? std::min(ResultsWanted(), RowsWanted()) : 1;
    ScanSink sink(reply, ReplyCells(cell_block(), likely_rows), stint, meter, session.region->info().table);
    BASALT_ASSIGN(const ScanProgress progress, session.scanner->Next(limits, stint.io_mode(), sink));
    BASALT_TRY(sink.status());
    session.last_reply_bytes = call().response_cells().size();

    const bool region_done = progress.stop == ScanStop::kEnd || progress.stop == ScanStop::kFilterDone;
    if (region_done) sink.FinishRow();
    meter.Count(Access::kRead, sink.finished_rows());
    reply.set_more_results_in_region(!region_done);
    // Old clients drop the rows of a reply that ends the scan, so a filter ends it only with an empty one.
    if (progress.stop == ScanStop::kRowLimit || sink.finished_rows() >= RowsWanted() ||
        (progress.stop == ScanStop::kFilterDone && sink.empty())) {
      reply.set_more_results(false);
    } else if (progress.stop == ScanStop::kDeadline || (!region_done && sink.empty())) {
      // Without this flag, Java's client takes an empty reply for the end of the region.
      reply.set_heartbeat_message(true);
      std::string row = session.needs_cursor ? session.scanner->CurrentRow() : "";
      if (!row.empty()) reply.mutable_cursor()->set_row(std::move(row));
    }
    if (request().track_scan_metrics()) {
      AddMetric("ROWS_SCANNED", progress.rows_scanned, reply);
      AddMetric("ROWS_FILTERED", progress.rows_filtered, reply);
    }
    return {};
  }

  ScanLimits LimitsFor(const ScanSession& session) {
    ScanLimits limits{.max_results = ResultsWanted(),
                      .max_rows = RowsWanted(),
                      .max_bytes = std::min<uint64_t>(session.max_bytes, call().FairReplyBytes())};
    limits.cut_rows_by_size = request().client_handles_partials();
    limits.cut_rows_by_time = request().client_handles_partials() && request().client_handles_heartbeats();
    if (limits.cut_rows_by_time) {
      const Instant now = server().clock.Steady();
      const Instant latest =
          std::min(now + server().options.scanner_lease, call().deadline().value_or(Instant::max()));
      limits.deadline =
          now + std::clamp<Instant::duration>((latest - now) / 2, kShortestScanTime, kLongestScanTime);
    }
    return limits;
  }

  uint64_t ResultsWanted() const {
    if (request().has_number_of_rows()) return PositiveOrZero(request().number_of_rows());
    return request().close_scanner() ? 0 : 1;
  }

  uint64_t RowsWanted() const {
    const uint64_t limit = PositiveOrZero(request().limit_of_rows());
    return limit > 0 ? limit : ScanLimits::kNone;
  }

  bool IsOver() {
    return request().close_scanner() || !response().more_results() || !response().more_results_in_region();
  }

  ScannerId id_ = 0;
  std::unique_ptr<ScanSession> borrowed_;
};

}  // namespace

std::unique_ptr<Operation> MakeScanOperation(const ServerState& server,
                                             rpc::Call<pb::ScanRequest, pb::ScanResponse> call) {
  return std::make_unique<ScanOperation>(server, std::move(call));
}

}  // namespace basalt::regionserver
