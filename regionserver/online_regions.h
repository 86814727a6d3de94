#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/status.h"
#include "common/striped.h"
#include "storage/region.h"

namespace basalt::regionserver {

using RegionPtr = std::shared_ptr<storage::Region>;

// The regions that a server has open. Thread-safe; reads and writes look them up under their event
// loop's lock, and the rest under the first loop's.
class OnlineRegions {
 public:
  explicit OnlineRegions(size_t loops) : mutex_(loops) {}

  // By its full or its encoded name. A region that is not here is kNotServingRegion, unless it has a fault.
  Result<RegionPtr> Find(std::string_view name, size_t loop = 0) const;
  // In order of table and start row.
  std::vector<RegionPtr> All() const;

  void Add(const RegionPtr& region);
  void Remove(const storage::Region& region);
  // Why a region cannot be opened, if clients should hear that and not wait for it. OK forgets the fault.
  void SetFault(const std::string& encoded_name, const Status& fault);

 private:
  mutable StripedMutex mutex_;
  absl::flat_hash_map<std::string, RegionPtr> by_encoded_name_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, Status> faults_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace basalt::regionserver
