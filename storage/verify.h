#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "basalt/status.h"
#include "filesystem/file_system.h"
#include "storage/layout.h"
#include "storage/stored_cell.h"

namespace basalt::storage {

// Reads what opening every region under a root that nobody serves would read: each newest manifest, the
// summaries of the store files and the logs that they name; and every block of as many files as fit
// in 64 MiB. Changes nothing; an error names the file.
// `regions` are encoded names. Each that has a manifest gets a verdict.
std::map<std::string, Status> VerifyEachRegion(FileSystem& file_system, const Layout& layout,
                                               const std::vector<std::string>& regions);

// Whether or not the server has been fenced.
Result<std::string> FindLogFolder(FileSystem& file_system, const Layout& layout, const std::string& server);

// For each region that needs a log, the last edit that it has.
using LastEdits = std::map<std::string, SequenceId, std::less<>>;

// Reads the log of a server that no longer writes, and checks that no later edit of `regions` is missing.
Status VerifyLog(FileSystem& file_system, const Layout& layout, const std::string& server,
                 LastEdits& regions);
// Reads the whole file.
Status VerifyStoreFile(FileSystem& file_system, const Layout& layout, const FileId& id);

}  // namespace basalt::storage
