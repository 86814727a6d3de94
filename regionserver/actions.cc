#include "regionserver/actions.h"

#include <string>
#include <utility>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "rpc/data_conversion.h"
#include "storage/filter/scan_filter.h"

namespace basalt::regionserver {
namespace {

using storage::WriteOutcome;

// Spares most mutations the first few steps of growth.
constexpr size_t kUsualCellsPerMutation = 16;

// Of a filter or a coprocessor's request. Up to this size neither can decode to more than a few MiB.
constexpr size_t kQuicklyDecodedBytes = 64 << 10;
constexpr size_t kMaxDecodedEndpointBytes = size_t{64} << 20;
constexpr std::chrono::milliseconds kProcessorTimeForCondition{200};
constexpr size_t kShownNameBytes = 200;

constexpr std::string_view kEndpointService = "MultiRowMutationService";
constexpr std::string_view kEndpointMethod = "MutateRows";
constexpr std::string_view kEndpointResponseClass =
    "org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos$MutateRowsResponse";

class ResultSink final : public storage::RowSink {
 public:
  ResultSink(pb::Result& result, ReplyCells& reply, Stint& stint)
      : result_(result), reply_(reply), stint_(stint) {}
  void Add(std::span<const CellView> cells, bool /*more_in_row*/) override {
    status_ = reply_.Add(cells, stint_, result_);
  }
  const Status& status() const { return status_; }

 private:
  pb::Result& result_;
  ReplyCells& reply_;
  Stint& stint_;
  Status status_;
};

class ExistenceSink final : public storage::RowSink {
 public:
  explicit ExistenceSink(pb::Result& result) : result_(result) { result.set_exists(false); }
  void Add(std::span<const CellView> /*cells*/, bool /*more_in_row*/) override { result_.set_exists(true); }

