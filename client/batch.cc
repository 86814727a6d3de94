#include "client/batch.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "client/attempts.h"
#include "client/messages.h"
#include "common/errors.h"
#include "rpc/data_conversion.h"
#include "rpc/schema_conversion.h"

namespace basalt::client {
namespace {

// What a server gets beyond this waits for the next round.
constexpr size_t kMaxCallBytes = size_t{16} << 20;
constexpr size_t kActionOverheadBytes = 64;

using Indexes = std::vector<uint32_t>;

bool IsPut(const Action& action) {
  return action.change != nullptr && action.change->kind() == RowChange::Kind::kPut;
}

// Within one call a server keeps the order of a row's puts, but not that between gets, puts and increments.
// And an append, or a delete of the newest version, must not overtake one that has to be retried.
bool MayShareCall(const Action& earlier, const Action& later) {
  if (earlier.get != nullptr || later.get != nullptr) return earlier.get != nullptr && later.get != nullptr;
  return earlier.change->kind() == later.change->kind() && later.change->kind() != RowChange::Kind::kAppend &&
         IsRepeatable(*earlier.change) && IsRepeatable(*later.change);
}

// Runs in stages, each of which holds those actions of each row that may share a call. A stage runs in
// rounds: one call to each server, then a pause if anything has to be retried.
class Batch {
 public:
  Batch(const TableCall& call, const std::vector<Action>& actions, const ReplyCheck& check)
      : call_(call),
        actions_(actions),
        check_(check),
        results_(actions.size(), Row()),
        first_nonce_(call.cluster.NewNonces(actions.size())),
        attempts_(call.cluster, call.timeout) {}

  Future<std::vector<Result<Row>>> Run() {
    std::vector<Indexes> stages = PlanStages();
    co_await call_.cluster.scheduler().Enter();
    Status stopped = call_.table->mistake;
    for (Indexes& pending : stages) {
      if (stopped.ok()) stopped = co_await RunStage(pending);
      for (const uint32_t index : pending) results_[index] = stopped;
    }
    co_return std::move(results_);
  }

 private:
  struct RegionShare {
    LocationPtr location;
    Indexes actions;
  };

  struct ServerShare {
    std::map<const Location*, RegionShare> regions;
    size_t bytes = 0;
  };

  struct Round {
    std::map<ServerName, ServerShare> servers;
    Indexes postponed;
  };

  // Where a result's cells lie among those of its reply.
  struct CellRun {
    uint32_t index;
    size_t first;
    size_t count;
  };

  std::vector<Indexes> PlanStages() {
    struct Latest {
      uint32_t index;
      uint32_t stage;
    };
    absl::flat_hash_map<std::string_view, Latest> latest_of_row;
    const bool only_puts = std::all_of(actions_.begin(), actions_.end(), IsPut);
    std::vector<Indexes> stages(1);
    for (uint32_t index = 0; index < actions_.size(); ++index) {
      const Action& action = actions_[index];
      if (Status mistake = action.get != nullptr ? action.get->Validate() : action.change->Validate();
          !mistake.ok()) {
        results_[index] = mistake;
        continue;
      }
      uint32_t stage = 0;
      if (!only_puts) {
        const auto [entry, is_first] = latest_of_row.try_emplace(action.row(), Latest{index, 0});
        Latest& latest = entry->second;
        stage = latest.stage + (is_first || MayShareCall(actions_[latest.index], action) ? 0 : 1);
        latest = {index, stage};
      }
      if (stage == stages.size()) stages.emplace_back();
      stages[stage].push_back(index);
    }
    return stages;
  }

  // Leaves in `pending` what it gave up on.
  Future<Status> RunStage(Indexes& pending) {
    Locator& locator = call_.cluster.LocatorOf(call_.table->name);
    while (!pending.empty()) {
      const Round round = co_await PlanRound(locator, pending);
      std::vector<Future<Status>> calls;
      calls.reserve(round.servers.size());
      for (const auto& [server, share] : round.servers) calls.push_back(CallServer(locator, server, share));
      for (Future<Status>& call : calls) static_cast<void>(co_await call);
      const Status error = KeepUnfinished(round.postponed, pending);
      BASALT_CO_TRY(checked_);
      if (!error.ok()) BASALT_CO_TRY(co_await attempts_.PauseAfter(error));
    }
    co_return Status();
  }

