#include "storage/maintenance.h"

#include <algorithm>

#include "common/errors.h"
#include "common/log.h"
#include "storage/compaction/policy.h"

namespace basalt::storage {
namespace {

using std::chrono::milliseconds;

constexpr std::chrono::seconds kSurveyInterval{1};
// Lets many wake-ups share one survey, which looks at every region.
constexpr milliseconds kPauseBetweenSurveys{2};
constexpr std::chrono::microseconds kPauseForEachRegion{10};
constexpr std::chrono::seconds kPauseAfterFailure{5};
// A compaction may rewrite gigabytes before it meets the same damage again.
constexpr std::chrono::seconds kPauseAfterDamage{600};
constexpr size_t kThreadsPerDuty = 2;
// Writes start to slow down at the first number of runs in a store, and are slowest at the second.
constexpr double kLaggingRuns = 2 * kMaxRuns;
constexpr double kHopelessRuns = 6 * kMaxRuns;

// An hour, as in HBase, which bounds what SKIP_WAL can lose; less with a TTL, so that the log lets go of
// what has expired.
milliseconds LongestInMemory(const Snapshot& snapshot) {
  milliseconds longest = std::chrono::hours(1);
  for (const Store& store : snapshot.stores) {
    if (store.settings.ttl_ms) longest = std::min(longest, milliseconds(*store.settings.ttl_ms));
  }
  return std::max<milliseconds>(longest, std::chrono::seconds(10));
}

// Scans that merge a memstore's scattered cells into the rows of files take twice as long. A flush is the
// first step to merging them for good, but a small one would only add a run.
bool CostsReadsMoreThanFlush(const Snapshot& snapshot, uint64_t active_bytes, uint64_t flush_bytes) {
  uint64_t cost = 0;
  for (const Store& store : snapshot.stores) cost += store.active->read_cost().bytes();
  return active_bytes >= flush_bytes / 8 && cost >= 2 * active_bytes;
}

bool IsDueForFlush(const Unflushed& unflushed, const Snapshot& snapshot, LogPosition log_end,
                   const EngineContext& engine) {
  if (!unflushed.since) return false;
  const bool last_flush_is_unfinished = unflushed.bytes > unflushed.active_bytes;
  const uint64_t flush_bytes = snapshot.settings.flush_bytes.value_or(engine.options.flush_bytes);
  return last_flush_is_unfinished || engine.disk.WantsFlush() || unflushed.active_bytes >= flush_bytes ||
         CostsReadsMoreThanFlush(snapshot, unflushed.active_bytes, flush_bytes) ||
         (unflushed.first_record && log_end > *unflushed.first_record + engine.options.max_log_bytes) ||
         engine.clock.Steady() - *unflushed.since >= LongestInMemory(snapshot);
}

// Holding writers back helps only where a compaction is due.
size_t MostRunsAwaitingCompaction(const Snapshot& snapshot, const EngineContext& engine) {
  if (!snapshot.settings.compaction_enabled || !engine.compactions_on) return 0;
  size_t most = 0;
  for (const Store& store : snapshot.stores) most = std::max(most, store.runs.size());
  // A site that wants more runs than usual lags only by those beyond that number.
  const size_t extra = std::max<size_t>(engine.options.compaction_trigger_runs, kMaxRuns) - kMaxRuns;
  return most - std::min(most, extra);
}

}  // namespace

Maintenance::Maintenance(EngineContext& engine)
    : engine_(engine),
      flush_timer_(engine.clock, engine.budget),
      flushers_("flush", kThreadsPerDuty),
      compactors_("compaction", kThreadsPerDuty) {
  if (engine.options.background_work) watcher_ = std::thread([this] { Watch(); });
}

Maintenance::~Maintenance() {
  std::map<std::string, std::shared_ptr<Tended>> regions;
  {
    const MutexLock lock(mutex_);
    regions = regions_;
  }
  stopping_ = true;
  woken_.NotifyAll();
  if (watcher_.joinable()) watcher_.join();
  for (const auto& [name, tended] : regions) tended->region->Abandon();
  flushers_.Stop();
  compactors_.Stop();
}

void Maintenance::Add(std::shared_ptr<LiveRegion> region) {
  const std::string name = region->encoded_name();
  const MutexLock lock(mutex_);
  regions_[name] = std::make_shared<Tended>(Tended{.region = std::move(region)});
}

std::shared_ptr<LiveRegion> Maintenance::Find(const std::string& encoded_name) {
  const MutexLock lock(mutex_);
  const auto found = regions_.find(encoded_name);
  return found == regions_.end() ? nullptr : found->second->region;
}

void Maintenance::Remove(const LiveRegion& region) {
  const MutexLock lock(mutex_);
  const auto found = regions_.find(region.encoded_name());
  if (found != regions_.end() && found->second->region.get() == &region) regions_.erase(found);
}

void Maintenance::Wake() {
  is_woken_ = true;
  woken_.NotifyAll();
}

void Maintenance::Watch() {
  NameThisThread("maintenance");
  while (true) {
    woken_.Await([this] { return is_woken_ || stopping_; }, kSurveyInterval);
    if (stopping_) return;
    is_woken_.exchange(false);
    std::chrono::microseconds pause = kPauseBetweenSurveys;
    {
      const MutexLock lock(mutex_);
      pause += kPauseForEachRegion * static_cast<int64_t>(regions_.size());
    }
    Due due = Survey();
    for (auto& tended : due.flushes)
      Queue(flushers_, std::move(tended), &Tended::flush, "flushing", &Maintenance::Flush);
    for (auto& tended : due.compactions)
      Queue(compactors_, std::move(tended), &Tended::compaction, "compacting", &Maintenance::Compact);
    std::this_thread::sleep_for(pause);
  }
}

Status Maintenance::Flush(LiveRegion& region) {
  return flush_timer_.Time(region.writer().unflushed().bytes, [&] { return region.Flush(); });
}

Status Maintenance::Compact(LiveRegion& region) { return region.compactor().Work(); }

void Maintenance::Queue(ThreadPool& pool, std::shared_ptr<Tended> tended, Duty Tended::* duty,
                        std::string_view activity, Status (Maintenance::*work)(LiveRegion&)) {
  {
    const MutexLock lock(mutex_);
    Duty& state = (*tended).*duty;
    if (state.is_queued || engine_.clock.Steady() < state.not_before) return;
    state.is_queued = true;
  }
  pool.Submit([this, tended = std::move(tended), duty, activity, work] {
    const Status status = (this->*work)(*tended->region);
    const bool has_failed = !status.ok() && status.code() != ErrorCode::kNotServingRegion;
    if (has_failed)
      LogError("{} region {} of table {}: {}; will try again", activity, tended->region->encoded_name(),
               tended->region->info().table.ToString(), status.message());
    {
      const MutexLock lock(mutex_);
      const bool met_damage = duty == &Tended::compaction && status.code() == ErrorCode::kCorruption;
      const Instant next_try = engine_.clock.Steady() + (met_damage ? kPauseAfterDamage : kPauseAfterFailure);
      (*tended).*duty = {.has_failed = has_failed, .not_before = has_failed ? next_try : Instant()};
    }
    if (status.ok() || has_failed) Wake();
  });
}

Status Maintenance::RunUntilIdle() {
  while (true) {
    const Due due = Survey();
    if (due.flushes.empty() && due.compactions.empty()) return engine_.failure();
    for (const auto& tended : due.flushes) BASALT_TRY(Flush(*tended->region));
    for (const auto& tended : due.compactions) BASALT_TRY(Compact(*tended->region));
  }
}

Maintenance::Due Maintenance::Survey() {
  // Read before the regions are, so that an edit that comes meanwhile lies beyond it.
  const LogPosition log_end = engine_.log().end();
  engine_.disk.Measure(log_end - std::min(log_end, engine_.log().queued_bytes()));
  std::vector<std::shared_ptr<Tended>> all;
  {
    const MutexLock lock(mutex_);
    for (const auto& [name, tended] : regions_) all.push_back(tended);
  }

  Due due;
  LogPosition unneeded = log_end;
  size_t most_runs = 0;
  uint64_t staying_bytes = 0;
  std::vector<std::pair<uint64_t, std::shared_ptr<Tended>>> staying;
  for (const std::shared_ptr<Tended>& tended : all) {
    LiveRegion& region = *tended->region;
    const Unflushed unflushed = region.writer().unflushed();
    const std::shared_ptr<const Snapshot> snapshot = region.snapshot();
    if (unflushed.first_record) unneeded = std::min(unneeded, *unflushed.first_record - 1);
    if (IsDueForFlush(unflushed, *snapshot, log_end, engine_)) {
      due.flushes.push_back(tended);
    } else if (unflushed.bytes > 0) {
      staying_bytes += unflushed.bytes;
      staying.emplace_back(unflushed.bytes, tended);
    }
    if (region.compactor().HasWork()) due.compactions.push_back(tended);
    if (const size_t runs = MostRunsAwaitingCompaction(*snapshot, engine_); runs > most_runs) {
      // One region that cannot be compacted must not slow the writers of all.
      const MutexLock lock(mutex_);
      if (!tended->compaction.has_failed) most_runs = runs;
    }
    region.writer().ExpireNonces();
  }
  // Flushing the largest memstores frees the most for each new file.
  std::ranges::sort(staying, {}, [](const auto& entry) { return entry.first; });
  for (; staying_bytes > engine_.budget.memstore_limit() / 2; staying.pop_back()) {
    staying_bytes -= staying.back().first;
    due.flushes.push_back(std::move(staying.back().second));
  }

  engine_.log().Release(unneeded);
  engine_.cache->Trim(engine_.budget.cache_capacity());
  engine_.throttle.SetCompactionLag(
      std::max(0.0, (static_cast<double>(most_runs) - kLaggingRuns) / (kHopelessRuns - kLaggingRuns)));
  engine_.throttle.SetFlushCost(flush_timer_.NanosecondsPerByte());
  if (!engine_.failure().ok()) return {};
  return due;
}

}  // namespace basalt::storage
