#include "mapreduce/transfer/commands.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

#include "common/clock.h"
#include "common/errors.h"
#include "common/setting.h"
#include "common/spelling.h"
#include "mapreduce/io/output_file.h"
#include "mapreduce/runner/session.h"
#include "mapreduce/transfer/load.h"
#include "mapreduce/transfer/recipe.h"
#include "mapreduce/transfer/unload.h"

namespace basalt::mapreduce {
namespace {

const NumberSetting kMaxCell("Clients", "hbase.client.keyvalue.maxsize", ImportOptions().max_cell_bytes, {},
                             "The largest cell that `basalt import` takes; 0 is no limit");

constexpr uint64_t kMemoryBytes = 192 << 20;
// The client's one network thread cannot keep more than these busy.
constexpr unsigned kMaxThreads = 4;
constexpr uint64_t kHadoopSplitBytes = 128 << 20;

// Only what would leave a hidden folder behind needs to clean up after a signal.
template <typename Summary, typename Options>
Result<Summary> Perform(Result<Summary> (*command)(const RunOptions&, const Options&), const Options& options,
                        const Configuration& configuration, bool on_hadoop, bool makes_folder = false) {
  RunOptions run{.configuration = configuration,
                 .threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMaxThreads),
                 .memory_bytes = kMemoryBytes,
                 .hadoop = on_hadoop};
  BASALT_ASSIGN(ClientOptions client_options, ClientOptions::From(configuration));
  run.client.emplace(std::move(client_options));
  Summary summary{};
  BASALT_TRY(
      RunAtTerminal(std::move(run), on_hadoop || makes_folder, [&](const RunOptions& complete) -> Status {
        BASALT_ASSIGN(summary, command(complete, options));
        return {};
      }));
  return summary;
}

std::string SizeAndTime(uint64_t bytes, Instant started) {
  const std::string size =
      bytes < 100'000 ? Counted(bytes, "byte") : fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6);
  return fmt::format("{} in {:.1f} s", size, SecondsSince(started));
}

void PrintSummary(const ImportOptions& options, const ImportSummary& summary, Instant started) {
  if (summary.new_regions > 0) {
    std::cout << fmt::format("{} table {} with {}\n", options.dry_run ? "Would create" : "Created",
                             options.table, Counted(summary.new_regions, "region"));
  }
  std::cout << fmt::format("{} {} ({}) from {} into {}: {}\n", options.dry_run ? "Would import" : "Imported",
                           Counted(summary.records, "record"), Counted(summary.cells, "cell"),
                           Counted(summary.files, "file"), options.table,
                           SizeAndTime(summary.bytes, started));
  if (summary.overwriting > 0)
    std::cout << fmt::format("{} had the key of an earlier one\n", Counted(summary.overwriting, "record"));
  if (summary.rejected > 0)
    std::cout << fmt::format("Rejected {}, now in {}\n", Counted(summary.rejected, "record"),
                             options.rejects_path);
}

}  // namespace

Status RunImport(const Configuration& configuration, bool on_hadoop, ImportOptions options) {
  const Instant started = SystemClock().Steady();
  BASALT_ASSIGN(options.max_cell_bytes,
                kMaxCell.From(configuration, static_cast<int64_t>(options.max_cell_bytes)));
  if (on_hadoop) options.split_bytes = kHadoopSplitBytes;
  BASALT_ASSIGN(const ImportSummary summary, Perform(Import, options, configuration, on_hadoop));
  PrintSummary(options, summary, started);
  return {};
}

Status RunExport(const Configuration& configuration, bool on_hadoop, const ExportOptions& options) {
  const Instant started = SystemClock().Steady();
  BASALT_ASSIGN(const std::optional<FileFormat> format, ChooseFormat(options.format, options.path));
  BASALT_ASSIGN(const ExportSummary summary,
                Perform(Export, options, configuration, on_hadoop, format == FileFormat::kHBaseExport));
  const bool to_standard_output = OutputFile::IsStandardOutput(options.path);
  (to_standard_output ? std::cerr : std::cout) << fmt::format(
      "Exported {} ({}) from {} to {}: {}\n", Counted(summary.rows, "row"), Counted(summary.cells, "cell"),
      options.table, to_standard_output ? "standard output" : options.path,
      SizeAndTime(summary.bytes, started));
  return {};
}

Status RunRowCount(const Configuration& configuration, bool on_hadoop, const ExportOptions& options) {
  BASALT_ASSIGN(const uint64_t rows, Perform(CountRows, options, configuration, on_hadoop));
  std::cout << rows << '\n';
  return {};
}

Status RunCopy(const Configuration& configuration, bool on_hadoop, const CopyOptions& options) {
  const Instant started = SystemClock().Steady();
  BASALT_ASSIGN(const CopySummary summary, Perform(Copy, options, configuration, on_hadoop));
  if (summary.new_regions > 0)
    std::cout << fmt::format("Created table {} with {}\n", options.TargetName(),
                             Counted(summary.new_regions, "region"));
  std::cout << fmt::format("Copied {} ({}) from {} to {}, and verified them in {:.1f} s\n",
                           Counted(summary.rows, "row"), Counted(summary.cells, "cell"), options.table,
                           options.TargetName(), SecondsSince(started));
  return {};
}

Result<Job> DescribeTransfer(std::string_view recipe, const Configuration& configuration) {
  BASALT_ASSIGN(const Recipe parts, Deserialize<Recipe>(recipe));
  switch (parts.kind) {
    case Recipe::Kind::kLoad: return DescribeLoad(parts.spec);
    case Recipe::Kind::kUnload: return DescribeUnload(parts.spec);
    case Recipe::Kind::kCopy: break;
  }
  return DescribeCopy(parts.spec, configuration);
}

}  // namespace basalt::mapreduce
