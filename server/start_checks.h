#pragma once

// Set-ups that would work at first, and lose data or the process later.

#include <cstdint>
#include <string>

#include "basalt/status.h"
#include "filesystem/file_system.h"

namespace basalt::server {

// The block cache grows until it has filled the budget.
Status CheckBudgetFits(uint64_t budget_bytes);

// A master deletes what it does not know in its folders, and a root is deleted as a whole.
Status CheckIsOutsideOtherRoots(FileSystem& file_system, const std::string& root);

// For a cluster on a local folder. The second takes the folder's f_type of statfs(2).
Status CheckFencingWorksIn(const std::string& folder);
Status CheckFencingWorksIn(const std::string& folder, uint32_t file_system_type);

}  // namespace basalt::server
