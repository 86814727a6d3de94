#include <future>
#include <thread>

#include "common/errors.h"
#include "common/log.h"
#include "master/audit.h"
#include "master/root.h"
#include "master/snapshots/export.h"
#include "tests/master/master_fixture.h"

namespace basalt::master {
namespace {

using namespace std::chrono_literals;
using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const TableName kClone{.qualifier = "clone"};
const storage::Layout kLayout("/data");
// What Fill writes, half of it flushed.
const std::string kFilled = "ENABLED f,g [:a/f b/g] [m:n/f o/g]";

Snapshots& SnapshotsOf(TestMaster& master) { return master.runner().cluster().snapshots; }

Status Take(TestMaster& master, SnapshotDescription snapshot = {.name = "s"}) {
  snapshot.table = kTable;
  return master.Do(TakeSnapshot, snapshot);
}

Status Restore(TestMaster& master, const TableName& table, const std::string& snapshot = "s") {
  return master.Do(RestoreSnapshot, snapshot, table);
}

void Fill(TestMaster& master) {
  ASSERT_OK(master.Create({"m"}));
  master.Put("an");
  ASSERT_OK(master.Do(FlushTable, kTable, std::vector<std::string>()));
  master.Put("bo", "g");
}

Status Drop(TestMaster& master, const TableName& table) {
  const Result<TableRecord> record = master.catalog().FindTable(table);
  if (!record.ok()) return {};
  if (record->state != TableState::kDisabled) BASALT_TRY(master.Do(DisableTable, table));
  return master.Do(DropTable, table);
}

// Gives kTable new files for all of its old ones, which only others can then need.
Status ReplaceFiles(TestMaster& master) {
  for (const RegionRecord& region : master.catalog().RegionsOf(kTable))
    BASALT_TRY(master.Open(region.encoded_name)->Compact(storage::CompactionKind::kMajor, ""));
  return master->region_server().engine().Maintain();
}

// What a clone of it holds, or the error.
std::string Contents(TestMaster& master, const std::string& snapshot = "s") {
  const TableName probe{.qualifier = "probe"};
  if (const Status cloned = Restore(master, probe, snapshot); !cloned.ok()) return cloned.message();
  const std::string contents = master.Describe(probe);
  EXPECT_OK(Drop(master, probe));
  return contents;
}

std::vector<std::string> Problems(FileSystem& files) { return Must(Audit(files, kLayout, nullptr)).problems; }

// With all tables and snapshots gone, nothing of them may stay on the disk.
void ExpectNothingLeaks(TestMaster& master) {
  for (const SnapshotDescription& snapshot : Must(SnapshotsOf(master).List()))
    EXPECT_OK(SnapshotsOf(master).Delete(snapshot.name));
  for (const TableName& table : {kTable, kClone}) EXPECT_OK(Drop(master, table));
  EXPECT_OK(master->master().DoChores());
  EXPECT_THAT(Must(NamesIn(master.file_system(), kLayout.RegionsFolder())), SizeIs(2));
  EXPECT_THAT(master.Paths("exports/"), IsEmpty());
}

Status Export(FileSystem& from, FileSystem& to, const std::string& new_name = "s") {
  return ExportSnapshot({from, kLayout}, "s", {to, kLayout}, new_name).status();
}

class SnapshotTest : public testing::Test {
 protected:
  void SetUp() override { Fill(master_); }
  void Collect() { ASSERT_OK(master_->master().DoChores()); }
  // One that only the users' tables and snapshots can need.
  std::string AStoreFile() { return master_.Paths(master_.RegionOf("a") + "/1-").front(); }

