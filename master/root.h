#pragma once

// The folder that holds all of a cluster's data.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "basalt/region_info.h"
#include "basalt/status.h"
#include "filesystem/file_system.h"
#include "storage/layout.h"

namespace basalt::master {

// The cluster's id, or nothing if the root is missing, empty or was never set up in full. Someone else's data
// is an error. Changes nothing.
Result<std::optional<std::string>> ReadClusterId(FileSystem& file_system, const storage::Layout& layout);
// Whether a master has set the root up. A folder that is only exported to has not been.
Result<bool> HoldsCluster(FileSystem& file_system, const storage::Layout& layout);
// Gives the root a new id, and so marks it as set up: from then on the system regions must exist.
Result<std::string> CreateClusterId(FileSystem& file_system, const storage::Layout& layout);

// Of the file that holds the id.
std::string IdentityPath(const storage::Layout& layout);
// Puts a single wrong byte in the text of that file right.
void MendIdentity(std::string& text);

// Checks that the root, which nobody serves, is Basalt's and has something to serve: damage is an error if it
// is in the system tables or spares no other region, and is otherwise logged. Changes nothing.
Status VerifyRoot(FileSystem& file_system, const storage::Layout& layout);

// `now`, or more if a server with a log there has that start code already, as after the clock was set back.
Result<uint64_t> FreshStartCode(FileSystem& file_system, const storage::Layout& layout, uint64_t now);

// The servers whose logs have not been fenced. A server announces itself before it makes its log, so one that
// is listed here and not found alive afterwards is dead.
Result<std::vector<ServerName>> ServersWithOpenLogs(FileSystem& file_system, const storage::Layout& layout);
// Fences those of `servers` that are not among the `living`.
Status FenceServers(FileSystem& file_system, const storage::Layout& layout,
                    const std::vector<ServerName>& servers, const std::set<ServerName>& living);

// Where snapshots that were exported to this root are.
std::string ExportsFolder(const storage::Layout& layout);
// Looks like a region's encoded name, and is never given twice, by any process.
std::string UniqueFolderName();
// Removes a file or a folder, if there is one.
Status RemoveIfPresent(FileSystem& file_system, const std::string& path);

// The names in a folder; none if there is no such folder.
Result<std::vector<std::string>> NamesIn(FileSystem& file_system, const std::string& folder);

}  // namespace basalt::master
