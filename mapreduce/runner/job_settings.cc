#include "mapreduce/runner/job_settings.h"

#include <absl/strings/match.h>

#include <array>

#include "common/errors.h"
#include "common/setting.h"

namespace basalt::mapreduce {
namespace {

// Part files have five digits.
constexpr uint32_t kMaxReducers = 100'000;

const NumberSetting kReducers("MapReduce", "mapreduce.job.reduces", "The job's own", {1, INT32_MAX},
                              "The reducers of a job program, as with `--reducers`");
const NumberSetting kReducersByOldName("MapReduce", "mapred.reduce.tasks", "The job's own", {1, INT32_MAX},
                                       "Hadoop's older name for `mapreduce.job.reduces`");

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
  BASALT_ASSIGN(const int64_t by_old_name, kReducersByOldName.From(configuration, 0));
  return kReducers.From(configuration, by_old_name);
}

Status CheckReducers(uint32_t reducers) {
  if (reducers <= kMaxReducers) return {};
  return Error(ErrorCode::kInvalidArgument, "a job has at most {} reducers, not {}", kMaxReducers, reducers);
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
