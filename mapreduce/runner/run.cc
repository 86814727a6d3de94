#include "basalt/mapreduce/run.h"

#include "common/errors.h"
#include "mapreduce/runner/hadoop_launcher.h"
#include "mapreduce/runner/job_settings.h"
#include "mapreduce/runner/local_runner.h"

namespace basalt::mapreduce {
namespace {

Result<Plan> MakePlan(Environment& environment, const internal::Step& step) {
  Plan plan{.reducers = step.reducers};
  BASALT_ASSIGN(plan.splits, step.split(environment));
  if (step.plan_partitions) {
    BASALT_ASSIGN(plan.partitions, step.plan_partitions({environment, step, plan.splits}));
  }
  return plan;
}

Result<Counters> RunStep(internal::Step step, size_t index, const RunOptions& options) {
  if (step.reducers > 0 && options.reducers > 0) step.reducers = options.reducers;
  BASALT_TRY(CheckReducers(step.reducers));
  Environment environment(options);
  std::unique_ptr<HadoopLauncher> hadoop;
  if (options.hadoop) {
    BASALT_ASSIGN(hadoop, HadoopLauncher::Create(environment));
  }
  if (step.prepare) BASALT_TRY(step.prepare(environment));
  BASALT_ASSIGN(const std::unique_ptr<Destination> destination, step.begin_output(environment));
  BASALT_ASSIGN(const Plan plan, MakePlan(environment, step));
  BASALT_ASSIGN(Counters counters, hadoop ? hadoop->Run(step, index, plan, destination.get())
                                          : RunOnThreads(environment, step, plan, destination.get()));
  if (destination) BASALT_TRY(destination->Commit());
  return counters;
}

}  // namespace

Result<Counters> Run(const Job& job, const RunOptions& options) {
  for (const internal::Step& step : job.steps()) BASALT_TRY(step.mistake);
  Counters totals;
  try {
    for (size_t index = 0; index < job.steps().size(); ++index) {
      BASALT_ASSIGN(const Counters counters, RunStep(job.steps()[index], index, options));
      AddCounters(counters, totals);
    }
  } catch (...) {
    return internal::StatusOfException();
  }
  return totals;
}

}  // namespace basalt::mapreduce
