// Puts, deletes, counters, appends and checks.

#include "client/scheduler.h"
#include "common/errors.h"
#include "gateway/methods/define.h"
#include "gateway/methods/methods.h"
#include "gateway/methods/values.h"

namespace basalt::gateway {
namespace {

using client::WritePacer;
using Operations = std::vector<Operation>;

template <typename Arguments>
Timestamp TimestampOf(const Arguments& arguments) {
  if constexpr (requires { arguments.timestamp; }) {
    return arguments.timestamp;
  } else {
    return kLatestTimestamp;
  }
}

// Clients send writeToWAL unasked, so it states no preference among the ways of logging.
Durability DurabilityOf(bool write_to_log) {
  return write_to_log ? Durability::kUseDefault : Durability::kSkipWal;
}

void AddColumn(std::string_view name, Delete& deletion) {
  if (const Column column(name); column.qualifier) {
    deletion.Column(column.family, *column.qualifier);
  } else {
    deletion.Family(column.family);
  }
}

Status AddCell(const thrift::Mutation& mutation, Put& put) {
  BASALT_ASSIGN(const Column column, Column::WithQualifier(mutation.column));
  put.Add(column.family, *column.qualifier, mutation.value);
  return {};
}

// Gathers each row's mutations into a put and a delete. Each is logged if any of its mutations asks for that.
class Changes {
 public:
  Changes(Caller& caller, std::string_view table, Timestamp timestamp, const ThriftAttributes& attributes)
      : table_(table),
        timestamp_(timestamp),
        attributes_(attributes),
        attribute_bytes_(Expansion::BytesOf(attributes)),
        expansion_(caller) {}

  Status AddRow(std::string_view row, const std::vector<thrift::Mutation>& mutations) {
    size_t cell_bytes = 0;
    for (const thrift::Mutation& mutation : mutations)
      cell_bytes += mutation.column.size() + mutation.value.size();
    BASALT_TRY(expansion_.Add((mutations.size() * row.size()) + attribute_bytes_));

    std::optional<Put> put;
    std::optional<Delete> deletion;
    bool log_put = false;
    bool log_deletion = false;
    for (const thrift::Mutation& mutation : mutations) {
      if (mutation.isDelete) {
        if (!deletion) deletion.emplace(row, timestamp_);
        AddColumn(mutation.column, *deletion);
      } else {
        if (!put) put.emplace(row, timestamp_).Reserve(mutations.size(), cell_bytes);
        BASALT_TRY(AddCell(mutation, *put));
        if (timestamp_ == kLatestTimestamp)
          WritePacer::Add(table_, {.row = row, .qualifier = mutation.column}, unstamped_cells_);
      }
      (mutation.isDelete ? log_deletion : log_put) |= mutation.writeToWAL;
    }
    BASALT_TRY(Keep(put, log_put, puts_));
    return Keep(deletion, log_deletion, deletes_);
  }

  Operations TakePuts() { return std::move(puts_); }
  Operations TakeDeletes() { return std::move(deletes_); }
  WritePacer::Cells TakeUnstampedCells() { return std::move(unstamped_cells_); }

 private:
  template <typename Change>
  Status Keep(std::optional<Change>& change, bool write_to_log, Operations& list) const {
    if (!change) return {};
    SetAttributes(attributes_, change->WithDurability(DurabilityOf(write_to_log)));
    BASALT_TRY(change->Validate());
    list.emplace_back(std::in_place_type<RowChange>, *std::move(change));
    return {};
  }

