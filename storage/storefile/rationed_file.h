#pragma once

#include <memory>
#include <string>

#include "filesystem/file_system.h"

namespace basalt::storage {

// Opens a file that is going to be read now and then for a long time. Such files hold at most half of the
// descriptors that the process may have. The others are opened for each read, and so must keep their paths.
Result<std::unique_ptr<ReadableFile>> OpenRationed(FileSystem& file_system, const std::string& path);

}  // namespace basalt::storage