  FakeClock clock_;
  TestMaster master_{std::make_unique<MemoryFileSystem>(), clock_};
};

TEST_F(SnapshotTest, NeitherTakingNorCloningCopiesAFile) {
  ASSERT_OK(master_.Do(FlushTable, kTable, std::vector<std::string>()));
  const std::vector<std::string> files = master_.Paths(".store");
  ASSERT_OK(Take(master_));
  ASSERT_OK(Restore(master_, kClone));
  EXPECT_EQ(master_.Describe(kClone), kFilled);
  EXPECT_EQ(master_.Paths(".store"), files);
}

TEST_F(SnapshotTest, SkippingTheFlushLeavesOutTheMemstores) {
  ASSERT_OK(Take(master_, {.name = "s", .kind = SnapshotDescription::Kind::kSkipFlush}));
  EXPECT_EQ(Contents(master_), "ENABLED f,g [:a/f] [m:n/f]");
}

TEST_F(SnapshotTest, OutlastsAllThatIsDoneToItsTable) {
  ASSERT_OK(Take(master_));
  master_.Put("cz");
  ASSERT_OK(master_.Do(SplitRegion, master_.RegionOf("a"), "b"));
  ASSERT_OK(master_.Do(DeleteFamily, kTable, "g"));
  ASSERT_OK(ReplaceFiles(master_));
  Collect();
  ASSERT_OK(Drop(master_, kTable));
  master_.Crash();
  master_.Start();
  Collect();
  ASSERT_OK(Restore(master_, kTable));
  EXPECT_EQ(master_.Describe(), kFilled);
  ExpectNothingLeaks(master_);
}

TEST_F(SnapshotTest, ARestoredTableNeedsNoSnapshotEvenBeforeItIsOpened) {
  ASSERT_OK(Take(master_));
  master_.Put("cz");
  EXPECT_TRUE(Fails(Restore(master_, kTable), ErrorCode::kTableNotDisabled));
  ASSERT_OK(master_.Do(DisableTable, kTable));
  ASSERT_OK(Restore(master_, kTable));
  ASSERT_OK(SnapshotsOf(master_).Delete("s"));
  Collect();
  ASSERT_OK(Take(master_, {.name = "unopened"}));
  EXPECT_EQ(Must(SnapshotsOf(master_).List()).front().kind, SnapshotDescription::Kind::kDisabled);
  ASSERT_OK(master_.Do(EnableTable, kTable));
  EXPECT_EQ(master_.Describe(), kFilled);
  ASSERT_OK(Drop(master_, kTable));
  Collect();
  EXPECT_EQ(Contents(master_, "unopened"), kFilled);
  ExpectNothingLeaks(master_);
}

TEST_F(SnapshotTest, AFamilyThatWasDroppedWhileDisabledStaysGone) {
  ASSERT_OK(master_.Do(DisableTable, kTable));
  ASSERT_OK(master_.Do(DeleteFamily, kTable, "g"));
  ASSERT_OK(master_.Do(AddFamily, kTable, FamilyDescriptor{"g"}));
  ASSERT_OK(Take(master_));
  EXPECT_EQ(Contents(master_), "ENABLED f,g [:a/f] [m:n/f]");
}

TEST_F(SnapshotTest, KeepsTheRowsOfManyRegionsThatShareFilesApart) {
  std::string rows;
  for (char row = '0'; row <= 'z'; ++row) rows += row;
  master_.Put(rows);
  for (const char row : rows) {
    const std::string key(1, row);
    if (row != 'm') {
      ASSERT_OK(master_.Do(SplitRegion, master_.RegionOf(key), key));
    }
    if (row % 3 == 0) master_.Put(key, "g");
  }
  ASSERT_OK(master_.Do(TruncateRegion, master_.RegionOf("Q")));
  ASSERT_OK(Take(master_));
  EXPECT_THAT(Must(master_.catalog().FindSnapshot("s")).parts, SizeIs(3));
  EXPECT_EQ(Contents(master_), master_.Describe());

  TestMaster other;
  ASSERT_OK(Export(master_.file_system(), other.file_system()));
  EXPECT_EQ(Contents(other), master_.Describe());
}

TEST_F(SnapshotTest, AWriteToACloneReplacesTheCellThatItInherited) {
  for (int i = 0; i < 20; ++i) master_.Put("n", "f", "old");
  ASSERT_OK(Take(master_));
  ASSERT_OK(Drop(master_, kTable));
  ASSERT_OK(Restore(master_, kTable));
  // The clock stands still, so only the order of the writes tells them apart.
  master_.Put("n", "f", "new");
  ASSERT_OK(master_.Do(FlushTable, kTable, std::vector<std::string>()));
  ASSERT_OK(ReplaceFiles(master_));
  struct FirstValue final : storage::RowSink {
    void Add(std::span<const CellView> cells, bool /*more_in_row*/) override { value = cells.front().value; }
    std::string value;
  } sink;
  ASSERT_OK(master_.Open(master_.RegionOf("n"))->Get("n", {}, IoMode::kMayWait, sink));
  EXPECT_EQ(sink.value, "new");
}

TEST_F(SnapshotTest, RefusesWhatWouldReplaceSomething) {
  ASSERT_OK(Take(master_));
  EXPECT_TRUE(Fails(Take(master_), ErrorCode::kSnapshotExists, "snapshot s "));
  ASSERT_OK(master_.Create({}, Descriptor(kClone)));
  ASSERT_OK(master_.Do(DisableTable, kClone));
  EXPECT_TRUE(Fails(Restore(master_, kClone), ErrorCode::kTableExists));
  EXPECT_TRUE(Fails(Restore(master_, TableName::Meta()), ErrorCode::kTableExists));
  EXPECT_TRUE(Fails(master_.Do(TakeSnapshot, SnapshotDescription{"meta", TableName::Meta()}),
                    ErrorCode::kSnapshotNotTaken, "system table"));
}

TEST_F(SnapshotTest, ExpiresAfterItsTtlUnlessCleanupIsOff) {
  ASSERT_OK(Take(master_, {.name = "s", .ttl = 60s}));
  ASSERT_OK(Take(master_, {.name = "for_good", .ttl = std::chrono::seconds::max()}));
  clock_.Advance(60s);
  Collect();
  ASSERT_OK(Restore(master_, kClone));
  clock_.Advance(1ms);
  ASSERT_OK(master_.catalog().SetSwitch(Switch::kSnapshotCleanup, false));
  Collect();
  EXPECT_TRUE(Fails(SnapshotsOf(master_).FindRestorable("s"), ErrorCode::kSnapshotExpired));
  ASSERT_OK(master_.catalog().SetSwitch(Switch::kSnapshotCleanup, true));
  Collect();
  EXPECT_THAT(master_.catalog().Snapshots(),
              ElementsAre(testing::Field(&SnapshotDescription::name, "for_good")));
  EXPECT_EQ(master_.Describe(kClone), kFilled);
}

TEST(SnapshotTtlTest, TheSitesIsForThoseThatNameNone) {
  const Configuration site = Must(Configuration::Load("", {"hbase.master.snapshot.ttl=90"}));
  server::ServerOptions options = TestMaster::Options();
  options.master.snapshot_ttl = Must(server::ServerOptions::From(site, "/data")).master.snapshot_ttl;
  TestMaster master(std::make_unique<MemoryFileSystem>(), SystemClock(), options);
  Fill(master);
  ASSERT_OK(Take(master, {.name = "a"}));
  ASSERT_OK(Take(master, {.name = "b", .ttl = -1s}));
  EXPECT_EQ(master.catalog().Snapshots().at(0).ttl, 90s);
  EXPECT_EQ(master.catalog().Snapshots().at(1).Expiry(), std::nullopt);
}

TEST_F(SnapshotTest, TheCollectorWaitsBetweenTheReadingOfManifestsAndTheCommit) {
  std::future<Status> collected;
  {
    const CrashPointWatcher watcher([&](std::string_view point) {
      if (point != "snapshot.read") return;
      EXPECT_OK(ReplaceFiles(master_));
      collected = std::async(std::launch::async, [&] { return master_->master().DoChores(); });
      EXPECT_EQ(collected.wait_for(200ms), std::future_status::timeout);
    });
    ASSERT_OK(Take(master_));
    ASSERT_OK(collected.get());
  }
  EXPECT_EQ(Contents(master_), kFilled);
}

TEST_F(SnapshotTest, CanBeTakenWhileTheCollectorIsDeleting) {
  ASSERT_OK(ReplaceFiles(master_));
  std::atomic<bool> is_taken = false;
  {
    const CrashPointWatcher watcher([&](std::string_view point) {
      if (point != "collect.removed" || is_taken.exchange(true)) return;
      EXPECT_OK(Take(master_));
      EXPECT_OK(ReplaceFiles(master_));
    });
    Collect();
  }
  Collect();
  EXPECT_EQ(Contents(master_), kFilled);
}

TEST_F(SnapshotTest, ARestoreFailsWholeIfItsSnapshotIsDeletedMeanwhile) {
  ASSERT_OK(Take(master_));
  master_.Put("c");
  ASSERT_OK(master_.Do(DisableTable, kTable));
  {
    const CrashPointWatcher watcher([&](std::string_view point) {
      if (point == "restore.checked") {
        EXPECT_OK(SnapshotsOf(master_).Delete("s"));
      }
    });
    EXPECT_TRUE(Fails(Restore(master_, kTable), ErrorCode::kSnapshotNotFound));
  }
  Collect();
  ASSERT_OK(master_.Do(EnableTable, kTable));
  EXPECT_EQ(master_.Describe(), "ENABLED f,g [:a/f b/g c/f] [m:n/f o/g]");
}

TEST_F(SnapshotTest, ADamagedOneIsReportedAndReplacesNoTable) {
  ASSERT_OK(Take(master_));
  const std::string file = AStoreFile();
  ASSERT_OK(ReplaceFiles(master_));
  ASSERT_OK(master_.Do(DisableTable, kTable));
  ASSERT_OK(master_.file_system().Remove(file));
  EXPECT_THAT(Problems(master_.file_system()),
              ElementsAre(testing::AllOf(testing::StartsWith("snapshot s: "), HasSubstr(file))));
  EXPECT_TRUE(Fails(Restore(master_, kTable), ErrorCode::kCorruption, file));
  ASSERT_OK(master_.Do(EnableTable, kTable));
  EXPECT_EQ(master_.Describe(), kFilled);
}

TEST_F(SnapshotTest, ADamagedOneIsNotExported) {
  ASSERT_OK(Take(master_));
  master_.file_system().FlipBit(AStoreFile(), 20);
  MemoryFileSystem backup;
  EXPECT_TRUE(Fails(Export(master_.file_system(), backup), ErrorCode::kCorruption, AStoreFile()));
  EXPECT_THAT(PathsUnder(backup, "/data/exports"), IsEmpty());
}

TEST_F(SnapshotTest, AnExportIsAdoptedOnlyWhenWholeAndAsOftenAsItIsBrought) {
  ASSERT_OK(Take(master_, {.name = "s", .ttl = 1s}));
  FileSystem& files = master_.file_system();
  EXPECT_TRUE(Fails(Export(files, files), ErrorCode::kSnapshotExists));
  ASSERT_OK(Export(files, files, "copy"));
  const std::string file = master_.Paths("exports/copy/regions/exported/").front();
  ASSERT_OK(files.Rename(file, "/late"));
  EXPECT_THAT(Must(SnapshotsOf(master_).List()), SizeIs(1));
  EXPECT_THAT(Contents(master_, "copy"), HasSubstr(file));
  ASSERT_OK(files.Rename("/late", file));
  ASSERT_OK(Restore(master_, kClone, "copy"));

  ASSERT_OK(SnapshotsOf(master_).Delete("copy"));
  ASSERT_OK(Export(files, files, "copy"));
  EXPECT_THAT(Must(SnapshotsOf(master_).List()), SizeIs(2));
  clock_.Advance(1h);
  ASSERT_OK(Drop(master_, kTable));
  Collect();
  EXPECT_EQ(Contents(master_, "copy"), kFilled);
  EXPECT_EQ(master_.Describe(kClone), kFilled);
  ExpectNothingLeaks(master_);
}

// The state of kTable, of kClone and of the snapshot, after a power cut at any point of `operation`.
struct Crash {
  std::string name;
  std::function<Status(TestMaster&)> prepare;
  std::function<Status(TestMaster&)> operation;
  // From here on only the state after it will do.
  std::string point_of_no_return;
  std::string after;
};

void PrintTo(const Crash& test, std::ostream* out) { *out << test.name; }

// It enables kTable, to read it.
std::string State(TestMaster& master) {
  EXPECT_OK(master->master().DoChores());
  if (master.Describe().starts_with("DISABLED")) {
    EXPECT_OK(master.Do(EnableTable, kTable));
  }
  return fmt::format("{} | {} | {}", master.Describe(), master.Describe(kClone), Contents(master));
}

Status Nothing(TestMaster& /*master*/) { return {}; }

// Afterwards the snapshot alone needs its files.
Status TakeAndMoveOn(TestMaster& master) {
  BASALT_TRY(Take(master));
  master.Put("c");
  BASALT_TRY(master.Do(FlushTable, kTable, std::vector<std::string>()));
  return ReplaceFiles(master);
}

std::vector<Crash> Crashes() {
  const std::string moved_on = "ENABLED f,g [:a/f b/g c/f] [m:n/f o/g]";
  const std::string gone = "snapshot s does not exist";
  const auto state = [](const std::string& table, const std::string& clone, const std::string& snapshot) {
    return fmt::format("{} | {} | {}", table, clone, snapshot);
  };
  return {
      {"take", Nothing, [](TestMaster& m) { return Take(m); }, "snapshot.committed",
       state(kFilled, "none", kFilled)},
      {"clone", TakeAndMoveOn, [](TestMaster& m) { return Restore(m, kClone); }, "clone.committed",
       state(moved_on, kFilled, kFilled)},
      {"restore",
       [](TestMaster& m) {
         BASALT_TRY(TakeAndMoveOn(m));
         return m.Do(DisableTable, kTable);
       },
       [](TestMaster& m) { return Restore(m, kTable); }, "restore.committed",
       state(kFilled, "none", kFilled)},
      {"delete_under_a_clone",
       [](TestMaster& m) {
         BASALT_TRY(TakeAndMoveOn(m));
         return Restore(m, kClone);
       },
       [](TestMaster& m) { return SnapshotsOf(m).Delete("s"); }, "delete_snapshot.committed",
       state(moved_on, kFilled, gone)},
      {"delete_and_collect", TakeAndMoveOn, [](TestMaster& m) { return SnapshotsOf(m).Delete("s"); },
       "delete_snapshot.committed", state(moved_on, "none", gone)},
      {"drop_under_a_snapshot",
       [](TestMaster& m) {
         BASALT_TRY(Take(m));
         return m.Do(DisableTable, kTable);
       },
       [](TestMaster& m) { return Drop(m, kTable); }, "drop.committed", state("none", "none", kFilled)},
      {"adopt",
       [](TestMaster& m) {
         TestMaster source;
         Fill(source);
         BASALT_TRY(Take(source));
         return Export(source.file_system(), m.file_system());
       },
       [](TestMaster& m) { return SnapshotsOf(m).List().status(); }, "adopt.begun",
       state(kFilled, "none", kFilled)},
  };
}

class SnapshotCrashTest : public testing::TestWithParam<Crash> {
 protected:
  void SetUp() override { SetLogLevel(LogLevel::kOff); }
  void TearDown() override { SetLogLevel(LogLevel::kInfo); }

