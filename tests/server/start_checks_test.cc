#include "server/start_checks.h"

#include <linux/magic.h>

#include "filesystem/memory_file_system.h"
#include "master/root.h"
#include "server/machine.h"
#include "tests/support/status_assertions.h"

namespace basalt::server {
namespace {

TEST(StartChecksTest, ABudgetMustFitTheMachine) {
  EXPECT_OK(CheckBudgetFits(UsableMemoryBytes()));
  EXPECT_TRUE(
      Fails(CheckBudgetFits(UsableMemoryBytes() + 1), ErrorCode::kInvalidArgument, "basalt.memory.budget"));
}

TEST(StartChecksTest, ARootMayNotLieInAnother) {
  MemoryFileSystem disk;
  const storage::Layout layout("/srv/data");
  ASSERT_OK(disk.CreateFolder(layout.RegionsFolder()));
  ASSERT_OK(disk.CreateFolder("/srv/regions"));
  ASSERT_OK(master::CreateClusterId(disk, layout));
  for (const char* outside : {"/", "/srv", "/srv/data", "/srv/data2/backup"})
    EXPECT_OK(CheckIsOutsideOtherRoots(disk, outside)) << outside;
  for (const char* inside : {"/srv/data/backup", "/srv/data/regions/a/b"})
    EXPECT_TRUE(
        Fails(CheckIsOutsideOtherRoots(disk, inside), ErrorCode::kInvalidArgument, "folder /srv/data,"));
}

TEST(StartChecksTest, AClusterRefusesAFolderThatCannotFence) {
  EXPECT_OK(CheckFencingWorksIn("/proc"));
  EXPECT_OK(CheckFencingWorksIn("/data", EXT4_SUPER_MAGIC));
  EXPECT_TRUE(
      Fails(CheckFencingWorksIn("/data", NFS_SUPER_MAGIC), ErrorCode::kUnsupported, "/data is on NFS"));
  EXPECT_TRUE(
      Fails(CheckFencingWorksIn("/data", SMB2_SUPER_MAGIC), ErrorCode::kUnsupported, "/data is on SMB"));
}

}  // namespace
}  // namespace basalt::server
