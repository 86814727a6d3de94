// Gets and scans.

#include <functional>

#include "client/on_loop.h"
#include "client/scheduler.h"
#include "common/errors.h"
#include "gateway/methods/define.h"
#include "gateway/methods/methods.h"
#include "gateway/methods/values.h"

namespace basalt::gateway {
namespace {

constexpr size_t kMaxRowsBytes = size_t{128} << 20;
constexpr size_t kMaxFilterTextBytes = 1 << 20;

// As in Java's client, of a family and one of its columns the later one counts.
void Select(std::string_view name, Selection& selection) {
  const Column column(name);
  auto& qualifiers = selection.columns[std::string(column.family)];
  if (column.qualifier) {
    qualifiers.emplace(*column.qualifier);
  } else {
    qualifiers.clear();
  }
}

// Applies whichever of these arguments the method has.
template <typename Arguments, typename Read>
void Narrow(const Arguments& arguments, Read& read) {
  if constexpr (requires { arguments.column; }) Select(arguments.column, read.selection());
  if constexpr (requires { arguments.columns; }) {
    for (const std::string& column : arguments.columns) Select(column, read.selection());
  }
  if constexpr (requires { arguments.timestamp; }) {
    if (arguments.__isset.timestamp) read.During({0, arguments.timestamp});
  }
  if constexpr (requires { arguments.numVersions; }) read.Versions(std::max(arguments.numVersions, 0));
  if constexpr (requires { arguments.attributes; }) SetAttributes(arguments.attributes, read);
}

template <typename Arguments>
Get GetOf(std::string_view row, const Arguments& arguments) {
  Get get(row);
  Narrow(arguments, get);
  return get;
}

// Nobody knows the size of a row until it has come. One that finds no memory is dropped, and read again
// later.
template <typename Value, typename Taken, typename Arguments>
Future<Result<Value>> ReadRow(Service& service, const Arguments& arguments, Value (*convert)(Taken)) {
  Caller& caller = service.caller();
  while (!service.is_closing()) {
    {
      Future<Result<Row>> get =
          service.client().OpenTable(arguments.tableName).GetAsync(GetOf(arguments.row, arguments));
      Result<Row> row = co_await get;
      BASALT_CO_TRY(row.status());
      BASALT_CO_TRY(caller.CheckPresent());
      if (caller.TryHold(ReplyBytesOf(*row))) co_return convert(*std::move(row));
    }
    Future<Status> room = caller.Room();
    const Status has_room = co_await room;
    BASALT_CO_TRY(has_room);
  }
  co_return client::ClientClosed();
}

template <typename Arguments>
Started<Result<std::vector<thrift::TCell>>> GetCells(Service& service, const Arguments& arguments) {
  return ReadRow(service, arguments, CellsOf);
}

Rows OneRow(Row row) {
  Rows rows;
  rows.rows.push_back(std::move(row));
  return rows;
}

template <typename Arguments>
Started<Result<Rows>> GetRow(Service& service, const Arguments& arguments) {
  return ReadRow(service, arguments, OneRow);
}

Result<Rows> AllOrFirstError(std::vector<Result<Row>> results) {
  Rows rows;
  rows.rows.reserve(results.size());
  for (Result<Row>& result : results) {
    if (!result.ok()) return result.status();
    rows.rows.push_back(*std::move(result));
  }
  return rows;
}

// Counts the replies to a batch of gets, and stops it when they outgrow their memory.
struct RowsMeter {
  Caller& caller;
  size_t bytes = 0;
  Status verdict;

