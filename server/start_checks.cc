#include "server/start_checks.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <cerrno>

#include "common/errors.h"
#include "filesystem/file_errors.h"
#include "master/root.h"
#include "server/machine.h"

namespace basalt::server {
namespace {

// The folders on the way are anyone's, and need not be readable.
bool IsRoot(FileSystem& file_system, const std::string& folder) {
  const storage::Layout layout(folder);
  // This look-up spares all the others a listing.
  const Result<bool> has_regions = file_system.Exists(layout.RegionsFolder());
  if (!has_regions.ok() || !*has_regions) return false;
  const Result<bool> holds_cluster = master::HoldsCluster(file_system, layout);
  return holds_cluster.ok() && *holds_cluster;
}

}  // namespace

Status CheckBudgetFits(uint64_t budget_bytes) {
  const uint64_t usable_bytes = UsableMemoryBytes();
  if (budget_bytes <= usable_bytes) return {};
  return Error(
      ErrorCode::kInvalidArgument,
      "basalt.memory.budget is {} MiB, but this process may use only {} MiB and would be killed once its "
      "cache fills. Lower it, or leave it unset for a quarter of that",
      budget_bytes >> 20, usable_bytes >> 20);
}

Status CheckIsOutsideOtherRoots(FileSystem& file_system, const std::string& root) {
  // It ends at "", or at the "hdfs:/" of a URI.
  for (std::string folder = root; !folder.empty() && !folder.ends_with('/');) {
    if (folder != root && IsRoot(file_system, folder)) {
      return Error(
          ErrorCode::kInvalidArgument,
          "{} is inside the data folder {}, and could be deleted with that one's garbage; choose a folder "
          "outside it",
          root, folder);
    }
    folder.resize(folder.rfind('/'));
  }
  return {};
}

Status CheckFencingWorksIn(const std::string& folder) {
  struct statfs mount{};
  if (statfs(folder.c_str(), &mount) != 0) return FileError(errno, "look at", folder);
  return CheckFencingWorksIn(folder, mount.f_type);
}

Status CheckFencingWorksIn(const std::string& folder, uint32_t file_system_type) {
  const bool is_smb = file_system_type == CIFS_SUPER_MAGIC || file_system_type == SMB2_SUPER_MAGIC;
  if (file_system_type != NFS_SUPER_MAGIC && !is_smb) return {};
  return Error(
      ErrorCode::kUnsupported,
      "{} is on {}, whose clients cache look-ups, so a server that was fenced could go on acknowledging "
      "writes that are lost. A cluster needs a local disk or HDFS",
      folder, is_smb ? "SMB" : "NFS");
}

}  // namespace basalt::server
