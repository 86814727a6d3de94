// mapreduce::Main.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "basalt/mapreduce/run.h"
#include "common/errors.h"
#include "mapreduce/runner/job_settings.h"
#include "mapreduce/runner/session.h"
#include "mapreduce/runner/usage.h"

namespace basalt::mapreduce {
namespace {

using Describe = std::function<Result<Job>(const Arguments&)>;
// The words and the flags.
using Recipe = std::pair<std::vector<std::string>, std::vector<std::pair<std::string, std::string>>>;

constexpr int kUsageError = 2;
constexpr int64_t kLeastMemoryBytes = 32 << 20;
constexpr int64_t kMaxThreads = 1024;

constexpr std::string_view kCommonUsage =
    "[--hadoop] [--threads N] [--memory SIZE] [--reducers N] [--config DIR] [-D KEY=VALUE]";
constexpr std::string_view kCommonHelp = R"(
  --hadoop        Run on the YARN cluster of $HADOOP_CONF_DIR, and not on local threads
  --threads N     Local tasks at once; by default one for each core
  --memory SIZE   The budget for all of them, such as 2g; by default 512m
  --reducers N    In place of the job's own number
  --config DIR    The folder that holds hbase-site.xml
  -D KEY=VALUE    A setting, which wins over the file's; may be repeated

A path is local unless it starts with hdfs://.
)";

Result<Job> DescribeFrom(std::string_view serialized, const Configuration& configuration,
                         const Describe& describe) {
  BASALT_ASSIGN(Recipe recipe, Deserialize<Recipe>(serialized));
  Arguments arguments{std::move(recipe.first), {}, configuration};
  for (auto& [name, value] : recipe.second) arguments.flags[name] = std::move(value);
  try {
    return describe(arguments);
  } catch (...) {
    return internal::StatusOfException();
  }
}

std::vector<std::string> TakeAll(CommandLine& line, const std::string& flag) {
  std::vector<std::string> values;
  const auto [first, end] = line.flags.equal_range(flag);
  for (auto each = first; each != end; ++each) values.push_back(each->second);
  line.flags.erase(first, end);
  return values;
}

// A configuration knows sizes such as 512m, and how to complain of them.
Result<int64_t> TakeNumber(CommandLine& line, const std::string& flag, int64_t fallback, int64_t lowest,
                           int64_t highest) {
  Configuration numbers;
  for (std::string& value : TakeAll(line, flag)) numbers.Set(flag, std::move(value));
  return numbers.GetInteger(flag, fallback, lowest, highest);
}

Result<RunOptions> OptionsOf(std::string_view usage, const std::vector<std::string>& arguments) {
  BASALT_ASSIGN(CommandLine line, ParseByUsage(fmt::format("{} {}", usage, kCommonUsage), arguments));
  RunOptions options;
  options.hadoop = !TakeAll(line, "--hadoop").empty();
  BASALT_ASSIGN(options.threads, TakeNumber(line, "--threads", 0, 1, kMaxThreads));
  BASALT_ASSIGN(options.reducers, TakeNumber(line, "--reducers", 0, 1, INT32_MAX));
  BASALT_ASSIGN(options.memory_bytes, TakeNumber(line, "--memory", static_cast<int64_t>(options.memory_bytes),
                                                 kLeastMemoryBytes, INT64_MAX));
  const std::vector<std::string> folders = TakeAll(line, "--config");
  BASALT_ASSIGN(options.configuration,
                Configuration::Load(folders.empty() ? "" : folders.back(), TakeAll(line, "-D")));
  if (options.reducers == 0) {
    BASALT_ASSIGN(options.reducers, ReducersIn(options.configuration));
  }
  BASALT_TRY(RefuseWhatShapesJavaJobs(options.configuration));
  options.recipe = Serialize(Recipe(line.words, {line.flags.begin(), line.flags.end()}));
  return options;
}

}  // namespace

int Main(int argc, char** argv, std::string_view usage, const Describe& describe) {
  if (IsHadoopTask(argc, argv)) {
    return RunHadoopTask(argv, [&](std::string_view recipe, const Configuration& configuration) {
      return DescribeFrom(recipe, configuration, describe);
    });
  }
  const std::string program = std::filesystem::path(argv[0]).filename();
  const std::string help = fmt::format("Usage: {} {}\n{}", program, usage, kCommonHelp);
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0) {
    std::cout << help;
    return EXIT_SUCCESS;
  }
  Result<RunOptions> options = OptionsOf(usage, arguments);
  if (!options.ok()) {
    std::cerr << fmt::format("{}: {}\n{}", program, options.status().message(), help);
    return kUsageError;
  }

  Counters counters;
  const Status status = RunAtTerminal(*std::move(options), true, [&](const RunOptions& complete) -> Status {
    BASALT_ASSIGN(const Job job, DescribeFrom(complete.recipe, complete.configuration, describe));
    BASALT_ASSIGN(counters, Run(job, complete));
    return {};
  });
  if (!status.ok()) std::cerr << fmt::format("{}: {}\n", program, status.message());
  for (const auto& [name, count] : counters) std::cout << fmt::format("{}={}\n", name, count);
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace basalt::mapreduce
