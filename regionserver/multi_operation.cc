#include "regionserver/multi_operation.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "common/errors.h"
#include "regionserver/actions.h"
#include "rpc/data_conversion.h"

namespace basalt::regionserver {
namespace {

// A few tens of milliseconds of work. A longer atomic group runs on a worker.
constexpr int kMaxAtomicActionsOnLoop = 10'000;
constexpr int kActionsBetweenChecks = 8;
// Each needs a result, however few bytes it came in.
constexpr int64_t kMaxActions = 500'000;
constexpr int64_t kUsualActions = 20'000;
// As a message, as bytes, and in what the allocator keeps of both.
constexpr int64_t kBytesOfFailure = 1000;
// Later errors have their class and no text.
constexpr size_t kMaxErrorTextBytes = 8 << 20;

int64_t CountActions(const pb::MultiRequest& request) {
  int64_t actions = 0;
  for (const pb::RegionAction& group : request.region_action()) actions += std::max(group.action_size(), 1);
  return actions;
}

// HBase holds the puts and deletes of a plain group back until its next increment or append, or its end. So a
// get sees all that came before such a point, and not what came after. Here every write is applied at once,
// and a get first publishes those from before the latest such point.
class MultiOperation final : public OperationOn<pb::MultiRequest, pb::MultiResponse> {
 public:
  MultiOperation(const ServerState& server, Call multi)
      : OperationOn(server, std::move(multi)),
        writer_(server, call().request_cells(), request().nonce_group()) {}

  Status Proceed(Stint& stint) override {
    BASALT_TRY(MakeRoom(stint));
    // The condition of a client before 2.4 stands outside its one group.
    const int groups = std::min(request().region_action_size(), request().has_condition() ? 1 : INT32_MAX);
    if (request().has_condition() && groups == 0) response().set_processed(true);
    for (; group_ < groups; ++group_) {
      if (response().region_action_result_size() == group_) response().add_region_action_result();
      pb::RegionActionResult& result = *response().mutable_region_action_result(group_);
      const Status status = RunGroup(request().region_action(group_), stint, result);
      if (WouldBlock(status)) return status;
      if (!status.ok()) Report(status, *result.mutable_exception());
      due_to_gets_.Take(writer_.receipts());
      region_.reset();
      action_ = 0;
    }
    return {};
  }

  Receipts TakeReceipts() override {
    due_to_gets_.Take(writer_.receipts());
    return std::move(due_to_gets_);
  }

 private:
  // Before any action, so that a refusal leaves nothing in doubt.
  Status MakeRoom(Stint& stint) const {
    if (actions_ <= kUsualActions || actions_begun_ > 0) return {};
    if (actions_ <= kMaxActions) {
      BASALT_TRY(stint.Require(Lane::kLong));
      return stint.ReserveReply(actions_ * kBytesOfFailure);
    }
    return Error(ErrorCode::kInvalidArgument, "a batch may have {} actions for one server, not {}",
                 kMaxActions, actions_);
  }

  void Report(const Status& error, pb::NameBytesPair& message) {
    error_text_bytes_ += error.message().size();
    rpc::ToMessage(error_text_bytes_ <= kMaxErrorTextBytes ? error : Status(error.code(), ""), message);
  }

  // An error is that of the whole group.
  Status RunGroup(const pb::RegionAction& group, Stint& stint, pb::RegionActionResult& result) {
    if (region_ == nullptr) {
      Result<RegionPtr> region = FindRegion(group.region().value());
      if (!region.ok()) return Refuse(group, region.status());
      region_ = *std::move(region);
    }
    if (group.atomic() || group.has_condition() || request().has_condition())
      return RunAtomicGroup(group, stint, result);

    result.mutable_result_or_exception()->Reserve(group.action_size());
    for (; action_ < group.action_size(); ++action_) {
      const pb::Action& action = group.action(action_);
      if (action_ % storage::kRowsToPrefetch == 0) PrefetchNextWrites(group);
      pb::ResultOrException& entry = *result.add_result_or_exception();
      const Status status = RunAction(action, stint, entry);
      if (WouldBlock(status)) {
        result.mutable_result_or_exception()->RemoveLast();
        return status;
      }
      if (!status.ok()) {
        if (status.code() == ErrorCode::kCallQueueTooBig) abandoned_ = status;
        entry.Clear();
        Report(status, *entry.mutable_exception());
      }
      entry.set_index(action.has_index() ? action.index() : action_);
    }
    return {};
  }

  void PrefetchNextWrites(const pb::RegionAction& group) const {
    const int end = std::min<int>(group.action_size(), action_ + storage::kRowsToPrefetch);
    storage::RowsToPrefetch rows;
    for (int index = action_; index < end; ++index) {
      if (group.action(index).has_mutation()) rows.push_back(group.action(index).mutation().row());
    }
    if (rows.size() > 1) region_->PrefetchRows(rows);
  }