  const std::string_view table_;
  const Timestamp timestamp_;
  const ThriftAttributes& attributes_;
  const size_t attribute_bytes_;
  Expansion expansion_;
  Operations puts_;
  Operations deletes_;
  WritePacer::Cells unstamped_cells_;
};

Future<Status> After(std::chrono::microseconds pause, rpc::EventLoop& loop) {
  const Promise<Status> passed;
  loop.RunAfter(pause, [passed] { passed.Set({}); });
  return passed.future();
}

// NOLINTBEGIN(performance-unnecessary-value-param): these coroutines outlive their callers' arguments.

// A Table would keep the client from closing, so none is held while waiting.
struct Step {
  std::string table;
  Operations operations;
};

// Stops at the first step of which anything fails.
Future<Status> ApplyInOrder(Service& service, std::vector<Step> steps, WritePacer::Cells cells) {
  const std::chrono::microseconds pause = service.pacer().PauseFor(cells);
  if (pause.count() > 0) {
    Future<Status> passing = After(pause, service.loop());
    const Status passed = co_await passing;
    BASALT_CO_TRY(passed);
  }
  for (Step& step : steps) {
    if (step.operations.empty()) continue;
    if (service.is_closing()) co_return client::ClientClosed();
    Future<std::vector<Result<Row>>> batch =
        service.client().OpenTable(step.table).BatchAsync(std::move(step.operations));
    const std::vector<Result<Row>> results = co_await batch;
    for (const Result<Row>& result : results) BASALT_CO_TRY(result.status());
  }
  service.pacer().Acknowledged(cells);
  co_return Status();
}

// NOLINTEND(performance-unnecessary-value-param)

Future<Status> ApplyInOrder(Service& service, const std::string& table, Operations first, Operations second,
                            WritePacer::Cells cells) {
  std::vector<Step> steps;
  steps.push_back({table, std::move(first)});
  steps.push_back({table, std::move(second)});
  return ApplyInOrder(service, std::move(steps), std::move(cells));
}

// HBase deletes first in this method, and last in the next.
template <typename Arguments>
Started<Status> MutateRow(Service& service, const Arguments& arguments) {
  Changes changes(service.caller(), arguments.tableName, TimestampOf(arguments), arguments.attributes);
  BASALT_TRY(changes.AddRow(arguments.row, arguments.mutations));
  return ApplyInOrder(service, arguments.tableName, changes.TakeDeletes(), changes.TakePuts(),
                      changes.TakeUnstampedCells());
}

template <typename Arguments>
Started<Status> MutateRows(Service& service, const Arguments& arguments) {
  Changes changes(service.caller(), arguments.tableName, TimestampOf(arguments), arguments.attributes);
  for (const thrift::BatchMutation& batch : arguments.rowBatches)
    BASALT_TRY(changes.AddRow(batch.row, batch.mutations));
  return ApplyInOrder(service, arguments.tableName, changes.TakePuts(), changes.TakeDeletes(),
                      changes.TakeUnstampedCells());
}

template <typename Arguments>
Started<Status> DeleteAll(Service& service, const Arguments& arguments) {
  Delete deletion(arguments.row, TimestampOf(arguments));
  if constexpr (requires { arguments.column; }) AddColumn(arguments.column, deletion);
  SetAttributes(arguments.attributes, deletion);
  return service.client().OpenTable(arguments.tableName).DeleteAsync(std::move(deletion));
}

Future<Result<int64_t>> CounterIn(Future<Result<Row>> call) {
  const Result<Row> row = co_await call;
  BASALT_CO_TRY(row.status());
  const std::optional<int64_t> counter = DecodeCounter(row->empty() ? "" : row->begin()->value);
  if (!counter) co_return Status(ErrorCode::kCorruption, "the server's reply to an increment has no counter");
  co_return *counter;
}

Started<Result<int64_t>> AtomicIncrement(Service& service,
                                         const thrift::Hbase_atomicIncrement_args& arguments) {
  const Column column(arguments.column);
  Increment increment(arguments.row);
  BASALT_TRY(increment.Add(column.family, column.qualifier.value_or(""), arguments.value).Validate());
  return CounterIn(service.client().OpenTable(arguments.tableName).IncrementAsync(std::move(increment)));
}

// Neighbours in one table travel together.
Started<Status> IncrementAll(Service& service, std::span<const thrift::TIncrement> increments) {
  std::vector<Step> steps;
  for (const thrift::TIncrement& wanted : increments) {
    BASALT_ASSIGN(const Column column, Column::WithQualifier(wanted.column));
    Increment increment(wanted.row);
    BASALT_TRY(increment.Add(column.family, *column.qualifier, wanted.ammount).Validate());
    if (steps.empty() || steps.back().table != wanted.table) steps.push_back({wanted.table});
    steps.back().operations.emplace_back(std::in_place_type<RowChange>, std::move(increment));
  }
  return ApplyInOrder(service, std::move(steps), {});
}

Started<Status> IncrementOne(Service& service, const thrift::Hbase_increment_args& arguments) {
  return IncrementAll(service, {&arguments.increment, 1});
}

Started<Status> IncrementRows(Service& service, const thrift::Hbase_incrementRows_args& arguments) {
  return IncrementAll(service, arguments.increments);
}

Started<Result<std::vector<thrift::TCell>>> AppendTo(Service& service,
                                                     const thrift::Hbase_append_args& arguments) {
  const thrift::TAppend& wanted = arguments.append;
  if (wanted.columns.size() != wanted.values.size()) {
    return Error(ErrorCode::kInvalidArgument, "the append has {} columns but {} values",
                 wanted.columns.size(), wanted.values.size());
  }
  Append append(wanted.row);
  for (size_t i = 0; i < wanted.columns.size(); ++i) {
    BASALT_ASSIGN(const Column column, Column::WithQualifier(wanted.columns[i]));
    append.Add(column.family, *column.qualifier, wanted.values[i]);
  }
  return Converted(service.client().OpenTable(wanted.table).AppendAsync(std::move(append)), CellsOf);
}

// No value, like an empty one, asks for the column to be absent.
Started<Result<bool>> CheckAndPut(Service& service, const thrift::Hbase_checkAndPut_args& arguments) {
  if (arguments.mput.isDelete) return Status(ErrorCode::kInvalidArgument, "checkAndPut cannot delete");
  BASALT_ASSIGN(const Column checked, Column::WithQualifier(arguments.column));
  Put put(arguments.row);
  BASALT_TRY(AddCell(arguments.mput, put));
  SetAttributes(arguments.attributes, put.WithDurability(DurabilityOf(arguments.mput.writeToWAL)));
  BASALT_TRY(put.Validate());
  const Check check = Check::Equals(checked.family, *checked.qualifier, arguments.value);
  return Converted(
      service.client().OpenTable(arguments.tableName).CheckAndMutateAsync(check, {std::move(put)}),
      [](const CheckOutcome& outcome) { return outcome.applied; });
}

}  // namespace

void AddWriteMethods(Methods& methods) {
  BASALT_METHOD(methods, mutateRow, kChanges, MutateRow);
  BASALT_METHOD(methods, mutateRowTs, kChanges, MutateRow);
  BASALT_METHOD(methods, mutateRows, kChanges, MutateRows);
  BASALT_METHOD(methods, mutateRowsTs, kChanges, MutateRows);
  BASALT_METHOD(methods, deleteAll, kChanges, DeleteAll);
  BASALT_METHOD(methods, deleteAllTs, kChanges, DeleteAll);
  BASALT_METHOD(methods, deleteAllRow, kChanges, DeleteAll);
  BASALT_METHOD(methods, deleteAllRowTs, kChanges, DeleteAll);
  BASALT_METHOD(methods, atomicIncrement, kChanges, AtomicIncrement);
  BASALT_METHOD(methods, increment, kChanges, IncrementOne);
  BASALT_METHOD(methods, incrementRows, kChanges, IncrementRows);
  BASALT_METHOD(methods, append, kChanges, AppendTo);
  BASALT_METHOD(methods, checkAndPut, kChanges, CheckAndPut);
}

}  // namespace basalt::gateway