  static void Prepare(TestMaster& master) {
    Fill(master);
    ASSERT_OK(GetParam().prepare(master));
  }
  static std::string StateBefore() {
    TestMaster master;
    Prepare(master);
    return State(master);
  }
};

TEST_P(SnapshotCrashTest, APowerCutLosesAndLeaksNothing) {
  const Crash& test = GetParam();
  const std::string before = StateBefore();
  TestMaster master;
  Prepare(master);
  PowerCuts cuts(master.file_system());
  ASSERT_OK(test.operation(master));
  ASSERT_OK(master->master().DoChores());
  CrashPoint("end");
  cuts.Stop();
  ASSERT_THAT(cuts.points, Contains(test.point_of_no_return));

  bool committed = false;
  for (size_t i = 0; i < cuts.points.size(); ++i) {
    SCOPED_TRACE(fmt::format("power cut {} at {}", i, cuts.points[i]));
    committed = committed || cuts.points[i] == test.point_of_no_return;
    EXPECT_THAT(Problems(*cuts.disks[i]), IsEmpty());
    TestMaster restarted(std::move(cuts.disks[i]));
    EXPECT_THAT(State(restarted), AnyOf(test.after, committed ? test.after : before));
    ExpectNothingLeaks(restarted);
  }
}

TEST_P(SnapshotCrashTest, NorDoesAFailureOfAnyFileOperation) {
  const Crash& test = GetParam();
  const std::string before = StateBefore();
  for (uint64_t nth = 0;; ++nth) {
    SCOPED_TRACE(nth);
    TestMaster master;
    Prepare(master);
    master.file_system().FailOperation(nth);
    const bool is_done = test.operation(master).ok();
    std::ignore = master->master().DoChores();
    if (master.file_system().failure_pending()) break;
    std::ignore = master->master().DoChores();
    master.Crash();
    master.Start();
    ASSERT_THAT(State(master), AnyOf(test.after, is_done ? test.after : before));
    ExpectNothingLeaks(master);
  }
}

INSTANTIATE_TEST_SUITE_P(Operations, SnapshotCrashTest, testing::ValuesIn(Crashes()),
                         testing::PrintToStringParamName());

TEST_F(SnapshotTest, AnExportThatLosesPowerIsWholeOrAbsentAndCanBeRepeated) {
  ASSERT_OK(Take(master_));
  MemoryFileSystem backup;
  PowerCuts cuts(backup);
  ASSERT_OK(Export(master_.file_system(), backup));
  CrashPoint("end");
  cuts.Stop();
  ASSERT_THAT(cuts.points, Contains("export.copied"));
  for (size_t i = 0; i < cuts.points.size(); ++i) {
    SCOPED_TRACE(cuts.points[i]);
    const ErrorCode again = Export(master_.file_system(), *cuts.disks[i]).code();
    EXPECT_THAT(again, AnyOf(ErrorCode::kSnapshotExists,
                             cuts.points[i] == "end" ? ErrorCode::kSnapshotExists : ErrorCode::kOk));
    TestMaster restored(std::move(cuts.disks[i]));
    EXPECT_EQ(Contents(restored), kFilled);
    ExpectNothingLeaks(restored);
  }
}

}  // namespace
}  // namespace basalt::master
