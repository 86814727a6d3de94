#include "basalt/filter.h"
#include "shell/columns.h"
#include "shell/command.h"
#include "shell/commands/reads.h"
#include "shell/timestamps.h"

namespace basalt::shell {
namespace {

constexpr const char* kPutOptions = "TTL ATTRIBUTES TIMESTAMP";
constexpr const char* kUpdateOptions = "TTL ATTRIBUTES";
constexpr const char* kDeleteOptions = "ATTRIBUTES TIMESTAMP";
constexpr const char* kPrefixOptions = "ROWPREFIXFILTER CACHE";

// The "[, TIMESTAMP][, {OPTIONS}]" that ends a command.
struct Ending {
  Timestamp timestamp = kLatestTimestamp;
  Value options;
};

Result<Ending> ReadEnding(const Arguments& arguments, std::string_view command, const std::string& known) {
  const bool options_first = arguments[0].is_map();
  if (arguments.size() > (options_first ? 1 : 2))
    return Mistake("{} takes nothing after its options", command);
  Ending ending = {.options = arguments[options_first ? 0 : 1]};
  BASALT_TRY(CheckOptions(ending.options, command, known));
  const Value& timestamp = options_first || arguments[0].nil() ? ending.options["TIMESTAMP"] : arguments[0];
  if (!timestamp.nil()) {
    BASALT_ASSIGN(ending.timestamp, ToTimestamp(timestamp, "the timestamp"));
  }
  return ending;
}

template <typename Change>
Status ApplyOptions(const Value& options, Change& change) {
  BASALT_ASSIGN(const Attributes attributes, ToAttributes(options["ATTRIBUTES"], "ATTRIBUTES"));
  for (const auto& [name, value] : attributes) change.Attribute(name, value);
  if (!options["TTL"].nil()) {
    BASALT_ASSIGN(const int64_t ttl,
                  ToInteger(options["TTL"], "a cell's TTL, in milliseconds,", 0, kMaxInt64));
    change.Ttl(std::chrono::milliseconds(ttl));
  }
  return {};
}

// Sends `change` through `send`, late enough for a version of its own.
template <typename Send>
auto Write(Session& session, const std::string& table_name, const RowChange& change, Send send) {
  const Table table = session.client().OpenTable(table_name);
  Names families;
  client::WritePacer::Cells stamped_cells;
  for (const CellView& cell : change.Cells()) {
    families.emplace_back(cell.family);
    if (change.timestamp() == kLatestTimestamp)
      client::WritePacer::Add(table.name().ToString(), cell, stamped_cells);
  }
  SystemClock().Sleep(session.pacer().PauseFor(stamped_cells));
  auto outcome = Await(send(table));
  session.pacer().Acknowledged(stamped_cells);
  if constexpr (std::is_same_v<decltype(outcome), Status>) {
    return ExplainFamilies(session, table_name, families, outcome);
  } else {
    if (!outcome.ok()) outcome = ExplainFamilies(session, table_name, families, outcome.status());
    return outcome;
  }
}

// Reads "'COLUMN', VALUE" or "{'COLUMN' => VALUE, ...}", and the ending.
Result<Put> ToPut(std::string_view command, const Value& row, const Arguments& arguments) {
  const bool several = arguments[0].is_map();
  if (!several && arguments.size() < 2) return Mistake("{} needs a value after the column", command);
  BASALT_ASSIGN(const std::string key, ToBytes(row, "the row"));
  BASALT_ASSIGN(const Ending ending, ReadEnding(arguments.From(several ? 1 : 2), command, kPutOptions));
  Put put(key, ending.timestamp);
  const auto add = [&](const Value& name, const Value& value) -> Status {
    BASALT_ASSIGN(const Column column, ToColumn(name));
    put.Add(column.family, column.qualifier.value_or(""), value.Text());
    return {};
  };
  if (several) {
    for (const auto& [name, value] : *arguments[0].As<Value::Map>()) BASALT_TRY(add(Value(name), value));
  } else {
    BASALT_TRY(add(arguments[0], arguments[1]));
  }
  BASALT_TRY(ApplyOptions(ending.options, put));
  return put;
}

Result<Value> RunPut(Session& session, const Arguments& arguments) {
  BASALT_ASSIGN(const Put put, ToPut("put", arguments[1], arguments.From(2)));
  return Done(
      Write(session, arguments[0].Text(), put, [&](const Table& table) { return table.PutAsync(put); }));
}

Result<Value> CheckAndPut(Session& session, const Arguments& arguments) {
  BASALT_ASSIGN(const Column column, ToColumn(arguments[2]));
  const std::string qualifier = column.qualifier.value_or("");
  const Check check = arguments[3].Text().empty()
                          ? Check::Absent(column.family, qualifier)
                          : Check::Equals(column.family, qualifier, arguments[3].Text());
  // A lone value is for the column that is checked.
  const Value::List same_column = {arguments[2], arguments[4]};
  const bool lone_value = arguments.size() == 5 && !arguments[4].is_map();
  BASALT_ASSIGN(const Put put, ToPut("check_and_put", arguments[1],
                                     lone_value ? Arguments(same_column) : arguments.From(4)));
  const auto outcome = Write(session, arguments[0].Text(), put,
                             [&](const Table& table) { return table.CheckAndMutateAsync(check, {put}); });
  BASALT_TRY(ExplainFamilies(session, arguments[0].Text(), {column.family}, outcome.status()));
  return Answer(session, outcome->applied);
}

Result<Value> RunIncrement(Session& session, const Arguments& arguments) {
  const std::string table_name = arguments[0].Text();
  BASALT_ASSIGN(const std::string row, ToBytes(arguments[1], "the row"));
  BASALT_ASSIGN(const Column column, ToColumn(arguments[2]));
  const std::string qualifier = column.qualifier.value_or("");
  const bool has_amount = !arguments[3].nil() && !arguments[3].is_map();
  BASALT_ASSIGN(const int64_t amount,
                ToInteger(has_amount ? arguments[3] : Value(int64_t{1}), "the amount", kMinInt64, kMaxInt64));
  const Value& options = arguments[arguments[3].is_map() ? 3 : 4];
  BASALT_TRY(CheckOptions(options, "incr", kUpdateOptions));
  Increment increment(row);
  BASALT_TRY(ApplyOptions(options, increment.Add(column.family, qualifier, amount)));
  const Result<Row> result = Write(session, table_name, increment,
                                   [&](const Table& table) { return table.IncrementAsync(increment); });
  if (result.status().code() == ErrorCode::kInvalidArgument) {
    BASALT_TRY(ReadCounter(session, table_name, row, column.family, qualifier).status());
  }
  BASALT_TRY(result.status());
  const auto counter = result->Counter(column.family, qualifier);
  if (!counter) return Value();
  session.console().Line("COUNTER VALUE = {}", *counter);
  return Value(*counter);
}

Result<Value> RunAppend(Session& session, const Arguments& arguments) {
  BASALT_ASSIGN(const std::string row, ToBytes(arguments[1], "the row"));
  BASALT_ASSIGN(const Column column, ToColumn(arguments[2]));
  BASALT_TRY(CheckOptions(arguments[4], "append", kUpdateOptions));
  Append append(row);
  append.Add(column.family, column.qualifier.value_or(""), arguments[3].Text());
  BASALT_TRY(ApplyOptions(arguments[4], append));
  BASALT_ASSIGN(const Row result, Write(session, arguments[0].Text(), append,
                                        [&](const Table& table) { return table.AppendAsync(append); }));
  if (result.empty()) return Value();
  const std::string_view value = result.cells().front().value;
  const bool escaped = session.preferences().format == Format::kEscaped;
  session.console().Line("CURRENT VALUE = {}", escaped ? ToPrintable(value) : ToReadable(value));
  return Value(std::string(value));
}

// What to delete from each row.
struct Deletion {
  bool all_versions;
  std::optional<Column> column;
  Ending ending;

