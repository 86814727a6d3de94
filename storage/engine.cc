#include "storage/engine.h"

#include "common/errors.h"
#include "storage/engine_context.h"
#include "storage/maintenance.h"
#include "storage/region/recovery.h"

namespace basalt::storage {
namespace {

// A working log writes every record within a second.
constexpr std::chrono::seconds kLongestLogStall{10};

class LogStructuredEngine final : public Engine {
 public:
  explicit LogStructuredEngine(std::unique_ptr<EngineContext> context)
      : context_(std::move(context)), maintenance_(*context_) {
    context_->wake_maintenance = [this] { maintenance_.Wake(); };
  }
  // A flush may be waiting for a log that waits for space.
  ~LogStructuredEngine() override { context_->disk.NoteStopping(); }

  std::vector<Result<std::shared_ptr<Region>>> OpenRegions(std::span<const RegionOpening> openings) override {
    std::vector<Result<std::shared_ptr<Region>>> results;
    for (Result<std::shared_ptr<LiveRegion>>& recovered : RecoverRegions(*context_, openings)) {
      if (recovered.ok()) {
        maintenance_.Add(*recovered);
        results.emplace_back(std::shared_ptr<Region>(*std::move(recovered)));
      } else {
        results.emplace_back(recovered.status());
      }
    }
    maintenance_.Wake();
    return results;
  }

  Status CloseRegion(Region& region) override {
    const std::shared_ptr<LiveRegion> open = maintenance_.Find(region.encoded_name());
    if (open.get() != &region) return {};
    BASALT_TRY(open->Close());
    maintenance_.Remove(*open);
    return {};
  }

  Log& log() override { return context_->log(); }
  std::optional<WriteTurn> BookWrite(uint64_t bytes) override {
    const std::optional<WriteTurn> turn = context_->throttle.Book(bytes);
    if (turn) ++delayed_writes_;
    return turn;
  }
  std::chrono::microseconds PauseBefore(const WriteTurn& turn) override {
    return context_->throttle.Pause(turn);
  }
  void ChargeCallMemory(int64_t bytes) override { context_->budget.ChargeCalls(bytes); }
  bool ScannersHoldTooMuch() const override { return context_->budget.flushed_is_over_limit(); }

  EngineStats Stats() const override {
    const BlockCache::Counts cache = context_->cache->counts();
    return {.memory_budget_bytes = context_->options.memory_budget_bytes,
            .memstore_bytes = context_->budget.memstore_bytes(),
            .cache_bytes = context_->cache->bytes(),
            .cache_hits = cache.hits,
            .cache_misses = cache.misses,
            .logged_bytes = context_->log().end(),
            .flushes = context_->flushes.count,
            .flushed_bytes = context_->flushes.bytes,
            .compactions = context_->compactions.count,
            .compacted_bytes = context_->compactions.bytes,
            .delayed_writes = delayed_writes_};
  }

  Status CheckHealth() override {
    if (Status writable = context_->CheckWritable();
        !writable.ok() && writable.code() != ErrorCode::kRegionTooBusy) {
      return writable;
    }
    const MutexLock lock(mutex_);
    const Instant now = context_->clock.Steady();
    if (log().Reached({.written = awaited_position_})) {
      awaited_position_ = log().end();
      awaited_since_ = now;
    }
    if (now - awaited_since_ < kLongestLogStall) return {};
    return Error(ErrorCode::kTimedOut,
                 "the log has stalled, and writes wait; check the storage that holds {}",
                 context_->options.root);
  }

  bool SwitchCompactions(bool on) override {
    const bool were_on = context_->compactions_on.exchange(on);
    maintenance_.Wake();
    return were_on;
  }
  Status Maintain() override { return maintenance_.RunUntilIdle(); }

 private:
  const std::unique_ptr<EngineContext> context_;
  Maintenance maintenance_;
  std::atomic<uint64_t> delayed_writes_ = 0;
  Mutex mutex_;
  LogPosition awaited_position_ ABSL_GUARDED_BY(mutex_) = 0;
  Instant awaited_since_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

Result<std::unique_ptr<Engine>> Engine::Start(FileSystem& file_system, Clock& clock, EngineOptions options) {
  auto context = std::make_unique<EngineContext>(file_system, clock, std::move(options));
  BASALT_TRY(context->StartLog());
  return std::make_unique<LogStructuredEngine>(std::move(context));
}

}  // namespace basalt::storage
