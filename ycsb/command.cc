#include "ycsb/command.h"

#include <algorithm>
#include <deque>
#include <iostream>

#include "basalt/client.h"
#include "common/errors.h"
#include "mapreduce/runner/terminal_reporter.h"
#include "ycsb/driver.h"

namespace basalt::ycsb {
namespace {

// The attribute that marks a table as the benchmark's, and holds the flags that shaped its rows.
constexpr std::string_view kMark = "BASALT_BENCH";
constexpr uint64_t kLargestRowBytes = 10 << 20;
constexpr uint64_t kRowsBetweenReports = 1024;
constexpr std::chrono::milliseconds kTimeBetweenReports{100};

std::string ShapeOf(const Options& options) {
  return fmt::format("--rows {} --fields {} --length {}", options.rows, options.fields, options.value_bytes);
}

// Nothing if the table does not exist.
Result<std::optional<std::string>> ReadShape(const Admin& admin, const std::string& table) {
  const Result<TableDescriptor> descriptor = admin.DescribeTable(table);
  if (descriptor.status().code() == ErrorCode::kTableNotFound) return std::nullopt;
  BASALT_TRY(descriptor.status());
  if (const auto mark = descriptor->attributes.find(kMark); mark != descriptor->attributes.end())
    return mark->second;
  return Error(ErrorCode::kAlreadyExists,
               "the table {} was not made by `basalt bench`; name another with --table", table);
}

Status CheckIsLoaded(const Admin& admin, const Options& options) {
  BASALT_ASSIGN(const auto shape, ReadShape(admin, options.table));
  if (!shape)
    return Error(ErrorCode::kTableNotFound, "there is no table {}; run the phase `load` first",
                 options.table);
  if (*shape == ShapeOf(options)) return {};
  return Error(ErrorCode::kInvalidArgument,
               "the table {} was loaded with {}; say so, or run the phase `load` first", options.table,
               *shape);
}

Status CreateAfresh(const Admin& admin, const Options& options) {
  BASALT_ASSIGN(TableName name, TableName::Parse(options.table));
  BASALT_ASSIGN(auto split_keys, HexSplitKeys(options.regions));
  BASALT_ASSIGN(const auto old_shape, ReadShape(admin, options.table));
  if (old_shape) {
    BASALT_ASSIGN(const auto state, admin.GetTableState(options.table));
    if (state == Admin::TableState::kEnabled) BASALT_TRY(admin.DisableTable(options.table));
    BASALT_TRY(admin.DeleteTable(options.table));
  }
  return admin.CreateTable({.name = std::move(name),
                            .families = {{.name = std::string(kFamily)}},
                            .attributes = {{std::string(kMark), ShapeOf(options)}}},
                           std::move(split_keys));
}

std::string StartOfLine(std::string_view phase, uint64_t operations, double seconds) {
  return fmt::format("{:<6}{:>12}{:>12.0f}", phase, operations, static_cast<double>(operations) / seconds);
}

Result<std::string> Load(const Client& client, const Options& options, const Records& records) {
  BASALT_TRY(CreateAfresh(client.admin(), options));
  mapreduce::TerminalReporter reporter;
  const Instant start = SystemClock().Steady();
  BufferedWriter writer(client.OpenTable(options.table));
  std::vector<uint64_t> rows_by_second;
  for (uint64_t row = 0; row < options.rows; ++row) {
    writer.Write(records.WholeRow(row));
    rows_by_second.resize(static_cast<size_t>(SecondsSince(start)) + 1);
    ++rows_by_second.back();
    if (row % kRowsBetweenReports != 0) continue;
    if (writer.counts().failed > 0) break;
    reporter.Progress({"Loading", static_cast<double>(row) / static_cast<double>(options.rows), row, "row"});
  }
  BASALT_TRY(writer.Flush());
  std::string line = StartOfLine("load", options.rows, SecondsSince(start));
  if (rows_by_second.size() > 1) {
    rows_by_second.pop_back();  // The load ended within it.
    line += fmt::format("    {} in the slowest second", std::ranges::min(rows_by_second));
  }
  return line;
}

Result<std::string> Drive(const std::vector<Client>& clients, const Options& options, const Records& records,
                          const Workload& workload) {
  BASALT_TRY(CheckIsLoaded(clients.front().admin(), options));
  std::deque<Driver> drivers;
  for (const Client& client : clients)
    drivers.emplace_back(client, drivers.size(), options, records, workload);
  const Instant start = SystemClock().Steady();
  std::vector<Future<Status>> runs;
  runs.reserve(drivers.size());
  for (Driver& driver : drivers) runs.push_back(driver.Run(start));

  mapreduce::TerminalReporter reporter;
  const std::string activity = fmt::format("Running {}", workload.name);
  Status failure;
  for (Future<Status>& run : runs) {
    while (!run.WaitFor(kTimeBetweenReports)) {
      uint64_t finished = 0;
      for (const Driver& driver : drivers) finished += driver.finished();
      reporter.Progress({activity, SecondsSince(start) / options.seconds, finished, "operation"});
    }
    if (Status outcome = run.Get(); failure.ok()) failure = std::move(outcome);
  }
  if (!failure.ok()) return failure.While(fmt::format("in workload {}", workload.name));

  Latencies latencies;
  for (const Driver& driver : drivers) latencies.Include(driver.latencies());
  std::string line = StartOfLine(workload.name, latencies.count(), SecondsSince(start));
  for (const double share : {0.5, 0.99, 0.999, 1.0})
    line += fmt::format("{:>10.3f}", latencies.Milliseconds(share));
  return line;
}

Status CheckOptions(const Options& options) {
  for (const std::string& phase : options.phases) {
    if (phase != "load" && FindWorkload(phase) == nullptr)
      return Error(ErrorCode::kInvalidArgument, "there is no phase '{}'; choose from load and a to f",
                   ToPrintable(phase));
  }
  if (uint64_t{options.fields} * options.value_bytes > kLargestRowBytes)
    return Error(ErrorCode::kInvalidArgument, "--fields times --length may be at most {}", kLargestRowBytes);
  if (options.concurrency < options.connections)
    return {ErrorCode::kInvalidArgument, "--concurrency must be at least --connections"};
  return {};
}

}  // namespace

Status RunBench(const Configuration& configuration, const Options& options) {
  BASALT_TRY(CheckOptions(options));
  BASALT_ASSIGN(const ClientOptions cluster, ClientOptions::From(configuration));
  std::vector<Client> clients;
  while (clients.size() < options.connections) clients.emplace_back(cluster);
  const Records records(options.fields, options.value_bytes, options.durability);
  std::string heading = "phase   operations  per second    p50 ms    p99 ms  p99.9 ms    max ms\n";
  for (const std::string& phase : options.phases) {
    const Workload* const workload = FindWorkload(phase);
    BASALT_ASSIGN(const std::string line, workload == nullptr ? Load(clients.front(), options, records)
                                                              : Drive(clients, options, records, *workload));
    std::cout << std::exchange(heading, {}) << line << '\n' << std::flush;
  }
  return {};
}

}  // namespace basalt::ycsb
