// This program as a mapper or a reducer of Hadoop Streaming.

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "basalt/mapreduce/run.h"
#include "common/errors.h"
#include "filesystem/file_errors.h"
#include "filesystem/posix_file_system.h"
#include "mapreduce/io/attempt.h"
#include "mapreduce/io/destinations.h"
#include "mapreduce/runner/hadoop_protocol.h"
#include "mapreduce/runner/hadoop_shuffle.h"

namespace basalt::mapreduce {
namespace {

constexpr std::chrono::seconds kHeartbeatInterval(5);

// Streaming puts the job's settings into the environment, with '_' for '.'.
Result<std::string> HadoopSetting(const char* name) {
  if (const char* const value = std::getenv(name)) return value;
  return Error(ErrorCode::kInvalidArgument, "this is for Hadoop Streaming to run, which sets {}", name);
}

Result<size_t> NumberIn(const std::string& text, size_t limit) {
  if (size_t number = 0; absl::SimpleAtoi(text, &number) && number < limit) return number;
  return Error(ErrorCode::kInvalidArgument, "the job has no task '{}'", ToPrintable(text));
}

void TellHadoop(std::string_view message) { std::cerr << fmt::format("reporter:{}\n", message); }

class HadoopTask {
 public:
  HadoopTask(Task::Kind kind, Order order, Configuration configuration, Descriptor shuffle)
      : kind_(kind),
        order_(std::move(order)),
        shuffle_(std::move(shuffle)),
        environment_({.configuration = std::move(configuration),
                      .memory_bytes = order_.memory_bytes,
                      .hadoop = true}) {}

  Status Run(const JobFactory& factory) {
    BASALT_ASSIGN(const Location staging, environment_.files().Locate(order_.staging_folder));
    const std::string attempt = environment_.configuration().GetString(kAttemptKey);
    const std::jthread heart([&](const std::stop_token& stop) { Beat(staging, stop); });
    Status status = Work(factory);
    if (status.ok()) return {};
    const Status told = staging.Child(kErrorsFolder)
                            .Child(attempt)
                            .WriteFile(Serialize(TaskError(status.code(), status.message())));
    return told.ok() ? status : status.While(told.message());
  }

 private:
  // Also ends a task whose launcher has given up, and has taken the staging folder with it.
  void Beat(const Location& staging, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!stop.stop_requested()) {
      TellHadoop(fmt::format("status:{} records read", records_.load()));
      const Result<bool> is_wanted = staging.file_system->Exists(staging.Child(kSplitsFile).path);
      if (is_wanted.ok() && !*is_wanted) environment_.Cancel();
      never.wait_for(lock, stop, kHeartbeatInterval, [] { return false; });
    }
  }

  Result<size_t> Index() const {
    if (kind_ == Task::Kind::kReduce) {
      BASALT_ASSIGN(const std::string partition, HadoopSetting("mapreduce_task_partition"));
      return NumberIn(partition, order_.plan.reducers);
    }
    std::string line;
    std::getline(std::cin, line);
    return NumberIn(line, order_.plan.splits.size());
  }

  Status Work(const JobFactory& factory) {
    BASALT_ASSIGN(const Job job, factory(order_.recipe, environment_.configuration()));
    if (order_.step >= job.steps().size() ||
        (job.steps()[order_.step].reducers > 0) != (order_.plan.reducers > 0))
      return {ErrorCode::kInvalidArgument,
              "the program describes another job in a task than where it was started"};
    const internal::Step& step = job.steps()[order_.step];
    BASALT_ASSIGN(const size_t index, Index());
    BASALT_ASSIGN(const std::string work_uri, HadoopSetting("mapreduce_task_output_dir"));
    BASALT_ASSIGN(const Location work, environment_.files().Locate(work_uri));

    std::unique_ptr<Destination> parts;
    if (order_.has_parts && (kind_ == Task::Kind::kReduce || order_.plan.reducers == 0)) {
      BASALT_TRY(work.Child(kPartsFolder).CreateFolder());
      parts = PartsIn(work.Child(kPartsFolder));
    }
    Task task(environment_, kind_, index, parts.get(), [this](uint64_t more) { records_ += more; });
    BASALT_TRY(kind_ == Task::Kind::kMap ? MapAndSend(task, step) : ReceiveAndReduce(task, step));
    return HandInCounters(task, work.Child(kCountersFolder));
  }

  Status MapAndSend(Task& task, const internal::Step& step) const {
    MapWorker worker(step, order_.plan, order_.memory_bytes);
    const std::vector<SortedRun> runs = worker.Map(task);
    BASALT_TRY(task.status());
    worker.ReleaseMemory();
    return SendRuns(
        runs, static_cast<uint32_t>(task.index()), order_.plan.reducers,
        [this](std::string_view bytes) { return WriteAll(shuffle_.number(), bytes, "to Hadoop"); });
  }

  Status ReceiveAndReduce(Task& task, const internal::Step& step) const {
    ScratchFile spool;
    BASALT_ASSIGN(const std::vector<Segment> segments,
                  ReceiveSegments(SourceOf(STDIN_FILENO), order_.plan.splits.size(), spool));
    Reduce(task, step, segments, order_.memory_bytes);
    return task.status();
  }

  static Status HandInCounters(const Task& task, const Location& folder) {
    const CounterList counters(task.counters().begin(), task.counters().end());
    BASALT_TRY(folder.CreateFolder());
    BASALT_TRY(folder.Child(task.name()).WriteFile(Serialize(counters)));
    // More than 120 names fail a job, and a job's own may come from its data. The launcher gets those.
    for (const std::string_view name :
         {kMapInputRecords, kMapOutputRecords, kCombineInputRecords, kCombineOutputRecords,
          kReduceInputGroups, kReduceInputRecords, kReduceOutputRecords}) {
      if (const auto found = task.counters().find(name); found != task.counters().end())
        TellHadoop(fmt::format("counter:Basalt,{},{}", name, found->second));
    }
    return {};
  }

  const Task::Kind kind_;
  const Order order_;
  const Descriptor shuffle_;
  Environment environment_;
  std::atomic<uint64_t> records_ = 0;
};

Status ServeTask(Task::Kind kind, const JobFactory& factory) {
  // What the job's own code prints must not get into the shuffle.
  Descriptor shuffle(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (shuffle.number() < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    return FileError(errno, "move", "standard output");
  // A container may run as YARN's own user.
  BASALT_ASSIGN(const std::string user, HadoopSetting("mapreduce_job_user_name"));
  setenv("HADOOP_USER_NAME", user.c_str(), 1);

  BASALT_ASSIGN(const std::string bytes, ReadWholeFile(PosixFileSystem(), std::string(kOrderFile)));
  BASALT_ASSIGN(Order order, Deserialize<Order>(bytes));
  Configuration configuration;
  for (const auto& [key, value] : order.settings) configuration.Set(key, value);
  BASALT_ASSIGN(std::string attempt, HadoopSetting("mapreduce_task_attempt_id"));
  configuration.Set(std::string(kAttemptKey), std::move(attempt));
  return HadoopTask(kind, std::move(order), std::move(configuration), std::move(shuffle)).Run(factory);
}

}  // namespace

bool IsHadoopTask(int argc, char** argv) {
  return argc == 2 && (argv[1] == kMapFlag || argv[1] == kReduceFlag);
}

int RunHadoopTask(char** argv, const JobFactory& factory) {
  const Status status = ServeTask(argv[1] == kMapFlag ? Task::Kind::kMap : Task::Kind::kReduce, factory);
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "basalt: " << status.message() << '\n';
  return EXIT_FAILURE;
}

}  // namespace basalt::mapreduce
