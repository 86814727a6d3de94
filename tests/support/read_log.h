#pragma once

#include "storage/wal/log_reader.h"

namespace basalt::storage {

// Stops at any damage.
inline Status ReadLog(FileSystem& file_system, const std::string& folder,
                      absl::FunctionRef<Status(std::string_view record)> visit) {
  return ReadDamagedLog(file_system, folder, visit, [](const LogDamage& damage) { return damage.error; });
}

}  // namespace basalt::storage
