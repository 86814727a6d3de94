#pragma once

// Brings a damaged root, which nobody may be serving, back into a state in which it can be.

#include <absl/functional/function_ref.h>

#include <string>

#include "basalt/status.h"
#include "common/clock.h"
#include "filesystem/file_system.h"
#include "storage/layout.h"

namespace basalt::master {

// Gets a line for each change.
using RepairReport = absl::FunctionRef<void(const std::string&)>;

// Replaces each file whose wrong bytes its checksums can tell by what was written, and keeps the damaged one
// in the folder `damaged`. Loses nothing, and passes over all other damage.
Status MendRoot(FileSystem& file_system, const storage::Layout& layout, RepairReport report);

// Fails if MendRoot was cut short. A file may then be out of its place, and a log would pass for empty.
Status CheckRepairIsFinished(FileSystem& file_system, const storage::Layout& layout);

// Gives up whatever cannot be read of the users' tables. It leaves the system tables alone, since a hole in
// meta would cost whole tables their files; and snapshots, which must be whole or fail.
Status SalvageTables(FileSystem& file_system, const Clock& clock, const storage::Layout& layout,
                     RepairReport report);

}  // namespace basalt::master