 private:
  pb::Result& result_;
};

// Runs the filters once without the region's lock, so that one that is too slow fails before it holds that.
// Any other error is met again by the write.
Status TryOutFilters(storage::Region& region, std::span<const Condition> conditions) {
  for (const Condition& condition : conditions) {
    if (condition.filter == nullptr) continue;
    Selection selection;
    selection.filter = condition.filter;
    selection.time_range = condition.time_range;
    pb::Result unused;
    ExistenceSink sink(unused);
    Status tried = region.Get(condition.row, selection, IoMode::kMayWait, sink);
    if (tried.code() == ErrorCode::kInvalidArgument) return tried;
  }
  return {};
}

// If the first row is elsewhere, the client's idea of the region is stale. If a later one is, no region has
// all.
Status CheckRowsAreIn(const storage::Region& region, std::span<const Mutation> mutations) {
  for (const Mutation& mutation : mutations) {
    if (region.info().rows.Contains(mutation.row)) continue;
    return Error(&mutation == mutations.data() ? ErrorCode::kWrongRegion : ErrorCode::kInvalidArgument,
                 "row '{}' is outside the region; rows that change together must lie in one",
                 ToPrintable(mutation.row));
  }
  return {};
}

}  // namespace

Status CheckMayDecode(const pb::Filter& filter, Stint& stint) {
  return filter.serialized_filter().size() > kQuicklyDecodedBytes ? stint.Require(Lane::kCostly) : Status();
}

bool IsCostly(const Filter* filter) { return filter != nullptr && storage::MayRunLong(*filter); }

Status RunGet(RowMeter& meter, storage::Region& region, const pb::Get& get, Stint& stint, pb::Result& result,
              ReplyCells& reply) {
  if (get.row().size() > kMaxRowBytes && !region.info().IsMeta()) {
    return Error(ErrorCode::kInvalidArgument, "a row key must have 1 to {} bytes, not {}", kMaxRowBytes,
                 get.row().size());
  }
  BASALT_TRY(CheckMayDecode(get, stint));
  BASALT_ASSIGN(const Selection selection, rpc::FromMessage(get));
  if (IsCostly(selection.filter.get())) BASALT_TRY(stint.Require(Lane::kCostly));
  if (get.existence_only()) {
    ExistenceSink sink(result);
    BASALT_TRY(region.Get(get.row(), selection, stint.io_mode(), sink));
  } else {
    if (reply.block().bytes != nullptr) result.set_associated_cell_count(0);
    ResultSink sink(result, reply, stint);
    BASALT_TRY(region.Get(get.row(), selection, stint.io_mode(), sink));
    BASALT_TRY(sink.status());
  }
  meter.lane().CountAndOffer(Access::kRead, region.info().table, get.row());
  return {};
}

bool ReturnsCells(const pb::MutationProto& mutation) {
  return mutation.mutate_type() == pb::MutationProto::INCREMENT ||
         mutation.mutate_type() == pb::MutationProto::APPEND;
}

void AddToResult(const WriteOutcome& outcome, pb::Result& result, ReplyCells& reply) {
  for (const Cell& cell : outcome.cells) {
    const CellView view = cell.view();
    reply.AddNow({&view, 1}, result);
  }
}

Result<WriteOutcome> Writer::Apply(const RegionPtr& region, Mutations mutations,
                                   const pb::Condition* condition, Stint& stint) {
  rpc::CellBlockReader block = block_;
  const Status decoded = Decode(mutations, nonce_group_, block);
  Result<WriteOutcome> outcome = decoded.ok() ? ApplyToRow(region, condition, stint) : decoded;
  if (!WouldBlock(outcome.status())) block_ = block;
  return outcome;
}

Result<WriteOutcome> Writer::Apply(const RegionPtr& region, const pb::MutationProto& mutation,
                                   const pb::Condition* condition, Stint& stint) {
  const pb::MutationProto* const only = &mutation;
  return Apply(region, {&only, 1}, condition, stint);
}

// Moves `block` past the cells of all the mutations, even after an error.
Status Writer::Decode(Mutations mutations, uint64_t nonce_group, rpc::CellBlockReader& block) {
  mutations_.clear();
  if (cells_.size() < mutations.size()) cells_.resize(mutations.size());
  Status status;
  for (size_t index = 0; index < mutations.size(); ++index) {
    if (index == 0) cells_[index].reserve(kUsualCellsPerMutation);
    const Result<Mutation> mutation = rpc::FromMessage(*mutations[index], nonce_group, block, cells_[index]);
    if (mutation.ok()) {
      mutations_.push_back(*mutation);
    } else if (status.ok()) {
      status = mutation.status();
    }
  }
  return status;
}

Result<WriteOutcome> Writer::ApplyToRow(const RegionPtr& region, const pb::Condition* message, Stint& stint) {
  if (message == nullptr) return ApplyDecoded(region, {}, stint);
  BASALT_TRY(CheckMayDecode(message->filter(), stint));
  BASALT_ASSIGN(const Condition condition, rpc::FromMessage(*message));
  for (const Mutation& mutation : mutations_) {
    if (mutation.row == condition.row) continue;
    return Error(ErrorCode::kInvalidArgument,
                 "the mutation's row '{}' doesn't match the row '{}' of its condition",
                 ToPrintable(mutation.row), ToPrintable(condition.row));
  }
  return ApplyDecoded(region, {&condition, 1}, stint);
}

Result<WriteOutcome> Writer::ApplyDecoded(const RegionPtr& region, std::span<const Condition> conditions,
                                          Stint& stint) {
  if (mutations_.empty()) return WriteOutcome{};
  bool has_filter = false;
  for (const Condition& condition : conditions) {
    has_filter |= condition.filter != nullptr;
    if (IsCostly(condition.filter.get())) BASALT_TRY(stint.Require(Lane::kCostly));
  }
  // Off the loop nothing else bounds how long a filter holds the region's lock, for which the loop may wait.
  const bool is_timed = has_filter && stint.io_mode() == IoMode::kMayWait;
  if (is_timed) {
    BASALT_TRY(stint.Require(Lane::kCostly));
    stint.LimitProcessorTime(kProcessorTimeForCondition);
  }
  if (arrival_ == 0) arrival_ = server_.clock.NowMillis();
  const Status tried = is_timed ? TryOutFilters(*region, conditions) : Status();
  if (is_timed) stint.LimitProcessorTime(kProcessorTimeForCondition);
  const storage::AtomicWrite write{{mutations_.data(), mutations_.size()}, conditions, arrival_};
  Result<WriteOutcome> outcome = tried.ok() ? region->Apply(write, stint.io_mode()) : tried;
  if (is_timed) stint.LimitProcessorTime(std::nullopt);
  if (!outcome.ok()) return outcome;
  receipts_.Add(region, outcome->receipt);
  RowMeter::Lane& meter = server_.rows.lane();
  for (const Mutation& mutation : mutations_)
    meter.CountAndOffer(outcome->applied ? Access::kWrite : Access::kRead, region->info().table,
                        mutation.row);
  return outcome;
}

Status Writer::CallEndpoint(const RegionPtr& region, const pb::CoprocessorServiceCall& call, Stint& stint,
                            pb::NameBytesPair& answer) {
  std::string_view service = call.service_name();
  if (constexpr std::string_view kPackage = "hbase.pb."; service.starts_with(kPackage))
    service.remove_prefix(kPackage.size());
  if (service != kEndpointService || call.method_name() != kEndpointMethod) {
    return Error(ErrorCode::kUnknownProtocol,
                 "Basalt cannot run the coprocessor method {}.{}; only {}.{} is built in",
                 call.service_name().substr(0, kShownNameBytes),
                 call.method_name().substr(0, kShownNameBytes), kEndpointService, kEndpointMethod);
  }
  if (call.request().size() > kQuicklyDecodedBytes) BASALT_TRY(stint.Require(Lane::kCostly));
  google::protobuf::Arena arena;
  auto& request = *google::protobuf::Arena::CreateMessage<pb::MutateRowsRequest>(&arena);
  BASALT_TRY(rpc::ParseWithin(call.request(), request, arena, kMaxDecodedEndpointBytes));
  std::vector<const pb::MutationProto*> mutations;
  for (pb::MutationProto& mutation : *request.mutable_mutation_request()) {
    if (ReturnsCells(mutation)) mutation.set_nonce(request.nonce());
    mutations.push_back(&mutation);
  }
  std::vector<Condition> conditions;
  for (const pb::Condition& condition : request.condition()) {
    BASALT_ASSIGN(conditions.emplace_back(), rpc::FromMessage(condition));
  }
  rpc::CellBlockReader no_block;
  BASALT_TRY(Decode(mutations, request.nonce_group(), no_block));
  BASALT_TRY(CheckRowsAreIn(*region, {mutations_.data(), mutations_.size()}));
  BASALT_ASSIGN(const WriteOutcome outcome, ApplyDecoded(region, conditions, stint));

  pb::MutateRowsResponse response;
  response.set_processed(outcome.applied);
  answer.set_name(std::string(kEndpointResponseClass));
  answer.set_value(response.SerializeAsString());
  return {};
}

}  // namespace basalt::regionserver
