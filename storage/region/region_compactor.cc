#include "storage/region/region_compactor.h"

#include <algorithm>

#include "common/errors.h"
#include "storage/compaction/run_writer.h"

namespace basalt::storage {
namespace {

// HBase leaves fewer files than this alone when asked for a minor compaction.
constexpr uint32_t kRunsForRequestedMinor = 3;

Surroundings SurroundingsOf(const Store& store, const CompactionPlan& plan) {
  Surroundings surroundings{.has_all_files = plan.run_count == store.runs.size(),
                            .oldest_put_inside = kLatestTimestamp};
  for (size_t index = 0; index < store.runs.size(); ++index) {
    const bool is_inside = index >= plan.first_run && index < plan.first_run + plan.run_count;
    Timestamp& oldest = is_inside ? surroundings.oldest_put_inside : surroundings.oldest_put_outside;
    oldest = std::min(oldest, store.runs[index]->summary().min_put_timestamp);
  }
  return surroundings;
}

// Puts `merged`, unless it is null, in the place of `count` runs from `first` on.
void ReplaceRuns(Runs& runs, const std::shared_ptr<const Run>& first, size_t count,
                 const std::shared_ptr<const Run>& merged) {
  auto place = std::ranges::find(runs, first);
  BASALT_CHECK(static_cast<size_t>(runs.end() - place) >= count);
  place = runs.erase(place, place + static_cast<ptrdiff_t>(count));
  if (merged != nullptr) runs.insert(place, merged);
}

}  // namespace

Status RegionCompactor::Request(CompactionKind kind, std::string_view family) {
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.Get();
  if (!family.empty()) BASALT_TRY(snapshot->Find(family).status());
  const MutexLock lock(mutex_);
  for (const Store& store : snapshot->stores) {
    if ((family.empty() || store.family == family) && Plan(*snapshot, store, kind))
      requested_[store.id] = std::max(requested_[store.id], kind);
  }
  return {};
}

std::optional<CompactionKind> RegionCompactor::state() const {
  const MutexLock lock(mutex_);
  std::optional<CompactionKind> strongest = running_;
  for (const auto& [family, kind] : requested_) strongest = std::max(strongest.value_or(kind), kind);
  return strongest;
}

std::optional<CompactionPlan> RegionCompactor::Plan(const Snapshot& snapshot, const Store& store,
                                                    std::optional<CompactionKind> requested) const {
  if (store.runs.empty() || !snapshot.settings.compaction_enabled || !engine_.compactions_on)
    return std::nullopt;
  if (requested == CompactionKind::kMajor) return CompactionPlan{0, store.runs.size(), false};
  if (const auto plan = PlanForSpace(store, engine_.clock.NowMillis())) return plan;
  const uint32_t trigger_runs = std::max(engine_.options.compaction_trigger_runs, 2U);
  const auto by_size =
      PlanBySize(store, requested ? std::min(kRunsForRequestedMinor, trigger_runs) : trigger_runs);
  // A site that asks for many runs wants few compactions.
  return by_size || trigger_runs > kMaxRuns ? by_size : PlanForReads(store);
}

bool RegionCompactor::HasExpiredFiles(const Store& store) const {
  const Timestamp now = engine_.clock.NowMillis();
  return std::ranges::any_of(store.runs, [&](const auto& run) {
    return std::ranges::any_of(run->slices(),
                               [&](const Slice& slice) { return HasExpired(slice, store, now); });
  });
}

bool RegionCompactor::HasWork() const {
  if (paused_) return false;
  if (state() || files_.CanUnpin()) return true;
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.Get();
  return std::ranges::any_of(snapshot->stores, [&](const Store& store) {
    return HasExpiredFiles(store) || Plan(*snapshot, store, std::nullopt);
  });
}

Status RegionCompactor::Work() {
  const MutexLock lock(work_mutex_);
  for (bool changed = true; changed && !paused_;) {
    changed = false;
    std::vector<FamilyId> families;
    for (const auto snapshot = snapshots_.Get(); const Store& store : snapshot->stores)
      families.push_back(store.id);
    {
      const MutexLock requests_lock(mutex_);
      std::erase_if(requested_, [&](const auto& request) {
        return std::ranges::find(families, request.first) == families.end();
      });
    }
    for (const FamilyId family : families) {
      const Result<bool> worked = WorkOnce(family);
      {
        const MutexLock requests_lock(mutex_);
        // A major compaction that a schema change has cut short is still owed.
        if (std::exchange(running_, std::nullopt) == CompactionKind::kMajor && paused_ && !worked.ok())
          requested_[family] = CompactionKind::kMajor;
      }
      if (paused_) return {};
      BASALT_TRY(worked.status());
      changed |= *worked;
    }
    if (files_.CanUnpin()) BASALT_TRY(files_.Commit(nullptr, [](Snapshot&) {}, [](Manifest&) {}));
  }
  return {};
}

Result<bool> RegionCompactor::WorkOnce(FamilyId family) {
  std::optional<Store> store;
  std::optional<CompactionPlan> plan;
  CompactionKind kind = CompactionKind::kMinor;
  {
    // The snapshot is taken after the request is, so that it has what was flushed before the request.
    const MutexLock lock(mutex_);
    const std::shared_ptr<const Snapshot> snapshot = snapshots_.Get();
    const Store* present = snapshot->Find(family);
    if (present == nullptr) return false;
    // Holding the memstores for the length of a compaction would keep them in memory after their flush.
    store = Store{
        .id = present->id, .family = present->family, .settings = present->settings, .runs = present->runs};
    if (!HasExpiredFiles(*store)) {
      const auto request = requested_.extract(family);
      if (request) kind = request.mapped();
      plan = Plan(*snapshot, *store, request ? std::optional(kind) : std::nullopt);
      if (!plan) return false;
    }
    running_ = kind;
  }
  BASALT_TRY(plan ? Merge(*store, *plan, kind) : DropExpiredFiles(*store));
  ++engine_.compactions.count;
  return true;
}

Status RegionCompactor::DropExpiredFiles(const Store& store) {
  const Timestamp now = engine_.clock.NowMillis();
  const auto drop = [&](Snapshot& snapshot) {
    Store* changed = snapshot.Find(store.id);
    if (changed == nullptr) return;
    for (const auto& run : store.runs) {
      std::vector<Slice> left = run->slices();
      if (std::erase_if(left, [&](const Slice& slice) { return HasExpired(slice, store, now); }) == 0)
        continue;
      std::shared_ptr<const Run> rest;
      if (!left.empty()) rest = std::make_shared<const Run>(std::move(left));
      ReplaceRuns(changed->runs, run, 1, rest);
    }
  };
  return files_.Commit(nullptr, drop, [](Manifest&) {});
}

Status RegionCompactor::Merge(const Store& store, const CompactionPlan& plan, CompactionKind kind) {
  const std::span inputs = std::span(store.runs).subspan(plan.first_run, plan.run_count);
  RegionFiles::Job job(files_);
  RunWriter writer(engine_, store, SurroundingsOf(store, plan), [&] { return job.NextFile(); }, paused_);
  const Status written = writer.WriteRuns(inputs, plan.may_move_files);
  // If it has failed, as for lack of space, reads must pay for the next try anew.
  for (const auto& run : inputs) run->read_cost().Reset();
  BASALT_TRY(written);
  const auto replace = [&](Snapshot& snapshot) {
    snapshot.intact_sequence = std::max(snapshot.intact_sequence, writer.intact_sequence());
    if (Store* changed = snapshot.Find(store.id))
      ReplaceRuns(changed->runs, inputs.front(), inputs.size(), writer.run());
  };
  Status committed = files_.Commit(&job, replace, [&](Manifest& manifest) {
    if (kind == CompactionKind::kMajor) manifest.last_major_compaction = engine_.clock.NowMillis();
  });
  writer.KeepIfNamed(committed);
  return committed;
}

void RegionCompactor::Pause() {
  paused_ = true;
  const MutexLock wait_for_work(work_mutex_);
}

}  // namespace basalt::storage