  Future<Round> PlanRound(Locator& locator, const Indexes& pending) {
    Round round;
    Status not_located;
    RegionShare* region = nullptr;
    ServerShare* server = nullptr;
    for (const uint32_t index : pending) {
      const Action& action = actions_[index];
      if (region == nullptr || !region->location->region.rows.Contains(action.row())) {
        LocationPtr location = locator.Cached(action.row(), Side::kAt);
        // One failed look-up is enough for a round.
        if (location == nullptr && not_located.ok()) {
          const Result<LocationPtr> found =
              co_await locator.Locate(action.row(), Side::kAt, attempts_.deadline());
          not_located = found.status();
          if (found.ok()) location = *found;
        }
        if (location == nullptr) {
          results_[index] = not_located;
          continue;
        }
        server = &round.servers[location->server];
        region = &server->regions[location.get()];
        region->location = std::move(location);
      }
      (server->bytes < kMaxCallBytes ? region->actions : round.postponed).push_back(index);
      server->bytes += kActionOverheadBytes + action.row().size() +
                       (action.get != nullptr ? 0 : action.change->encoded_cells().size());
    }
    co_return round;
  }

  // Sets the result of each action in the share.
  Future<Status> CallServer(Locator& locator, const ServerName& server, const ServerShare& share) {
    std::vector<const RegionShare*> regions;
    for (const auto& [unused, region] : share.regions) {
      if (!region.actions.empty()) regions.push_back(&region);
    }
    google::protobuf::Arena arena;
    auto& request = *google::protobuf::Arena::CreateMessage<pb::MultiRequest>(&arena);
    ByteBuffer cells;
    // A lone change may be huge, so its cells are not copied.
    const bool is_lone = regions.size() == 1 && regions[0]->actions.size() == 1;
    const RowChange* const lone = is_lone ? actions_[regions[0]->actions[0]].change : nullptr;
    if (lone == nullptr) cells.Reserve(std::min(share.bytes, kMaxCallBytes));
    const bool repeatable = Encode(regions, request, lone == nullptr ? &cells : nullptr);
    const std::string_view block = lone == nullptr ? cells.view() : std::string_view(lone->encoded_cells());

    const auto answer = std::make_shared<ArenaAnswer>();
    const Exchange exchange{rpc::kClientService, "Multi",   &request, answer->message, block,
                            &answer->block,      repeatable};
    Status status = co_await call_.cluster.connections().Call(server, exchange, attempts_.deadline());
    if (status.ok()) status = Decode(regions, answer);
    if (check_ && checked_.ok()) checked_ = check_(answer->block.size());
    for (const RegionShare* region : regions) {
      for (const uint32_t index : region->actions) {
        if (!status.ok()) results_[index] = RetryIfRepeatable(index, status);
        if (!results_[index].ok()) locator.Learn(region->location, results_[index].status());
      }
    }
    co_return status;
  }

  // Returns whether all of it is repeatable.
  bool Encode(const std::vector<const RegionShare*>& regions, pb::MultiRequest& request,
              ByteBuffer* cells) const {
    bool repeatable = true;
    request.set_nonce_group(call_.cluster.nonce_group());
    for (const RegionShare* region : regions) {
      pb::RegionAction& region_action = *request.add_region_action();
      rpc::SpecifyRegion(region->location->name, *region_action.mutable_region());
      for (const uint32_t index : region->actions) {
        const Action& action = actions_[index];
        pb::Action& message = *region_action.add_action();
        message.set_index(index);
        if (action.get != nullptr) {
          ToMessage(*action.get, *message.mutable_get());
        } else {
          ToMessage(*action.change, first_nonce_ + index, *message.mutable_mutation());
          if (cells != nullptr) cells->Append(action.change->encoded_cells());
          repeatable = repeatable && IsRepeatable(*action.change);
        }
      }
    }
    return repeatable;
  }

