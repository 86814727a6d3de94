#include "mapreduce/runner/hadoop_launcher.h"

#include <absl/strings/str_split.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "common/errors.h"
#include "common/setting.h"
#include "filesystem/hdfs/settings.h"
#include "mapreduce/runner/hadoop_protocol.h"
#include "mapreduce/runner/streaming_client.h"

namespace basalt::mapreduce {
namespace {

// A container has 1 GiB by default, most of which is promised to the task's JVM.
constexpr uint64_t kMaxTaskBytes = 256 << 20;

const Setting kStagingFolder("MapReduce", "basalt.mapreduce.staging.dir",
                             "`/user/NAME/.basalt-staging` on HDFS",
                             "Where a job on Hadoop keeps its files while it runs; every node must reach it");
const Setting kStreaming("MapReduce", "basalt.mapreduce.streaming",
                         "`$HADOOP_STREAMING`, or `mapred streaming`",
                         "The command that submits a job to Hadoop Streaming");

Result<std::string> StagingRoot(const Configuration& configuration) {
  if (std::optional<std::string> chosen = kStagingFolder.Find(configuration))
    return hdfs::IsHdfsUri(*chosen) ? *std::move(chosen) : std::filesystem::absolute(*chosen).string();
  const std::string home = hdfs::DefaultFileSystem(configuration);
  if (!hdfs::IsHdfsUri(home)) {
    return Status(
        ErrorCode::kInvalidArgument,
        "--hadoop needs the cluster's settings: set HADOOP_CONF_DIR to a folder whose core-site.xml "
        "names an HDFS as fs.defaultFS");
  }
  BASALT_ASSIGN(const hdfs::Settings settings, hdfs::Settings::From(configuration, home));
  return fmt::format("{}/user/{}/.basalt-staging", settings.name, settings.user);
}

std::vector<std::string> StreamingProgram(const Configuration& configuration) {
  const char* const chosen = std::getenv("HADOOP_STREAMING");
  const std::string command = kStreaming.Find(configuration).value_or(chosen != nullptr ? chosen : "");
  std::vector<std::string> words = absl::StrSplit(command, ' ', absl::SkipEmpty());
  if (!words.empty()) return words;
  const char* const home = std::getenv("HADOOP_HOME");
  return {home != nullptr && *home != '\0' ? fmt::format("{}/bin/mapred", home) : "mapred", "streaming"};
}

// Without a scheme, Hadoop would look on its default file system.
std::string UriOf(const Location& location) {
  return location.is_local ? "file://" + location.path : location.path;
}

template <typename T>
Result<T> ReadSerialized(const Location& file) {
  BASALT_ASSIGN(const std::string bytes, ReadWholeFile(*file.file_system, file.path));
  return Deserialize<T>(bytes);
}

// Every task leaves one file, so any other number means that Hadoop has lost or doubled some.
Result<std::vector<FolderEntry>> ListOneForEach(const Location& folder, size_t tasks) {
  if (tasks == 0) return std::vector<FolderEntry>();
  BASALT_ASSIGN(std::vector<FolderEntry> entries, folder.file_system->List(folder.path));
  if (entries.size() == tasks) return entries;
  return Error(ErrorCode::kIoError, "Hadoop has committed {} files to {}, not {}", entries.size(),
               folder.path, tasks);
}

}  // namespace

Result<std::unique_ptr<HadoopLauncher>> HadoopLauncher::Create(Environment& environment) {
  if (environment.options().recipe.empty())
    return Status(ErrorCode::kInvalidArgument,
                  "a job runs on Hadoop through Main, or with a recipe for RunHadoopTask");
  BASALT_ASSIGN(const std::string root, StagingRoot(environment.configuration()));
  std::random_device random;
  BASALT_ASSIGN(const Location parent, environment.files().Locate(root));
  BASALT_TRY(parent.CreateFolder(), "making room for the job, which basalt.mapreduce.staging.dir can move");
  const Location staging = parent.Child(fmt::format("{:08x}{:08x}", random(), random()));

  // The folder gets copies of the input and of the settings, so it is the user's alone.
  Configuration discreet = environment.configuration();
  discreet.Set("fs.permissions.umask-mode", "077");
  BASALT_ASSIGN(const Location as_private, Files(discreet).Locate(staging.path));
  BASALT_TRY(as_private.file_system->CreateFolder(staging.path));
  environment.files().ShareThrough(staging);
  return std::make_unique<HadoopLauncher>(environment, staging);
}

Result<Counters> HadoopLauncher::Run(const internal::Step& step, size_t step_index, const Plan& plan,
                                     Destination* destination) {
  BASALT_TRY(Stage(step_index, plan, destination != nullptr));
  const Status outcome =
      RunStreamingClient(CommandFor(step, plan, destination != nullptr), step, environment_);
  if (!outcome.ok()) return CauseOf(outcome);
  BASALT_ASSIGN(Counters counters, ReadCounters(plan.splits.size() + plan.reducers));
  if (destination != nullptr)
    BASALT_TRY(DeliverParts(*destination, plan.reducers > 0 ? plan.reducers : plan.splits.size()));
  return counters;
}

Status HadoopLauncher::Stage(size_t step_index, const Plan& plan, bool has_parts) const {
  const RunOptions& options = environment_.options();
  Order order{options.recipe, step_index, {},  std::min(options.memory_bytes, kMaxTaskBytes),
              staging_.path,  has_parts,  plan};
  for (const std::string& key : options.configuration.Keys())
    order.settings.emplace_back(key, options.configuration.GetString(key));
  BASALT_TRY(staging_.Child(kOrderFile).WriteFile(Serialize(order)));

  std::string lines;
  for (size_t split = 0; split < plan.splits.size(); ++split) lines += fmt::format("{}\n", split);
  BASALT_TRY(staging_.Child(kSplitsFile).WriteFile(lines));
  BASALT_TRY(staging_.Child(kErrorsFolder).CreateFolder());

  BASALT_ASSIGN(const SharedFile program, environment_.files().Open("/proc/self/exe"));
  BASALT_ASSIGN(const auto copy, staging_.Child(kProgramFile).CreateFile());
  return CopyAndClose(*program, *copy);
}

std::vector<std::string> HadoopLauncher::CommandFor(const internal::Step& step, const Plan& plan,
                                                    bool has_parts) const {
  const Configuration& configuration = environment_.configuration();
  std::vector<std::string> command = StreamingProgram(configuration);
  const auto add = [&command](std::string_view flag, std::string value) {
    command.emplace_back(flag);
    command.push_back(std::move(value));
  };
  add("-files", UriOf(staging_.Child(kProgramFile)) + "," + UriOf(staging_.Child(kOrderFile)));
  // Of two settings of one key the later wins: the user's over the name, and ours over the user's.
  add("-D", "mapreduce.job.name=" + step.name);
  for (const std::string& key : configuration.Keys()) {
    if (key.starts_with("mapreduce.") || key.starts_with("mapred.") || key.starts_with("yarn."))
      add("-D", key + "=" + configuration.GetString(key));
  }
  for (const char* const setting :
       {"mapreduce.input.lineinputformat.linespermap=1", "stream.map.input.ignoreKey=true",
        "stream.map.output=rawbytes", "stream.reduce.input=rawbytes", "stream.non.zero.exit.is.failure=true",
        "mapreduce.partition.binarypartitioner.left.offset=0",
        "mapreduce.partition.binarypartitioner.right.offset=3",
        // The other algorithm lets the files of a failed attempt through.
        "mapreduce.fileoutputcommitter.algorithm.version=1"}) {
    add("-D", setting);
  }
  // What a task writes elsewhere than into its part, a second attempt beside it would write too.
  if (!has_parts) {
    add("-D", "mapreduce.map.speculative=false");
    add("-D", "mapreduce.reduce.speculative=false");
    // Hadoop preempts reducers that start early, and their second attempts may not increment or append.
    add("-D", "mapreduce.job.reduce.slowstart.completedmaps=1");
  }
  add("-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat");
  add("-input", UriOf(staging_.Child(kSplitsFile)));
  add("-output", UriOf(output()));
  add("-mapper", fmt::format("{} {}", kProgramFile, kMapFlag));
  add("-numReduceTasks", std::to_string(plan.reducers));
  if (plan.reducers > 0) {
    add("-partitioner", "org.apache.hadoop.mapred.lib.BinaryPartitioner");
    add("-reducer", fmt::format("{} {}", kProgramFile, kReduceFlag));
  }
  command.emplace_back("-lazyOutput");
  return command;
}

// A task's own words say more than Hadoop's. Of several, the last attempt's is likeliest to have ended the
// job.
Status HadoopLauncher::CauseOf(const Status& failure) const {
  const Location folder = staging_.Child(kErrorsFolder);
  const Result<std::vector<FolderEntry>> errors = folder.file_system->List(folder.path);
  if (failure.code() == ErrorCode::kCancelled || !errors.ok() || errors->empty()) return failure;
  const auto last = std::ranges::max_element(
      *errors, {}, [](const FolderEntry& entry) { return entry.name.substr(entry.name.rfind('_') + 1); });
  const Result<TaskError> error = ReadSerialized<TaskError>(folder.Child(last->name));
  return error.ok() ? Status(error->first, error->second).While(last->name) : failure;
}

Result<Counters> HadoopLauncher::ReadCounters(size_t tasks) const {
  const Location folder = output().Child(kCountersFolder);
  BASALT_ASSIGN(const std::vector<FolderEntry> entries, ListOneForEach(folder, tasks));
  Counters totals;
  for (const FolderEntry& entry : entries) {
    BASALT_ASSIGN(const CounterList counters, ReadSerialized<CounterList>(folder.Child(entry.name)));
    AddCounters({counters.begin(), counters.end()}, totals);
  }
  return totals;
}

Status HadoopLauncher::DeliverParts(Destination& destination, size_t parts) const {
  const Location folder = output().Child(kPartsFolder);
  BASALT_ASSIGN(std::vector<FolderEntry> entries, ListOneForEach(folder, parts));
  if (entries.empty()) return {};
  BASALT_ASSIGN(const bool adopted, destination.Adopt(folder.path));
  if (adopted) return {};
  // A number may have outgrown its five digits.
  std::ranges::sort(entries, {}, [](const FolderEntry& entry) {
    return std::pair(entry.name.size(), std::string_view(entry.name));
  });
  for (size_t index = 0; index < entries.size(); ++index) {
    BASALT_ASSIGN(const auto from, folder.file_system->Open(folder.Child(entries[index].name).path));
    BASALT_ASSIGN(const auto to, destination.Create(index, entries[index].name));
    BASALT_TRY(CopyAndClose(*from, *to));
  }
  return {};
}

}  // namespace basalt::mapreduce
