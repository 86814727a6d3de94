#include "regionserver/call_subjects.h"

#include <fmt/core.h>

#include "basalt/bytes.h"
#include "common/spelling.h"
#include "rpc/proto/client.pb.h"

namespace basalt::regionserver {
namespace {

std::string Named(const pb::RegionSpecifier& name, const OnlineRegions& regions) {
  const Result<RegionPtr> region = regions.Find(name.value());
  return region.ok() ? SubjectOf(**region) : fmt::format("region '{}'", Excerpt(name.value()));
}

template <typename Read>
std::string FilterOf(const Read& read) {
  if (!read.has_filter()) return "";
  const std::string_view name = read.filter().name();
  return fmt::format(", filter '{}'", Excerpt(name.substr(name.rfind('.') + 1)));
}

}  // namespace

std::string SubjectOf(const storage::Region& region) {
  return fmt::format("table {}, region {}", region.info().table.ToString(), region.encoded_name());
}

std::string SubjectOf(const rpc::Message& request, const OnlineRegions& regions) {
  if (const auto* get = dynamic_cast<const pb::GetRequest*>(&request)) {
    return fmt::format("{}, row '{}'{}", Named(get->region(), regions), Excerpt(get->get().row()),
                       FilterOf(get->get()));
  }
  if (const auto* write = dynamic_cast<const pb::MutateRequest*>(&request))
    return fmt::format("{}, row '{}'", Named(write->region(), regions), Excerpt(write->mutation().row()));
  if (const auto* scan = dynamic_cast<const pb::ScanRequest*>(&request);
      scan != nullptr && scan->has_scan()) {
    return fmt::format("{}, from row '{}'{}", Named(scan->region(), regions),
                       Excerpt(scan->scan().start_row()), FilterOf(scan->scan()));
  }
  const auto* batch = dynamic_cast<const pb::MultiRequest*>(&request);
  if (batch == nullptr || batch->region_action().empty()) return "";
  int64_t actions = 0;
  for (const pb::RegionAction& group : batch->region_action()) actions += group.action_size();
  return fmt::format("{}{}, {} actions", Named(batch->region_action(0).region(), regions),
                     batch->region_action_size() > 1 ? " and others" : "", actions);
}

}  // namespace basalt::regionserver
