#include "mapreduce/runner/job_settings.h"

#include <absl/strings/match.h>

#include <array>

#include "common/errors.h"

namespace basalt::mapreduce {
namespace {

struct JavaSetting {
  std::string_view key;
  // What the program has in its place.
  std::string_view instead;
};

constexpr std::string_view kOutputFormat = "its output format";
constexpr std::string_view kPartitioner = "PartitionBy";
constexpr auto kJavaSettings = std::to_array<JavaSetting>({
    {"mapreduce.output.fileoutputformat.compress", kOutputFormat},
    {"mapred.output.compress", kOutputFormat},
    {"mapreduce.output.textoutputformat.separator", kOutputFormat},
    {"mapred.textoutputformat.separator", kOutputFormat},
    {"mapreduce.output.basename", kOutputFormat},
    {"textinputformat.record.delimiter", "its input format"},
    {"mapreduce.job.partitioner.class", kPartitioner},
    {"mapreduce.partition.keypartitioner.options", kPartitioner},
    {"mapreduce.totalorderpartitioner.path", kPartitioner},
    {"mapreduce.job.output.key.comparator.class", "SortBy"},
    {"mapreduce.partition.keycomparator.options", "SortBy"},
    {"mapreduce.job.output.group.comparator.class", "GroupBy"},
    {"mapreduce.job.combine.class", "Combine"},
});

}  // namespace

Result<int64_t> ReducersIn(const Configuration& configuration) {
  BASALT_ASSIGN(const int64_t by_old_name, configuration.GetInteger("mapred.reduce.tasks", 0, 1, INT32_MAX));
  return configuration.GetInteger("mapreduce.job.reduces", by_old_name, 1, INT32_MAX);
}

Status RefuseWhatShapesJavaJobs(const Configuration& configuration) {
  for (const auto& [key, instead] : kJavaSettings) {
    if (absl::EqualsIgnoreCase(configuration.GetString(key, "false"), "false")) continue;
    return Error(ErrorCode::kUnsupported, "{} shapes only Java jobs; a C++ job chooses this with {}", key,
                 instead);
  }
  return {};
}

}  // namespace basalt::mapreduce
