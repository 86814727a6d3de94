#include "basalt/mapreduce/step.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "mapreduce/io/files.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

class SilentReporter final : public Reporter {
 public:
  void Note(std::string_view /*message*/) override {}
  void Progress(const Step& /*step*/) override {}
};

}  // namespace

struct Environment::Shared {
  explicit Shared(const RunOptions& options) : files(options.configuration), client(options.client) {}

  Files files;
  SilentReporter silence;
  Mutex mutex;
  std::optional<Client> client ABSL_GUARDED_BY(mutex);
};

Environment::Environment(RunOptions options)
    : options_(std::move(options)), shared_(std::make_unique<Shared>(options_)) {}

Environment::~Environment() = default;

Result<Client> Environment::client() const {
  Shared& shared = *shared_;
  const MutexLock lock(shared.mutex);
  if (!shared.client) {
    BASALT_ASSIGN(ClientOptions options, ClientOptions::From(configuration()));
    shared.client.emplace(std::move(options));
  }
  return *shared.client;
}

Files& Environment::files() const { return shared_->files; }

Reporter& Environment::reporter() const {
  return options_.reporter != nullptr ? *options_.reporter : shared_->silence;
}

std::string Task::name() const { return fmt::format("{}-{:05}", kind_ == Kind::kMap ? 'm' : 'r', index_); }

Result<std::unique_ptr<ByteWriter>> Task::CreatePart(std::string_view extension) const {
  if (destination_ == nullptr)
    return Status(ErrorCode::kInvalidArgument, "the job's output format has no part files");
  return destination_->Create(index_, fmt::format("part-{}{}", name(), extension));
}

int64_t& Task::counter(std::string_view name) {
  const auto known = counters_.find(name);
  return known != counters_.end() ? known->second : counters_[std::string(name)];
}

void Task::Report() {
  if (on_progress_) on_progress_(ticks_ == 1 ? 1 : kRecordsPerReport);
  if (environment_.cancelled()) Check({ErrorCode::kCancelled, "the job was interrupted"});
}

Status internal::StatusOfException() {
  try {
    throw;
  } catch (const std::exception& error) {
    return {ErrorCode::kInvalidArgument, error.what()};
  } catch (...) {
    return {ErrorCode::kInvalidArgument, "the job's code threw something that is no std::exception"};
  }
}

Status internal::PartitionOutOfRange(std::string_view key_text, int64_t partition, uint32_t partitions) {
  return Error(ErrorCode::kInvalidArgument,
               "illegal partition {} for the key {}: with {} it must be from 0 to {}", partition,
               Shown(key_text), Counted(partitions, "reducer"), partitions - 1);
}

}  // namespace basalt::mapreduce
