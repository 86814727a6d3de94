#include "master/repair.h"

#include "common/log.h"
#include "master/audit.h"
#include "tests/master/master_fixture.h"

namespace basalt::master {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kWhole = "ENABLED f,g [:a/f b/g] [m:n/f o/g]";

// A server was killed with two regions, each with a store file and a logged edit, and a snapshot.
class RepairTest : public testing::Test {
 protected:
  void SetUp() override {
    SetLogLevel(LogLevel::kOff);
    TestMaster master;
    ASSERT_OK(master.Create({"m"}));
    master.Put("an");
    ASSERT_OK(master.Do(TakeSnapshot, SnapshotDescription{.name = "s", .table = kTable}));
    master.Put("b", "g", "first logged value");
    master.Put("o", "g", "second logged value");
    first_region_ = master.RegionOf("a");
    master.Crash();
    killed_ = master.file_system().AfterProcessKill();
  }
  void TearDown() override { SetLogLevel(LogLevel::kInfo); }

  std::string PathWith(const std::string& folder, std::string_view ending, std::string_view text = "") const {
    for (const std::string& path : PathsUnder(*killed_, folder)) {
      if (path.ends_with(ending) && Must(ReadWholeFile(*killed_, path)).find(text) != std::string::npos)
        return path;
    }
    throw std::runtime_error("no such file");
  }

  // A copy in which four bytes are wrong.
  std::unique_ptr<MemoryFileSystem> Smashed(const std::string& path, uint64_t offset) const {
    auto disk = killed_->AfterProcessKill();
    for (uint64_t byte = offset; byte < offset + 4; ++byte) disk->FlipBit(path, byte * 8);
    return disk;
  }

  Status Mend(FileSystem& disk) {
    return MendRoot(disk, layout_, [&](const std::string& line) { lines_.push_back(line); });
  }

  std::string AfterSalvage(std::unique_ptr<MemoryFileSystem> disk) {
    EXPECT_OK(Mend(*disk));
    EXPECT_THAT(lines_, IsEmpty());
    EXPECT_OK(SalvageTables(*disk, SystemClock(), layout_,
                            [&](const std::string& line) { lines_.push_back(line); }));
    EXPECT_THAT(lines_, Contains(HasSubstr(first_region_ + " of table t has lost")));
    TestMaster master(disk->AfterPowerCut(0));
    EXPECT_OK(master->master().DoChores());
    return master.Describe();
  }

  const storage::Layout layout_{"/data"};
  std::unique_ptr<MemoryFileSystem> killed_;
  std::string first_region_;
  std::vector<std::string> lines_;
};

TEST_F(RepairTest, MendsAFlippedBitInAnyFileWithNoLoss) {
  int files = 0;
  for (const std::string& path : PathsUnder(*killed_, "/data")) {
    const Result<std::string> written = ReadWholeFile(*killed_, path);
    if (!written.ok()) continue;
    SCOPED_TRACE(path);
    ++files;
    auto disk = killed_->AfterProcessKill();
    disk->FlipBit(path, written->size() * 4);
    ASSERT_OK(Mend(*disk));
    EXPECT_THAT(lines_, Contains(HasSubstr("mended " + path)));
    EXPECT_TRUE(Must(ReadWholeFile(*disk, path)) == *written);
    EXPECT_THAT(Must(Audit(*disk, layout_, nullptr)).problems, IsEmpty());
    EXPECT_EQ(TestMaster(std::move(disk)).Describe(), kWhole);
  }
  EXPECT_GE(files, 10);
}

TEST_F(RepairTest, IsFinishedByTheNextAfterAPowerCut) {
  const auto disk = killed_->AfterProcessKill();
  disk->FlipBit(PathWith(layout_.RegionFolder(first_region_), ".manifest"), 200);
  PowerCuts cuts(*disk);
  ASSERT_OK(Mend(*disk));
  cuts.Stop();
  ASSERT_THAT(cuts.points, Contains("repair.set_aside"));
  for (std::unique_ptr<MemoryFileSystem>& cut : cuts.disks) {
    EXPECT_TRUE(Fails(CheckRepairIsFinished(*cut, layout_), ErrorCode::kCorruption, "basalt repair"));
    ASSERT_OK(Mend(*cut));
    EXPECT_EQ(TestMaster(std::move(cut)).Describe(), kWhole);
  }
}

TEST_F(RepairTest, ARegionThatCannotBeOpenedNamesItsFileAndSparesTheOthers) {
  const std::string manifest = PathWith(layout_.RegionFolder(first_region_), ".manifest");
  TestMaster master(Smashed(manifest, 20));
  EXPECT_EQ(master.Describe(), "ENABLED f,g [:closed] [m:n/f o/g]");
  EXPECT_TRUE(Fails(master->region_server().FindRegion(first_region_), ErrorCode::kCorruption, manifest));
  master.Put("p");

  ASSERT_OK(master.Do(DisableTable, kTable));
  ASSERT_OK(master.Do(RestoreSnapshot, std::string("s"), kTable));
  ASSERT_OK(master.Do(EnableTable, kTable));
  ASSERT_OK(master->master().DoChores());
  EXPECT_EQ(master.Describe(), "ENABLED f,g [:a/f] [m:n/f]");
}

TEST_F(RepairTest, SalvageOfALogKeepsTheEditsAfterTheDamage) {
  const std::string log = PathWith(layout_.LogsFolder(), ".log", "first logged");
  EXPECT_EQ(AfterSalvage(Smashed(log, Must(ReadWholeFile(*killed_, log)).find("first logged"))),
            "ENABLED f,g [:a/f] [m:n/f o/g]");
}

TEST_F(RepairTest, SalvageOfAStoreFileKeepsTheLoggedEdits) {
  EXPECT_EQ(AfterSalvage(Smashed(PathWith(layout_.RegionFolder(first_region_), ".store"), 0)),
            "ENABLED f,g [:b/g] [m:n/f o/g]");
}

TEST_F(RepairTest, SalvageOfAManifestLeavesItsRegionEmpty) {
  EXPECT_EQ(AfterSalvage(Smashed(PathWith(layout_.RegionFolder(first_region_), ".manifest"), 20)),
            "ENABLED f,g [:] [m:n/f o/g]");
}

TEST_F(RepairTest, NothingIsGivenUpWhileMetaIsDamaged) {
  const auto disk =
      Smashed(PathWith(layout_.RegionFolder(RegionInfo::Meta().EncodedName()), ".manifest"), 20);
  const std::vector<std::string> before = PathsUnder(*disk, "/data");
  EXPECT_TRUE(Fails(SalvageTables(*disk, SystemClock(), layout_, [](const std::string&) {}),
                    ErrorCode::kCorruption, "restore a backup"));
  EXPECT_EQ(PathsUnder(*disk, "/data"), before);
}

}  // namespace
}  // namespace basalt::master
