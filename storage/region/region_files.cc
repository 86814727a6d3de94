#include "storage/region/region_files.h"

#include <algorithm>

#include "common/crash_point.h"
#include "common/errors.h"

namespace basalt::storage {
namespace {

void ForEachSlice(const Snapshot& snapshot, absl::FunctionRef<void(const Slice&)> visit) {
  for (const Store& store : snapshot.stores) {
    for (const auto& run : store.runs) std::ranges::for_each(run->slices(), visit);
  }
}

std::map<FamilyId, std::vector<RunRecord>> RecordsOf(const Snapshot& snapshot) {
  std::map<FamilyId, std::vector<RunRecord>> stores;
  for (const Store& store : snapshot.stores) {
    for (const auto& run : store.runs) {
      RunRecord& record = stores[store.id].emplace_back();
      for (const Slice& slice : run->slices()) record.push_back({slice.id, slice.rows});
    }
  }
  return stores;
}

}  // namespace

RegionFiles::Job::Job(RegionFiles& files) : files_(files) {
  const MutexLock lock(files_.mutex_);
  first_number_ = files_.next_file_number_;
  files_.jobs_.insert(this);
}

RegionFiles::Job::~Job() {
  const MutexLock lock(files_.mutex_);
  files_.jobs_.erase(this);
}

FileId RegionFiles::Job::NextFile() {
  made_files_ = true;
  const MutexLock lock(files_.mutex_);
  return {files_.region_, files_.epoch_, files_.next_file_number_++};
}

RegionFiles::RegionFiles(EngineContext& engine, const std::string& region, SnapshotHolder& snapshots,
                         Manifest manifest)
    : engine_(engine),
      region_(region),
      epoch_(manifest.epoch),
      snapshots_(snapshots),
      manifest_(std::move(manifest)) {
  ShowNumbers();
}

void RegionFiles::ShowNumbers() {
  manifest_number_ = manifest_.number;
  flushed_sequence_ = manifest_.flushed_sequence;
  last_major_compaction_ = manifest_.last_major_compaction;
}

Status RegionFiles::Commit(const Job* job, absl::FunctionRef<void(Snapshot&)> change_snapshot,
                           absl::FunctionRef<void(Manifest&)> change_manifest) {
  if (job != nullptr && job->made_files_) {
    CrashPoint("store_files.written");
    BASALT_TRY(engine_.file_system.SyncFolder(engine_.layout.RegionFolder(region_)));
    CrashPoint("store_files.durable");
  }
  const MutexLock commit_lock(commit_mutex_);
  BASALT_TRY(engine_.failure());
  const std::shared_ptr<const Snapshot> before = snapshots_.Get();
  Snapshot after = *before;
  change_snapshot(after);
  std::vector<Pin> pins = PinsAfter(*before, after);

  Manifest next = manifest_;
  ++next.number;
  next.stores = RecordsOf(after);
  next.intact_sequence = after.intact_sequence;
  next.first_unfinished_file = FirstUnfinishedFile(job);
  next.pinned_files.clear();
  for (const Pin& pin : pins) next.pinned_files.push_back(pin.id);
  change_manifest(next);
  Status committed = engine_.disk.WithReserve(0, [&] {
    return CommitManifest(engine_.file_system, engine_.layout, engine_.options.server, region_, next);
  });
  if (committed.code() == ErrorCode::kFenced) engine_.Fail(committed);
  BASALT_TRY(committed);

  // Writers may have frozen memstores meanwhile, so the change is made again on the present snapshot.
  snapshots_.Update(change_snapshot);
  manifest_ = std::move(next);
  ShowNumbers();
  const MutexLock lock(mutex_);
  pins_ = std::move(pins);
  return {};
}

std::vector<RegionFiles::Pin> RegionFiles::PinsAfter(const Snapshot& before, const Snapshot& after) const {
  std::set<const StoreFile*> staying;
  ForEachSlice(after, [&](const Slice& slice) { staying.insert(slice.file.get()); });
  std::vector<Pin> pins;
  ForEachSlice(before, [&](const Slice& slice) {
    if (!staying.contains(slice.file.get())) pins.push_back({slice.id, slice.file});
  });
  const MutexLock lock(mutex_);
  std::ranges::copy_if(pins_, std::back_inserter(pins), [](const Pin& pin) { return !pin.file.expired(); });
  return pins;
}

uint64_t RegionFiles::FirstUnfinishedFile(const Job* finished) const {
  const MutexLock lock(mutex_);
  uint64_t first = next_file_number_;
  for (const Job* job : jobs_) {
    if (job != finished) first = std::min(first, job->first_number_);
  }
  return first;
}

bool RegionFiles::CanUnpin() const {
  const MutexLock lock(mutex_);
  return std::ranges::any_of(pins_, [](const Pin& pin) { return pin.file.expired(); });
}

}  // namespace basalt::storage
