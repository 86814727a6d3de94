#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <utility>

#include "common/mutex.h"
#include "storage/store.h"

namespace basalt::storage {

// A region's present snapshot. Thread-safe; its lock is taken last and held only briefly.
class SnapshotHolder {
 public:
  std::shared_ptr<const Snapshot> Get() const {
    const MutexLock lock(mutex_);
    return snapshot_;
  }

  // Runs `meanwhile`, which must be brief, while the result is still the present snapshot.
  std::shared_ptr<const Snapshot> Get(absl::FunctionRef<void()> meanwhile) const {
    const MutexLock lock(mutex_);
    meanwhile();
    return snapshot_;
  }

  void Update(absl::FunctionRef<void(Snapshot&)> change) {
    // Declared before the lock, since letting go of it may free a whole memstore.
    std::shared_ptr<const Snapshot> replaced;
    const MutexLock lock(mutex_);
    auto next = std::make_shared<Snapshot>(*snapshot_);
    change(*next);
    next->generation = snapshot_->generation + 1;
    replaced = std::exchange(snapshot_, std::move(next));
  }

 private:
  mutable Mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_ ABSL_GUARDED_BY(mutex_) = std::make_shared<const Snapshot>();
};

}  // namespace basalt::storage
