#pragma once

#include <cstdint>
#include <string>

#include "basalt/status.h"
#include "filesystem/file_system.h"

namespace basalt {

// A file system on which space can be set aside, so that other programs cannot take it.
class SpaceHoldingFileSystem : public FileSystem {
 public:
  // Makes or resizes a file that takes this much of the disk and holds nothing. After an error its size tells
  // how much it has taken.
  virtual Status HoldSpace(const std::string& path, uint64_t bytes) = 0;
};

}  // namespace basalt
