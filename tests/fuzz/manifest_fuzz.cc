// A region's manifest.

#include "common/errors.h"
#include "storage/manifest/manifest_format.h"
#include "tests/fuzz/target.h"

namespace basalt::fuzz {
namespace {

constexpr std::string_view kRegion = "region";

}  // namespace

std::vector<std::string> Seeds() {
  const storage::SliceRecord slice{{"parent", 1, 2}, {"a", "m"}};
  storage::Manifest manifest{.number = 3, .epoch = 2, .log = "host,1,2", .flushed_sequence = 9};
  manifest.stores[1] = {{slice, slice}, {slice}};
  manifest.pinned_files = {slice.file};
  manifest.nonces = {{{1, 2}, 3, 4, "result"}};
  manifest.spent_nonces = {{5, std::string(32, 'k')}};
  return {storage::EncodeManifest(kRegion, {}), storage::EncodeManifest(kRegion, manifest)};
}

Status Parse(std::string_view input) {
  BASALT_ASSIGN(const storage::Manifest manifest, storage::DecodeManifest(kRegion, input));
  const auto again = storage::DecodeManifest(kRegion, storage::EncodeManifest(kRegion, manifest));
  BASALT_CHECK(again.ok() && *again == manifest);
  return {};
}

}  // namespace basalt::fuzz
