#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <memory>
#include <utility>

#include "common/striped.h"
#include "storage/store.h"

namespace basalt::storage {

// A region's present snapshot. Thread-safe; its lock is taken last and held only briefly.
class SnapshotHolder {
 public:
  SnapshotHolder() : handles_(HandlesOf(std::make_shared<const Snapshot>())) {}

  std::shared_ptr<const Snapshot> Get() const {
    return Get([] {});
  }

  // Runs `meanwhile`, which must be brief, while the result is still the present snapshot.
  template <typename Meanwhile>
  std::shared_ptr<const Snapshot> Get(Meanwhile meanwhile) const {
    const size_t stripe = StripeOfThisThread();
    const ReaderLock lock(mutex_, stripe);
    meanwhile();
    return handles_[stripe];
  }

  void Update(absl::FunctionRef<void(Snapshot&)> change) {
    // Declared before the lock, since letting go of it may free a whole memstore.
    Handles replaced;
    const WriterLock lock(mutex_);
    auto next = std::make_shared<Snapshot>(*handles_.front());
    change(*next);
    next->generation = handles_.front()->generation + 1;
    replaced = std::exchange(handles_, HandlesOf(std::move(next)));
  }

 private:
  using Handles = std::array<std::shared_ptr<const Snapshot>, kStripes>;

  // Each has a count of references of its own, in a cache line of its own.
  static Handles HandlesOf(const std::shared_ptr<const Snapshot>& snapshot) {
    struct alignas(kStripeBytes) Owner {
      std::shared_ptr<const Snapshot> snapshot;
    };
    Handles handles;
    for (auto& handle : handles) handle = {std::make_shared<Owner>(Owner{snapshot}), snapshot.get()};
    return handles;
  }

  mutable StripedMutex mutex_;
  Handles handles_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace basalt::storage
