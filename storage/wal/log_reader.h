#pragma once

// Reads a log that nobody writes any more, and changes nothing.

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <string_view>

#include "basalt/status.h"
#include "filesystem/file_system.h"
#include "storage/wrong_byte.h"

namespace basalt::storage {

struct LogDamage {
  Status error;
  std::string segment_path;
  // If this is known, no record is lost or misread. Otherwise an unknown number of them is.
  std::optional<WrongByte> wrong_byte;
  // Whether that byte is part of the next record, and not of a header.
  bool is_in_next_record = false;
};

// Hands each record to `visit`, in order, and stops at its first error. A torn tail is normal. Damage to what
// had been synced is kCorruption, and names the file; if `on_damage` returns OK, reading goes on with
// whatever can be read. A missing segment is always an error.
Status ReadDamagedLog(FileSystem& file_system, const std::string& folder,
                      absl::FunctionRef<Status(std::string_view record)> visit,
                      absl::FunctionRef<Status(const LogDamage&)> on_damage);

// Stops at damage, but a single wrong byte spoils only the record that it is in, which comes with the error.
// For one that is in no record, the record is empty.
Status ReadLogPastWrongBytes(FileSystem& file_system, const std::string& folder,
                             absl::FunctionRef<Status(std::string_view record, const Status& damage)> visit);

}  // namespace basalt::storage