  Status RunAction(const pb::Action& action, Stint& stint, pb::ResultOrException& entry) {
    if (Status pace = CheckPace(stint); !pace.ok()) {
      if (!WouldBlock(pace)) writer_.Skip(action);
      return pace;
    }
    if (const uint64_t bytes = reply_.bytes(); bytes > max_result_bytes_) {
      writer_.Skip(action);
      return Error(ErrorCode::kResultTooLarge, "the reply already holds {} bytes", bytes);
    }
    if (action.has_get()) {
      BASALT_TRY(PublishWhatGetsMustSee(stint));
      BASALT_TRY(RunGet(server().rows, *region_, action.get(), stint, *entry.mutable_result(), reply_));
    } else if (action.has_service_call()) {
      BASALT_TRY(writer_.CallEndpoint(region_, action.service_call(), stint,
                                      *entry.mutable_service_result()->mutable_value()));
    } else if (action.has_mutation()) {
      const Result<storage::WriteOutcome> outcome = writer_.Apply(region_, action.mutation(), nullptr, stint);
      if (ReturnsCells(action.mutation())) due_to_gets_.Take(writer_.receipts());
      BASALT_TRY(outcome.status());
      AddToResult(*outcome, *entry.mutable_result(), reply_);
    } else {
      return {ErrorCode::kInvalidArgument, "an action of the batch is empty"};
    }
    return {};
  }

  Status PublishWhatGetsMustSee(Stint& stint) {
    if (due_to_gets_.empty()) return {};
    if (storage::Log& log = server().engine.log(); !log.Reached(due_to_gets_.barrier())) {
      BASALT_TRY(stint.Require(Lane::kDisk));
      BASALT_TRY(log.Wait(due_to_gets_.barrier()));
    }
    due_to_gets_.Publish();
    return {};
  }

  Status RunAtomicGroup(const pb::RegionAction& group, Stint& stint, pb::RegionActionResult& result) {
    if (group.action_size() > kMaxAtomicActionsOnLoop) BASALT_TRY(stint.Require(Lane::kLong));
    if (Status pace = CheckPace(stint); !pace.ok()) return WouldBlock(pace) ? pace : Refuse(group, pace);
    std::vector<const pb::MutationProto*> mutations;
    for (const pb::Action& action : group.action()) {
      if (action.has_get() || !action.has_mutation()) {
        return Refuse(group, {ErrorCode::kInvalidArgument, "an atomic group may hold only mutations"});
      }
      mutations.push_back(&action.mutation());
    }
    const pb::Condition* condition = group.has_condition() ? &group.condition() : nullptr;
    if (request().has_condition()) condition = &request().condition();
    BASALT_ASSIGN(const storage::WriteOutcome outcome, writer_.Apply(region_, mutations, condition, stint));

    // Each kind of client fails unless it finds exactly the fields that HBase sets for it.
    if (!group.has_condition()) response().set_processed(outcome.applied);
    if (!request().has_condition()) result.set_processed(outcome.applied);
    for (int index = 0; index < group.action_size(); ++index) {
      pb::ResultOrException& entry = *result.add_result_or_exception();
      entry.set_index(index);
      const bool takes_cells = index == 0 && !outcome.cells.empty() && !request().has_condition();
      if (takes_cells || condition == nullptr) entry.mutable_result();
      if (ReplyCells in_message({}); takes_cells) AddToResult(outcome, *entry.mutable_result(), in_message);
    }
    return {};
  }

  Status Refuse(const pb::RegionAction& group, const Status& error) {
    for (const pb::Action& action : group.action()) writer_.Skip(action);
    return error;
  }

  // Once nobody wants the call, or its reply has found no memory, the rest of its actions fail.
  Status CheckPace(Stint& stint) {
    BASALT_TRY(abandoned_);
    if (++actions_begun_ % kActionsBetweenChecks != 0) return {};
    Status pace = stint.CheckPace();
    if (!WouldBlock(pace)) abandoned_ = pace;
    return pace;
  }

  Writer writer_;
  Receipts due_to_gets_;
  const int64_t actions_ = CountActions(request());
  ReplyCells reply_{cell_block(), static_cast<size_t>(actions_)};
  // An older client does not ask again at once for the rest, so its reply is cut as late as may be.
  const uint64_t max_result_bytes_ = std::min<uint64_t>(
      server().options.max_result_bytes, call().ClientIsAtLeast(1, 2) ? call().FairReplyBytes() : UINT64_MAX);
  size_t error_text_bytes_ = 0;
  int64_t actions_begun_ = 0;
  Status abandoned_;

  // Where to go on.
  int group_ = 0;
  int action_ = 0;
  RegionPtr region_;
};

}  // namespace

std::unique_ptr<Operation> MakeMultiOperation(const ServerState& server,
                                              rpc::Call<pb::MultiRequest, pb::MultiResponse> call) {
  return std::make_unique<MultiOperation>(server, std::move(call));
}

bool HasWrites(const pb::MultiRequest& request) {
  for (const pb::RegionAction& group : request.region_action()) {
    for (const pb::Action& action : group.action()) {
      if (!action.has_get()) return true;
    }
  }
  return false;
}

}  // namespace basalt::regionserver