  Status Add(size_t more) {
    bytes += more;
    verdict = caller.CheckPresent();
    if (bytes > kMaxRowsBytes) {
      verdict = Error(ErrorCode::kRowTooBig, "the rows come to more than {} MiB; ask for fewer at a time",
                      kMaxRowsBytes >> 20);
    } else if (verdict.ok() && !caller.TryHold(bytes)) {
      verdict = {ErrorCode::kWouldBlock, "the rows must wait for memory"};
    }
    return verdict;
  }
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): the coroutine outlives its caller's gets.
Future<Result<Rows>> ReadRows(Service& service, const std::string& table, std::vector<Get> gets) {
  Caller& caller = service.caller();
  while (!service.is_closing()) {
    {
      RowsMeter meter{caller};
      Future<std::vector<Result<Row>>> batch =
          client::OnLoop::GetAll(service.client(), table, gets, std::bind_front(&RowsMeter::Add, &meter));
      std::vector<Result<Row>> results = co_await batch;
      if (meter.verdict.ok()) co_return AllOrFirstError(std::move(results));
      if (meter.verdict.code() != ErrorCode::kWouldBlock) co_return meter.verdict;
    }
    Future<Status> room = caller.Room();
    const Status has_room = co_await room;
    BASALT_CO_TRY(has_room);
  }
  co_return client::ClientClosed();
}

template <typename Arguments>
Started<Result<Rows>> GetRows(Service& service, const Arguments& arguments) {
  size_t bytes_per_row = Expansion::BytesOf(arguments.attributes);
  if constexpr (requires { arguments.columns; }) bytes_per_row += Expansion::BytesOf(arguments.columns);
  BASALT_TRY(Expansion(service.caller()).Add(arguments.rows.size() * (sizeof(Get) + bytes_per_row)));
  std::vector<Get> gets;
  gets.reserve(arguments.rows.size());
  for (const std::string& row : arguments.rows) gets.push_back(GetOf(row, arguments));
  return ReadRows(service, arguments.tableName, std::move(gets));
}

// HBase takes a scan that stops where it starts for a get of that row.
template <typename Arguments>
Scan ScanOf(const Arguments& arguments) {
  Scan scan;
  if constexpr (requires { arguments.startAndPrefix; }) scan.Prefix(arguments.startAndPrefix);
  if constexpr (requires { arguments.startRow; }) scan.From(arguments.startRow);
  if constexpr (requires { arguments.stopRow; })
    scan.Until(arguments.stopRow, !arguments.stopRow.empty() && arguments.stopRow == arguments.startRow);
  Narrow(arguments, scan);
  return scan;
}

template <typename Arguments>
Started<Result<int32_t>> OpenScanner(Service& service, const Arguments& arguments) {
  return AtOnce(service.scanners().Open(service.client(), service.caller(), arguments.tableName,
                                        ScanOf(arguments), false));
}

// `caching` has no part: each call for rows says how many it wants.
Started<Result<int32_t>> OpenScanner(Service& service,
                                     const thrift::Hbase_scannerOpenWithScan_args& arguments) {
  const thrift::TScan& wanted = arguments.scan;
  if (wanted.filterString.size() > kMaxFilterTextBytes) {
    return Error(ErrorCode::kInvalidArgument, "a filter's text may have {} bytes, not {}",
                 kMaxFilterTextBytes, wanted.filterString.size());
  }
  Scan scan = ScanOf(wanted);
  SetAttributes(arguments.attributes, scan);
  scan.Reversed(wanted.reversed).Batch(std::max(wanted.batchSize, 0));
  if (wanted.__isset.filterString) scan.Where(wanted.filterString);
  if (wanted.__isset.cacheBlocks) scan.CacheBlocks(wanted.cacheBlocks);
  return AtOnce(service.scanners().Open(service.client(), service.caller(), arguments.tableName,
                                        std::move(scan), wanted.sortColumns));
}

template <typename Arguments>
Started<Result<Rows>> NextRows(Service& service, const Arguments& arguments) {
  int32_t count = 1;
  if constexpr (requires { arguments.nbRows; }) count = arguments.nbRows;
  return service.scanners().Next(service.caller(), arguments.id, count);
}

Started<Status> CloseScanner(Service& service, const thrift::Hbase_scannerClose_args& arguments) {
  BASALT_TRY(service.scanners().Close(arguments.id));
  return AtOnce(Status());
}

}  // namespace

void AddReadMethods(Methods& methods) {
  BASALT_METHOD(methods, get, kReads, GetCells);
  BASALT_METHOD(methods, getVer, kReads, GetCells);
  BASALT_METHOD(methods, getVerTs, kReads, GetCells);
  BASALT_METHOD(methods, getRow, kReads, GetRow);
  BASALT_METHOD(methods, getRowTs, kReads, GetRow);
  BASALT_METHOD(methods, getRowWithColumns, kReads, GetRow);
  BASALT_METHOD(methods, getRowWithColumnsTs, kReads, GetRow);
  BASALT_METHOD(methods, getRows, kReads, GetRows);
  BASALT_METHOD(methods, getRowsTs, kReads, GetRows);
  BASALT_METHOD(methods, getRowsWithColumns, kReads, GetRows);
  BASALT_METHOD(methods, getRowsWithColumnsTs, kReads, GetRows);
  BASALT_METHOD(methods, scannerOpen, kReads, OpenScanner);
  BASALT_METHOD(methods, scannerOpenTs, kReads, OpenScanner);
  BASALT_METHOD(methods, scannerOpenWithStop, kReads, OpenScanner);
  BASALT_METHOD(methods, scannerOpenWithStopTs, kReads, OpenScanner);
  BASALT_METHOD(methods, scannerOpenWithPrefix, kReads, OpenScanner);
  BASALT_METHOD(methods, scannerOpenWithScan, kReads, OpenScanner);
  BASALT_METHOD(methods, scannerGet, kReads, NextRows);
  BASALT_METHOD(methods, scannerGetList, kReads, NextRows);
  BASALT_METHOD(methods, scannerClose, kReads, CloseScanner);
}

}  // namespace basalt::gateway
