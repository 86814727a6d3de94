#include "regionserver/online_regions.h"

#include <algorithm>
#include <tuple>

#include "basalt/bytes.h"
#include "common/errors.h"

namespace basalt::regionserver {
namespace {

// The id of a replica's region ends in "_" and the replica's number, as in
// "t,row,1700000000000_0001.encoded."
bool NamesReplica(std::string_view name) {
  const size_t last_comma = name.rfind(',');
  return last_comma != std::string_view::npos && name.find('_', last_comma) != std::string_view::npos;
}

}  // namespace

Result<RegionPtr> OnlineRegions::Find(std::string_view name, size_t loop) const {
  const std::string_view encoded = EncodedNameOf(name);
  {
    const ReaderLock lock(mutex_, loop);
    const auto found = by_encoded_name_.find(absl::string_view(encoded.data(), encoded.size()));
    if (found != by_encoded_name_.end()) return found->second;
    if (const auto fault = faults_.find(std::string(encoded)); fault != faults_.end()) return fault->second;
  }
  // Longer than the name of any region.
  constexpr size_t kShownBytes = 64 << 10;
  name = name.substr(0, kShownBytes);
  if (NamesReplica(name)) {
    return Error(ErrorCode::kUnsupported, "Basalt does not support region replicas, such as {}",
                 ToPrintable(name));
  }
  return Error(ErrorCode::kNotServingRegion, "{} is not online on this server", ToPrintable(name));
}

std::vector<RegionPtr> OnlineRegions::All() const {
  std::vector<RegionPtr> regions;
  {
    const ReaderLock lock(mutex_, 0);
    regions.reserve(by_encoded_name_.size());
    for (const auto& [name, region] : by_encoded_name_) regions.push_back(region);
  }
  std::ranges::sort(regions, {}, [](const RegionPtr& region) {
    const RegionInfo& info = region->info();
    return std::tie(info.table, info.rows.start, info.id);
  });
  return regions;
}

void OnlineRegions::Add(const RegionPtr& region) {
  const WriterLock lock(mutex_);
  by_encoded_name_[region->encoded_name()] = region;
}

void OnlineRegions::Remove(const storage::Region& region) {
  const WriterLock lock(mutex_);
  by_encoded_name_.erase(region.encoded_name());
}

void OnlineRegions::SetFault(const std::string& encoded_name, const Status& fault) {
  const WriterLock lock(mutex_);
  if (fault.ok()) {
    faults_.erase(encoded_name);
  } else {
    faults_[encoded_name] = fault;
  }
}

}  // namespace basalt::regionserver
