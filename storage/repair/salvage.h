#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <vector>

#include "basalt/region_info.h"
#include "basalt/status.h"
#include "filesystem/file_system.h"
#include "storage/layout.h"

namespace basalt::storage {

// Gives each of these regions that is damaged a manifest which names only what can still be read, copied to
// new files where need be. Nobody may be serving the root. The regions must have been opened once. `server`
// is a new name, for the log that takes the edits which are saved. `on_loss` is told what each region gives
// up.
Status SalvageRegions(FileSystem& file_system, const Layout& layout, const std::string& server,
                      const std::vector<RegionInfo>& regions,
                      absl::FunctionRef<void(const RegionInfo&, const std::string& loss)> on_loss);

}  // namespace basalt::storage
