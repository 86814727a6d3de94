#include "storage/engine_context.h"

#include "common/errors.h"

namespace basalt::storage {

EngineContext::EngineContext(FileSystem& file_system, Clock& clock, EngineOptions options)
    : file_system(file_system),
      clock(clock),
      options(std::move(options)),
      layout(this->options.root),
      budget(this->options.memory_budget_bytes),
      disk(file_system, this->options, budget),
      cache(std::make_shared<BlockCache>(budget.cache_capacity())) {}

Status EngineContext::StartLog() {
  const std::string folder = layout.LogFolder(options.server);
  BASALT_ASSIGN(const bool was_fenced, file_system.Exists(layout.FencedLogFolder(options.server)));
  if (was_fenced) return Error(ErrorCode::kFenced, "server {} has been fenced", options.server);
  BASALT_TRY(disk.WithReserve(0, [&] { return file_system.CreateFolder(folder); }));
  BASALT_ASSIGN(log_, Log::Create(file_system, folder,
                                  {.segment_bytes = options.log_segment_bytes,
                                   .on_progress = options.on_log_progress,
                                   .on_failure = [this](const Status& error) { Fail(error); },
                                   .on_no_space = std::bind_front(&DiskSpace::WithReserveOrWait, &disk)}));
  disk.NoteStarted();
  return {};
}

Result<std::shared_ptr<const StoreFile>> EngineContext::OpenStoreFile(
    const FileId& id, std::optional<uint64_t> cache_key) const {
  return StoreFile::Open(file_system, layout.StoreFilePath(id), cache, cache_key);
}

void EngineContext::Fail(const Status& error) {
  {
    const MutexLock lock(mutex_);
    if (failure_.ok()) failure_ = error;
    has_failed_ = true;
  }
  if (options.on_fatal_error) options.on_fatal_error(error);
}

Status EngineContext::failure() const {
  if (!has_failed_) return {};
  const MutexLock lock(mutex_);
  return failure_;
}

Status EngineContext::CheckWritable() const {
  BASALT_TRY(failure());
  BASALT_TRY(disk.CheckNotFull());
  if (budget.memstore_bytes() >= budget.memstore_limit()) {
    return {ErrorCode::kRegionTooBusy,
            "memstores have used their share of the memory budget and are being flushed"};
  }
  return {};
}

}  // namespace basalt::storage