  Result<Delete> From(std::string_view row) const {
    Delete deletion(row, ending.timestamp);
    if (column && column->qualifier) {
      all_versions ? deletion.Column(column->family, *column->qualifier)
                   : deletion.Version(column->family, *column->qualifier);
    } else if (column) {
      all_versions ? deletion.Family(column->family)
                   : deletion.FamilyVersion(column->family, ending.timestamp);
    }
    BASALT_TRY(ApplyOptions(ending.options, deletion));
    return deletion;
  }
};

Status DeleteByPrefix(Session& session, const std::string& table_name, const Value& rows,
                      const Deletion& deletion) {
  constexpr int64_t kDefaultBatchRows = 1000;
  BASALT_TRY(CheckOptions(rows, "deleteall", kPrefixOptions));
  BASALT_ASSIGN(const std::string prefix, ToBytes(rows["ROWPREFIXFILTER"], "ROWPREFIXFILTER"));
  BASALT_ASSIGN(const size_t batch_rows, IntegerOption(rows, "CACHE", kDefaultBatchRows, 1));
  HintAtDoubleQuotes(session.console(), prefix);
  const Table table = session.client().OpenTable(table_name);
  if (table.name() == TableName::Meta()) return Mistake("rows of hbase:meta cannot be deleted by prefix");
  if (deletion.column) {
    BASALT_ASSIGN(const TableDescriptor descriptor, session.catalog().DescribeTable(table_name));
    BASALT_TRY(CheckFamily(descriptor, deletion.column->family));
  }
  std::vector<Operation> batch;
  const auto send = [&]() -> Status {
    for (const Result<Row>& outcome : table.Batch(std::exchange(batch, {}))) BASALT_TRY(outcome.status());
    return {};
  };
  Scan keys;
  keys.Prefix(prefix).Where(AllOf({FirstKeyOnlyFilter{}, KeyOnlyFilter{}})).CancelWhen(InterruptPending);
  // Small replies, so that the scanner is not left idle for long while their rows are deleted.
  keys.RowsPerCall(batch_rows).CacheBlocks(false);
  for (const Result<Row>& row : table.Scan(keys)) {
    BASALT_TRY(row.status());
    BASALT_ASSIGN(Delete one, deletion.From(row->key()));
    batch.emplace_back(RowChange(std::move(one)));
    if (batch.size() >= batch_rows) BASALT_TRY(send());
  }
  return send();
}

Result<Value> RunDeletion(Session& session, const Arguments& arguments, bool all_versions) {
  const std::string table_name = arguments[0].Text();
  Deletion deletion = {.all_versions = all_versions};
  if (!arguments[2].Text().empty()) {
    BASALT_ASSIGN(deletion.column, ToColumn(arguments[2]));
  }
  BASALT_ASSIGN(deletion.ending,
                ReadEnding(arguments.From(3), all_versions ? "deleteall" : "delete", kDeleteOptions));
  if (!all_versions && deletion.column && !deletion.column->qualifier &&
      deletion.ending.timestamp == kLatestTimestamp) {
    session.console().Hint(
        "delete with only a family removes just its cells of one timestamp; deleteall removes all");
    // The marker gets the server's time, and must not meet a cell that was put just now.
    SystemClock().Sleep(std::chrono::milliseconds(1));
  }
  if (arguments[1].is_map()) return Done(DeleteByPrefix(session, table_name, arguments[1], deletion));
  BASALT_ASSIGN(const std::string row, ToBytes(arguments[1], "the row"));
  HintAtDoubleQuotes(session.console(), row);
  BASALT_ASSIGN(const Delete one, deletion.From(row));
  return Done(Write(session, table_name, one, [&](const Table& table) { return table.DeleteAsync(one); }));
}

Result<Value> RunDelete(Session& session, const Arguments& arguments) {
  if (arguments.size() < 3) return Mistake("delete needs a column; deleteall removes a whole row");
  return RunDeletion(session, arguments, false);
}

Result<Value> RunDeleteAll(Session& session, const Arguments& arguments) {
  return RunDeletion(session, arguments, true);
}

template <bool kKeepSplits>
Result<Value> Truncate(Session& session, const Arguments& arguments) {
  const std::string table = arguments[0].Text();
  BASALT_ASSIGN(const auto state, session.catalog().GetTableState(table));
  BASALT_ASSIGN(const Names splits, session.catalog().GetSplitKeys(table));
  session.console().Line("Truncating '{}' table (it may take a while):", table);
  if (state != Admin::TableState::kDisabled) BASALT_TRY(session.admin().DisableTable(table));
  BASALT_TRY(session.admin().TruncateTable(table, kKeepSplits));
  if (!kKeepSplits && !splits.empty()) {
    session.console().Note(
        fmt::format("its {} regions are now one; truncate_preserve keeps the splits", splits.size() + 1));
  }
  return Value();
}

}  // namespace

CommandGroup WriteCommands() {
  return {
      "dml",
      {{"put", RunPut, Subject::kTable, 3, 6, "'TABLE', 'ROW', 'COLUMN', VALUE[, TIMESTAMP][, {OPTIONS}]",
        R"(Writes a cell, or several of one row at once.
  put 'users', 'ann', 'info:city', 'Oslo'
  put 'users', 'ann', {'info:city' => 'Oslo', 'info:age' => 31}
  put 'users', 'ann', 'info:city', 'Bergen', 1700000000000
  put 'users', 'ann', 'info:token', "\x01\xFF", {TTL => 60000}
A number is stored as text; Bytes.toBytes(31) gives its 8 bytes. TTL is in milliseconds.)",
        kPutOptions},
       {"check_and_put", CheckAndPut, Subject::kTable, 5, 8,
        "'TABLE', 'ROW', 'COLUMN', EXPECTED, VALUE or {CELLS}",
        R"(Writes only if a column holds the expected value, in one step, and tells whether it did.
  check_and_put 'orders', 'o1', 'f:state', 'open', 'paid'
  check_and_put 'orders', 'o2', 'f:state', nil, {'f:state' => 'open', 'f:sum' => 12}
nil expects the column to be absent.)",
        kPutOptions},
       {"incr", RunIncrement, Subject::kTable, 3, 5, "'TABLE', 'ROW', 'COLUMN'[, AMOUNT][, {OPTIONS}]",
        R"(Adds to a counter, which starts at 0 and is stored as 8 bytes.
  incr 'users', 'ann', 'stats:visits'
  incr 'users', 'ann', 'stats:credit', -20)",
        kUpdateOptions},
       {"append", RunAppend, Subject::kTable, 4, 5, "'TABLE', 'ROW', 'COLUMN', VALUE[, {OPTIONS}]",
        "Adds to the end of a cell's value.\n  append 'users', 'ann', 'info:tags', ',admin'", kUpdateOptions},
       {"delete", RunDelete, Subject::kTable, 2, 5, "'TABLE', 'ROW', 'COLUMN'[, TIMESTAMP]",
        R"(Deletes one version of a cell: the newest, or the one with this timestamp.
  delete 'users', 'ann', 'info:city'
  delete 'users', 'ann', 'info:city', 1700000000000
An older version may show again. deleteall removes them all.)",
        kDeleteOptions},
       {"deleteall", RunDeleteAll, Subject::kTable, 2, 5, "'TABLE', 'ROW'[, 'COLUMN'[, TIMESTAMP]]",
        R"(Deletes a row, a family or a column with all its versions, or those up to a timestamp.
  deleteall 'users', 'ann'
  deleteall 'users', 'ann', 'info:city'
  deleteall 'users', 'ann', '', 1700000000000
  deleteall 'users', {ROWPREFIXFILTER => 'test-'})",
        kPrefixOptions},
       {"truncate", Truncate<false>, Subject::kTable, 1, 1, "'TABLE'",
        "Empties a table and leaves it enabled, with one region.\n  truncate 'users'"},
       {"truncate_preserve", Truncate<true>, Subject::kTable, 1, 1, "'TABLE'",
        "Empties a table and leaves it enabled, split as it was.\n  truncate_preserve 'users'"}}};
}

}  // namespace basalt::shell