  struct ArenaAnswer : ReplyCells {
    google::protobuf::Arena arena;
    pb::MultiResponse* message = google::protobuf::Arena::CreateMessage<pb::MultiResponse>(&arena);
  };

  Status Decode(const std::vector<const RegionShare*>& regions, const std::shared_ptr<ArenaAnswer>& answer) {
    Status mismatch(ErrorCode::kCorruption, "the server's reply does not match the batch");
    const pb::MultiResponse& response = *answer->message;
    if (std::cmp_not_equal(response.region_action_result_size(), regions.size())) return mismatch;
    rpc::CellBlockReader block(answer->block);
    std::vector<CellRun> runs;
    for (int i = 0; i < response.region_action_result_size(); ++i) {
      const pb::RegionActionResult& region = response.region_action_result(i);
      const Indexes& sent = regions[i]->actions;
      const Status unanswered = region.has_exception() ? rpc::ErrorFromMessage(region.exception()) : mismatch;
      for (const uint32_t index : sent) results_[index] = FailureOf(index, unanswered);
      for (const pb::ResultOrException& entry : region.result_or_exception()) {
        const uint32_t index = entry.index();
        if (!std::binary_search(sent.begin(), sent.end(), index)) return mismatch;
        if (entry.has_exception()) {
          results_[index] = FailureOf(index, rpc::ErrorFromMessage(entry.exception()));
          continue;
        }
        const size_t first = answer->cells.size();
        BASALT_TRY(rpc::ReadResult(entry.result(), block, answer->cells));
        results_[index] = Row();
        if (answer->cells.size() > first) runs.push_back({index, first, answer->cells.size() - first});
      }
    }
    for (const CellRun& run : runs)
      results_[run.index] = Row(std::span(answer->cells).subspan(run.first, run.count), answer);
    return {};
  }

  bool IsRepeatableAt(uint32_t index) const {
    return actions_[index].get != nullptr || IsRepeatable(*actions_[index].change);
  }

  Status FailureOf(uint32_t index, const Status& error) const {
    return IsRepeatableAt(index) ? error : DoubtUnlessRefused(error);
  }

  // A whole call is in doubt if one of its actions is not repeatable; the others can still be sent again.
  Status RetryIfRepeatable(uint32_t index, const Status& error) const {
    if (error.code() != ErrorCode::kOutcomeUnknown || !IsRepeatableAt(index)) return error;
    return {ErrorCode::kUnreachable, "the server's answer was lost"};
  }

  // Returns the error of an action that is to be retried, if there is one.
  Status KeepUnfinished(const Indexes& postponed, Indexes& pending) {
    Status error;
    absl::flat_hash_set<std::string_view> retried_rows;
    const size_t finished = std::erase_if(pending, [&](uint32_t index) {
      if (std::binary_search(postponed.begin(), postponed.end(), index)) return false;
      const Action& action = actions_[index];
      const Status& status = results_[index].status();
      // A put that has overtaken an earlier one to its row is sent again behind it.
      if (status.ok()) return retried_rows.empty() || !IsPut(action) || !retried_rows.contains(action.row());
      if (!IsTransient(status)) return true;
      error = status;
      retried_rows.insert(action.row());
      return false;
    });
    if (finished > 0) attempts_.NoteProgress();
    return error;
  }

  const TableCall& call_;
  const std::vector<Action>& actions_;
  const ReplyCheck& check_;
  Status checked_;
  std::vector<Result<Row>> results_;
  const uint64_t first_nonce_;
  Attempts attempts_;
};

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the coroutine outlives its caller's arguments.
Future<std::vector<Result<Row>>> RunBatch(TableCall call, std::vector<Action> actions, ReplyCheck check) {
  Batch batch(call, actions, check);
  co_return co_await batch.Run();
}

}  // namespace basalt::client
