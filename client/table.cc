#include "basalt/table.h"

#include "client/batch.h"
#include "client/messages.h"
#include "client/region_call.h"
#include "client/scan_cursor.h"
#include "common/errors.h"
#include "rpc/data_conversion.h"

namespace basalt {
namespace client {
namespace {

// NOLINTBEGIN(performance-unnecessary-value-param): these coroutines outlive their callers' arguments.

using GetAnswer = std::shared_ptr<Answer<pb::GetResponse>>;

Future<Status> SendGet(const TableCall& call, const Get& get, bool existence_only, const GetAnswer& answer) {
  BASALT_CO_TRY(get.Validate());
  pb::GetRequest request;
  ToMessage(get, *request.mutable_get());
  if (existence_only) request.mutable_get()->set_existence_only(true);
  const RegionExchange exchange{{rpc::kClientService, "Get", &request, &answer->message, {}, &answer->block},
                                request.mutable_region()};
  co_return co_await CallRegion(call, get.row(), exchange);
}

Future<Result<Row>> GetRow(TableCall call, Get get) {
  const auto answer = std::make_shared<Answer<pb::GetResponse>>();
  BASALT_CO_TRY(co_await SendGet(call, get, false, answer));
  co_return ReadRow(answer->message.result(), answer);
}

Future<Result<bool>> RowExists(TableCall call, Get get) {
  const auto answer = std::make_shared<Answer<pb::GetResponse>>();
  BASALT_CO_TRY(co_await SendGet(call, get, true, answer));
  co_return answer->message.result().exists();
}

Future<Result<Row>> ChangeRow(TableCall call, RowChange change) {
  BASALT_CO_TRY(change.Validate());
  pb::MutateRequest request;
  ToMessage(change, call.cluster.NewNonces(), *request.mutable_mutation());
  request.set_nonce_group(call.cluster.nonce_group());
  const auto answer = std::make_shared<Answer<pb::MutateResponse>>();
  const RegionExchange exchange{{rpc::kClientService, "Mutate", &request, &answer->message,
                                 change.encoded_cells(), &answer->block, IsRepeatable(change)},
                                request.mutable_region()};
  BASALT_CO_TRY(co_await CallRegion(call, change.row(), exchange));
  co_return ReadRow(answer->message.result(), answer);
}

Future<Status> StatusOf(Future<Result<Row>> change) {
  const Result<Row> row = co_await change;
  co_return row.status();
}

Status EncodeAtomic(const std::optional<Check>& check, const std::vector<RowChange>& changes, uint64_t nonce,
                    pb::RegionAction& region, std::string& cells) {
  if (changes.empty()) return {ErrorCode::kInvalidArgument, "there is no change to apply"};
  region.set_atomic(true);
  for (const RowChange& change : changes) {
    BASALT_TRY(change.Validate());
    if (change.row() != changes.front().row())
      return {ErrorCode::kInvalidArgument, "changes that are applied together must be to one row"};
    ToMessage(change, nonce, *region.add_action()->mutable_mutation());
    cells.append(change.encoded_cells());
  }
  return check ? ToMessage(*check, changes.front().row(), *region.mutable_condition()) : Status();
}

Status ErrorIn(const pb::MultiResponse& response) {
  if (response.region_action_result_size() != 1)
    return {ErrorCode::kCorruption, "the server's reply does not match the request"};
  const pb::RegionActionResult& region = response.region_action_result(0);
  return region.has_exception() ? rpc::ErrorFromMessage(region.exception()) : Status();
}

Future<Result<CheckOutcome>> ChangeRowAtomically(TableCall call, std::optional<Check> check,
                                                 std::vector<RowChange> changes) {
  pb::MultiRequest request;
  std::string cells;
  request.set_nonce_group(call.cluster.nonce_group());
  pb::RegionAction& region = *request.add_region_action();
  BASALT_CO_TRY(EncodeAtomic(check, changes, call.cluster.NewNonces(), region, cells));
  const bool repeatable = !check && std::all_of(changes.begin(), changes.end(), IsRepeatable);
  const auto answer = std::make_shared<Answer<pb::MultiResponse>>();
  const RegionExchange exchange{
      {rpc::kClientService, "Multi", &request, &answer->message, cells, &answer->block, repeatable},
      region.mutable_region(),
      [response = &answer->message] { return ErrorIn(*response); }};
  BASALT_CO_TRY(co_await CallRegion(call, changes.front().row(), exchange));

  const pb::RegionActionResult& result = answer->message.region_action_result(0);
  CheckOutcome outcome{.applied = !check || result.processed()};
  // The new values of all increments and appends come in the first entry.
  if (outcome.applied && result.result_or_exception_size() > 0) {
    Result<Row> row = ReadRow(result.result_or_exception(0).result(), answer);
    BASALT_CO_TRY(row.status());
    outcome.row = *std::move(row);
  }
  co_return outcome;
}

Future<Result<Row>> RowOf(Future<Result<CheckOutcome>> change) {
  const Result<CheckOutcome> outcome = co_await change;
  BASALT_CO_TRY(outcome.status());
  co_return outcome->row;
}

Future<std::vector<Result<Row>>> RunOperations(TableCall call, std::vector<Operation> operations) {
  std::vector<Action> actions;
  actions.reserve(operations.size());
  for (const Operation& operation : operations)
    actions.push_back({std::get_if<Get>(&operation), std::get_if<RowChange>(&operation)});
  Future<std::vector<Result<Row>>> results = RunBatch(call, std::move(actions));
  co_return co_await results;
}

// NOLINTEND(performance-unnecessary-value-param)

}  // namespace

std::shared_ptr<const TableRef> Refer(std::string_view name) {
  const Result<TableName> parsed = TableName::Parse(name);
  return std::make_shared<const TableRef>(
      parsed.ok() ? TableRef{*parsed} : TableRef{{.qualifier = std::string(name)}, parsed.status()});
}

}  // namespace client

Table::Table(std::shared_ptr<client::Cluster> cluster, std::string_view name)
    : cluster_(std::move(cluster)),
      table_(client::Refer(name)),
      timeout_(cluster_->options().operation_timeout) {}

const TableName& Table::name() const { return table_->name; }

Table Table::WithTimeout(std::chrono::milliseconds timeout) const {
  Table table = *this;
  table.timeout_ = timeout;
  return table;
}

client::TableCall Table::StartCall() const { return {*cluster_, table_, timeout_}; }

Result<Row> Table::Get(std::string_view row) const { return Get(basalt::Get(row)); }
Result<Row> Table::Get(basalt::Get get) const { return GetAsync(std::move(get)).Get(); }
Result<bool> Table::Exists(basalt::Get get) const { return ExistsAsync(std::move(get)).Get(); }
RowStream Table::Scan(basalt::Scan scan) const {
  return client::OpenScan(cluster_, StartCall(), std::move(scan));
}
Status Table::Put(basalt::Put put) const { return PutAsync(std::move(put)).Get(); }
Status Table::Delete(basalt::Delete deletion) const { return DeleteAsync(std::move(deletion)).Get(); }
Result<Row> Table::Increment(basalt::Increment increment) const {
  return IncrementAsync(std::move(increment)).Get();
}
Result<Row> Table::Append(basalt::Append append) const { return AppendAsync(std::move(append)).Get(); }
Result<Row> Table::Mutate(std::vector<RowChange> changes) const {
  return MutateAsync(std::move(changes)).Get();
}

Result<CheckOutcome> Table::CheckAndMutate(Check check, RowChange change) const {
  std::vector<RowChange> changes;
  changes.push_back(std::move(change));
  return CheckAndMutate(std::move(check), std::move(changes));
}

Result<CheckOutcome> Table::CheckAndMutate(Check check, std::vector<RowChange> changes) const {
  return CheckAndMutateAsync(std::move(check), std::move(changes)).Get();
}

std::vector<Result<Row>> Table::Batch(std::vector<Operation> operations) const {
  return BatchAsync(std::move(operations)).Get();
}

Future<Result<Row>> Table::GetAsync(basalt::Get get) const {
  return client::GetRow(StartCall(), std::move(get));
}

Future<Result<bool>> Table::ExistsAsync(basalt::Get get) const {
  return client::RowExists(StartCall(), std::move(get));
}

Future<Status> Table::PutAsync(basalt::Put put) const {
  return client::StatusOf(client::ChangeRow(StartCall(), std::move(put)));
}

Future<Status> Table::DeleteAsync(basalt::Delete deletion) const {
  return client::StatusOf(client::ChangeRow(StartCall(), std::move(deletion)));
}

Future<Result<Row>> Table::IncrementAsync(basalt::Increment increment) const {
  return client::ChangeRow(StartCall(), std::move(increment));
}

Future<Result<Row>> Table::AppendAsync(basalt::Append append) const {
  return client::ChangeRow(StartCall(), std::move(append));
}

Future<Result<Row>> Table::MutateAsync(std::vector<RowChange> changes) const {
  return client::RowOf(client::ChangeRowAtomically(StartCall(), std::nullopt, std::move(changes)));
}

Future<Result<CheckOutcome>> Table::CheckAndMutateAsync(Check check, std::vector<RowChange> changes) const {
  return client::ChangeRowAtomically(StartCall(), std::move(check), std::move(changes));
}

Future<std::vector<Result<Row>>> Table::BatchAsync(std::vector<Operation> operations) const {
  return client::RunOperations(StartCall(), std::move(operations));
}

}  // namespace basalt
