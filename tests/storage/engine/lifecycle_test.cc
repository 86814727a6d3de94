// Durability, fencing, memory, disk space and damage.

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "storage/verify.h"
#include "tests/storage/engine/test_engine.h"

namespace basalt::storage {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class LifecycleTest : public testing::Test, public TestEngine {
 protected:
  Result<WriteOutcome> ApplyPut(std::string_view row, Durability durability) {
    const CellView cell{row, "f", "q", 1, CellType::kPut, "v"};
    const Mutation put{.row = row, .cells = {&cell, 1}, .durability = durability};
    return region->Apply({.mutations = {&put, 1}}, IoMode::kNoWait);
  }

  void PutAndFlush(const std::string& row) {
    ASSERT_OK(Put(row, "q", "v"));
    ASSERT_OK(region->Flush());
  }

  std::string RegionFolder() const { return layout.RegionFolder(info.EncodedName()); }
};

TEST_F(LifecycleTest, AWriteStaysHiddenUntilItAndAllBeforeItAreDurable) {
  ASSERT_OK(Start());
  file_system->SetSyncsHeld(true);
  const Receipt synced = Must(ApplyPut("a", Durability::kUseDefault)).receipt;
  const Receipt unlogged = Must(ApplyPut("b", Durability::kSkipWal)).receipt;
  engine->log().Request(unlogged.barrier);
  EXPECT_FALSE(engine->log().Reached(synced.barrier));
  EXPECT_FALSE(engine->log().Reached(unlogged.barrier));
  EXPECT_THAT(Must(Scan()), IsEmpty());

  // A check sees the edit, so even its failure has to wait for it.
  const Condition absent{.row = "a", .family = "f", .qualifier = "q"};
  const WriteOutcome check = Must(region->Apply({.conditions = {&absent, 1}}, IoMode::kNoWait));
  EXPECT_FALSE(check.applied);
  EXPECT_FALSE(engine->log().Reached(check.receipt.barrier));

  file_system->SetSyncsHeld(false);
  ASSERT_OK(engine->log().Wait(unlogged.barrier));
  region->Publish(unlogged);
  EXPECT_THAT(Must(Scan()), SizeIs(2));
}

TEST_F(LifecycleTest, AFencedEngineAcknowledgesAndCommitsNothing) {
  std::atomic<bool> told = false;
  options.on_fatal_error = [&](const Status&) { told = true; };
  ASSERT_OK(Start());
  ASSERT_OK(Put("before", "q", "v", 1));
  ASSERT_OK(FenceServer(*file_system, layout, options.server));
  const uint64_t manifest = NewestManifest().number;
  EXPECT_TRUE(Fails(region->Flush(), ErrorCode::kFenced));
  EXPECT_TRUE(Fails(Put("after", "q", "v"), ErrorCode::kFenced));
  EXPECT_TRUE(told);
  EXPECT_EQ(NewestManifest().number, manifest);
  ASSERT_OK(Start());
  EXPECT_THAT(Must(Scan()), ElementsAre("before/f:q@1=v"));
  engine.reset();
}

TEST_F(LifecycleTest, AStaleEpochAnUnfencedLogAndAMissingManifestAreRefused) {
  ASSERT_OK(Start());
  EXPECT_TRUE(Fails(Open(info), ErrorCode::kInvalidArgument, "not been fenced"));
  ASSERT_OK(engine->CloseRegion(*region));
  EXPECT_TRUE(Fails(Get("r"), ErrorCode::kNotServingRegion));
  EXPECT_TRUE(Fails(Put("r", "q", "v"), ErrorCode::kNotServingRegion));
  const std::vector<RegionOpening> openings = {{info, schema, NewestManifest().epoch},
                                               {{info.table, {}, 99}, schema, 1}};
  const auto results = engine->OpenRegions(openings);
  EXPECT_TRUE(Fails(results[0], ErrorCode::kFenced, "stale"));
  EXPECT_TRUE(Fails(results[1], ErrorCode::kCorruption, "holds no manifest"));
}

TEST_F(LifecycleTest, AReadThatNeedsTheDiskSaysSoInsteadOfWaiting) {
  ASSERT_OK(Start());
  PutAndFlush("r");
  file_system->SetReadsBlock(true);
  LineSink sink;
  EXPECT_TRUE(Fails(region->Get("r", {}, IoMode::kNoWait, sink), ErrorCode::kWouldBlock));
  EXPECT_THAT(sink.lines, IsEmpty());
  EXPECT_THAT(Must(Get("r")), SizeIs(1));
  EXPECT_OK(region->Get("r", {}, IoMode::kNoWait, sink));
  EXPECT_THAT(sink.lines, SizeIs(1));
}

TEST_F(LifecycleTest, OnlyWritesCacheTheBlocksOfAFamilyThatWantsNoCache) {
  schema = SchemaWith({{"BLOCKCACHE", "false"}});
  ASSERT_OK(Start());
  PutAndFlush("r");
  file_system->SetReadsBlock(true);
  LineSink sink;
  EXPECT_THAT(Must(Get("r")), SizeIs(1));
  EXPECT_TRUE(Fails(region->Get("r", {}, IoMode::kNoWait, sink), ErrorCode::kWouldBlock));
  // Otherwise it would have read the block again, under the region's lock.
  EXPECT_EQ(Must(Increment("r", 1)), 1);
  EXPECT_OK(region->Get("r", {}, IoMode::kNoWait, sink));
}

TEST_F(LifecycleTest, ReplacedFilesStayPinnedWhileAScannerReadsThem) {
  ASSERT_OK(Start());
  PutAndFlush("a");
  PutAndFlush("b");
  auto scanner = Must(region->Scan({}, std::nullopt));
  ASSERT_OK(region->Compact(CompactionKind::kMajor, ""));
  EXPECT_THAT(NewestManifest().pinned_files, SizeIs(2));
  scanner.reset();
  ASSERT_OK(engine->Maintain());
  EXPECT_THAT(NewestManifest().NamedFiles(), SizeIs(1));
  EXPECT_EQ(NewestManifest().first_unfinished_file, 4);
  EXPECT_THAT(FilesIn(RegionFolder(), ".manifest"), SizeIs(1));
}

TEST_F(LifecycleTest, FilesThatOverlapNothingMoveWithoutARewrite) {
  options.store_file_bytes = 100;
  ASSERT_OK(Start());
  for (const char* row : {"a", "b", "c", "d"}) PutAndFlush(row);
  ASSERT_OK(engine->Maintain());
  EXPECT_THAT(NewestManifest().stores.begin()->second, ElementsAre(SizeIs(4)));
  EXPECT_THAT(FilesIn(RegionFolder(), ".store"), SizeIs(4));
}

TEST_F(LifecycleTest, RunsAreMergedOnceReadsHavePaidForIt) {
  ASSERT_OK(Start());
  const auto scan_often = [&](int times) {
    for (int scan = 0; scan < times; ++scan) ASSERT_THAT(Must(Scan()), SizeIs(1));
    ASSERT_OK(engine->Maintain());
  };
  PutAndFlush("a");
  PutAndFlush("a");
  scan_often(40'000);
  EXPECT_EQ(region->Stats().store_files, 2U);

  ASSERT_OK(Start());
  PutAndFlush("a");
  scan_often(1000);
  EXPECT_EQ(region->Stats().store_files, 3U);
  scan_often(20'000);
  EXPECT_EQ(region->Stats().store_files, 1U);
}

TEST_F(LifecycleTest, AMemstoreThatScansKeepMergingIsFlushedIntoTheCache) {
  options.flush_bytes = 100'000;
  ASSERT_OK(Start());
  for (int row = 0; row < 200; ++row) ASSERT_OK(Put(std::to_string(row), "a", "old"));
  ASSERT_OK(region->Flush());
  for (int row = 0; row < 200; ++row) ASSERT_OK(Put(std::to_string(row), "b", "new"));
  for (int get = 0; get < 5000; ++get) ASSERT_OK(Get("7"));
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(region->Stats().store_files, 1U);

  for (int scan = 0; scan < 50; ++scan) ASSERT_OK(Scan());
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(region->Stats().memstore_bytes, 0U);
  const uint64_t misses = engine->Stats().cache_misses;
  EXPECT_THAT(Must(Scan()), SizeIs(400));
  EXPECT_EQ(engine->Stats().cache_misses, misses + 1) << "only the new file's index is read";
}

TEST_F(LifecycleTest, ACompactionKeepsInTheCacheWhatWasThereAndNoMore) {
  options.block_bytes = 1024;
  ASSERT_OK(Start());
  const auto misses_of_scan = [&](const ScanQuery& query) {
    const uint64_t before = engine->Stats().cache_misses;
    EXPECT_THAT(Must(Scan(query)), SizeIs(1000));
    return engine->Stats().cache_misses - before;
  };
  for (int row = 1000; row < 3000; ++row) ASSERT_OK(Put(std::to_string(row), "q", std::string(100, 'v')));
  ASSERT_OK(region->Flush());
  EXPECT_GT(misses_of_scan({.stop_row = "2000"}), 90U);
  ASSERT_OK(region->Compact(CompactionKind::kMajor, {}));
  EXPECT_LT(misses_of_scan({.stop_row = "2000"}), 10U);
  EXPECT_GT(misses_of_scan({.start_row = "2000"}), 90U);
}

TEST_F(LifecycleTest, AMergeForReadsThatFailsMustBePaidForAgain) {
  ASSERT_OK(Start());
  for (int run = 0; run < 3; ++run) PutAndFlush("a");
  for (int scan = 0; scan < 20'000; ++scan) ASSERT_OK(Scan());
  file_system->SetCapacity(1);
  EXPECT_TRUE(Fails(engine->Maintain(), ErrorCode::kNoSpace));
  file_system->SetCapacity(1 << 30);
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(region->Stats().store_files, 3U);
}

TEST_F(LifecycleTest, ExpiredAndDeletedCellsGiveTheirSpaceBackUnprompted) {
  schema = SchemaWith({{"TTL", "60"}});
  ASSERT_OK(Start());
  ASSERT_OK(Put("expires", "q", "v"));
  clock.Advance(61s);
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(region->Stats().memstore_bytes, 0);
  PutAndFlush("expires in a file");
  clock.Advance(61s);
  ASSERT_OK(engine->Maintain());
  EXPECT_THAT(NewestManifest().NamedFiles(), IsEmpty());

  std::vector<Cell> markers(1000, {.row = "r", .family = "f", .type = CellType::kDeleteColumn});
  for (size_t index = 0; index < markers.size(); ++index) markers[index].qualifier = std::to_string(index);
  ASSERT_OK(Write(MutationKind::kDelete, markers));
  ASSERT_OK(region->Flush());
  ASSERT_OK(engine->Maintain());
  EXPECT_THAT(NewestManifest().NamedFiles(), IsEmpty());
}

TEST_F(LifecycleTest, OneLongLivedCellDoesNotKeepExpiredOnesOnDisk) {
  ASSERT_OK(Start());
  for (int row = 0; row < 100; ++row) {
    const int64_t ttl_ms = row == 0 ? 1'000'000'000 : 60'000;
    ASSERT_OK(Write(MutationKind::kPut, {{.row = std::to_string(row), .family = "f", .value = "v"}},
                    {.ttl_ms = ttl_ms}));
  }
  ASSERT_OK(region->Flush());
  clock.Advance(59s);
  const uint64_t manifest = NewestManifest().number;
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(NewestManifest().number, manifest);
  const uint64_t bytes_before = region->Stats().store_file_bytes;
  clock.Advance(2s);
  ASSERT_OK(engine->Maintain());
  EXPECT_LT(region->Stats().store_file_bytes, bytes_before / 2);
  EXPECT_THAT(Must(Scan()), SizeIs(1));
}

TEST_F(LifecycleTest, ATablesFlushSizeTakesThePlaceOfTheSites) {
  options.flush_bytes = 50'000;
  schema = SchemaWith({}, {{"MEMSTORE_FLUSHSIZE", "200000"}});
  ASSERT_OK(Start());
  const auto files_after_put = [&](size_t bytes) {
    EXPECT_OK(Put("r", "q", std::string(bytes, 'v')));
    EXPECT_OK(engine->Maintain());
    return region->Stats().store_files;
  };
  EXPECT_EQ(files_after_put(100'000), 0);
  EXPECT_EQ(files_after_put(100'000), 1);
  ASSERT_OK(region->ChangeSchema(SchemaWith()));
  EXPECT_EQ(files_after_put(100'000), 2);
}

TEST_F(LifecycleTest, NoCompactionStartsWhileTheyAreSwitchedOff) {
  ASSERT_OK(Start());
  EXPECT_TRUE(engine->SwitchCompactions(false));
  for (int run = 0; run < 5; ++run) PutAndFlush("r");
  ASSERT_OK(region->RequestCompaction(CompactionKind::kMajor, ""));
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(region->Stats().store_files, 5);
  EXPECT_FALSE(engine->SwitchCompactions(true));
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(region->Stats().store_files, 1);
}

TEST_F(LifecycleTest, WritersDoNotWaitForACompactionThatWillNotStart) {
  const auto turn_after = [&](int flushes) {
    for (int run = 0; run < flushes; ++run) PutAndFlush("r");
    EXPECT_OK(engine->Maintain());
    return engine->BookWrite(1 << 20);
  };
  options.compaction_trigger_runs = 100;
  ASSERT_OK(Start());
  EXPECT_FALSE(turn_after(30));
  options.compaction_trigger_runs = 4;
  ASSERT_OK(Start());
  engine->SwitchCompactions(false);
  EXPECT_FALSE(turn_after(1));
}

TEST_F(LifecycleTest, AsynchronousWritesWaitOnceTheLogIsFarBehind) {
  options.memory_budget_bytes = 1 << 20;
  ASSERT_OK(Start());
  file_system->SetSyncsHeld(true);
  const LogBarrier stuck = Must(ApplyPut("stuck", Durability::kFsyncWal)).receipt.barrier;
  engine->log().Request(stuck);
  EXPECT_EQ(Must(ApplyPut("early", Durability::kAsyncWal)).receipt.barrier.written, stuck.written);
  for (int row = 0; row < 10; ++row) ASSERT_OK(ApplyPut(std::string(10'000, 'r'), Durability::kAsyncWal));
  const LogBarrier late = Must(ApplyPut("late", Durability::kAsyncWal)).receipt.barrier;
  EXPECT_EQ(late.written, engine->log().end());
}

TEST_F(LifecycleTest, TheRegionWithTheOldestEditIsFlushedWhenTheLogIsLong) {
  options.max_log_bytes = 10'000;
  ASSERT_OK(Start());
  ASSERT_OK(Put("quiet", "q", "v"));
  const auto quiet = std::exchange(region, Must(Open({info.table, {}, 2})));
  ASSERT_OK(Put("busy", "q", std::string(9000, 'v')));
  ASSERT_OK(engine->Maintain());
  EXPECT_GT(quiet->Stats().memstore_bytes, 0);
  ASSERT_OK(Put("busy", "q", std::string(2000, 'v')));
  ASSERT_OK(engine->Maintain());
  EXPECT_EQ(quiet->Stats().memstore_bytes, 0);
  EXPECT_GT(region->Stats().memstore_bytes, 0);
}

TEST_F(LifecycleTest, WritersSlowDownBeforeTheyAreRefused) {
  options.memory_budget_bytes = 1 << 20;
  ASSERT_OK(Start());
  std::vector<std::chrono::microseconds> delays;
  Status status;
  while ((status = Put(std::to_string(delays.size()), "q", std::string(10'000, 'v'))).ok()) {
    const auto turn = engine->BookWrite(10'000);
    clock.Sleep(delays.emplace_back(turn ? engine->PauseBefore(*turn) : 0us));
    ASSERT_TRUE(!turn || engine->PauseBefore(*turn) == 0us);
  }
  EXPECT_TRUE(Fails(status, ErrorCode::kRegionTooBusy));
  EXPECT_EQ(delays[delays.size() / 3], 0us);
  EXPECT_TRUE(std::ranges::is_sorted(delays));
  EXPECT_GT(delays.back(), 100us);
  ASSERT_OK(engine->Maintain());
  EXPECT_FALSE(engine->BookWrite(10'000));
  EXPECT_OK(Put("r", "q", "v"));
}

TEST_F(LifecycleTest, ALogLargerThanMemoryIsReplayed) {
  ASSERT_OK(Start());
  for (int row = 0; row < 200; ++row) ASSERT_OK(Put(std::to_string(row), "q", std::string(5000, 'v')));
  options.memory_budget_bytes = 400'000;
  ASSERT_OK(PowerCut());
  EXPECT_THAT(Must(Scan()), SizeIs(200));
  EXPECT_GT(region->Stats().store_files, 4);
}

TEST_F(LifecycleTest, BelowTheDiskReserveWritesAreRefusedAndReadsGoOn) {
  options.reserved_disk_bytes = 50 << 20;
  ASSERT_OK(Start());
  ASSERT_OK(Put("r", "q", "v"));
  file_system->SetCapacity(40 << 20);
  ASSERT_OK(engine->Maintain());
  EXPECT_TRUE(Fails(Put("s", "q", "v"), ErrorCode::kNoSpace, "/root"));
  EXPECT_THAT(Must(Scan()), SizeIs(1));
  EXPECT_OK(region->Flush());
  file_system->SetCapacity(100 << 20);
  ASSERT_OK(engine->Maintain());
  EXPECT_OK(Put("s", "q", "v"));
}

TEST_F(LifecycleTest, ACompactionLeavesTheDiskReserveAlone) {
  options.reserved_disk_bytes = 20 << 20;
  ASSERT_OK(Start());
  std::mt19937_64 random(1);
  std::string incompressible(1 << 20, '\0');
  std::ranges::generate(incompressible, [&] { return static_cast<char>(random()); });
  for (int row = 0; row < 12; ++row) {
    ASSERT_OK(Write(MutationKind::kPut,
                    {{.row = std::to_string(row), .family = "f", .value = incompressible}},
                    {.durability = Durability::kSkipWal}));
  }
  ASSERT_OK(region->Flush());
  file_system->SetCapacity(36 << 20);
  EXPECT_TRUE(Fails(region->Compact(CompactionKind::kMajor, ""), ErrorCode::kNoSpace));
  EXPECT_THAT(FilesIn(RegionFolder(), ".store"), SizeIs(1));
  ASSERT_OK(engine->Maintain());
  EXPECT_OK(Put("r", "q", "v"));
  file_system->SetCapacity(60 << 20);
  EXPECT_OK(region->Compact(CompactionKind::kMajor, ""));
}

TEST_F(LifecycleTest, ADamagedOrMissingFileIsNamed) {
  ASSERT_OK(Start());
  PutAndFlush("r");
  ASSERT_OK(engine->CloseRegion(*region));
  const auto verify = [&] {
    return VerifyEachRegion(*file_system, layout, {info.EncodedName()})[info.EncodedName()];
  };
  const std::string manifest = FilesIn(RegionFolder(), ".manifest").at(0);
  for (uint64_t bit = 0; bit < Must(file_system->Open(manifest))->size() * 8; ++bit) {
    file_system->FlipBit(manifest, bit);
    ASSERT_TRUE(Fails(verify(), ErrorCode::kCorruption, manifest)) << bit;
    file_system->FlipBit(manifest, bit);
  }
  EXPECT_OK(verify());
  const std::string store_file = FilesIn(RegionFolder(), ".store").at(0);
  for (uint64_t byte = 0; byte < Must(file_system->Open(store_file))->size(); ++byte) {
    file_system->FlipBit(store_file, byte * 8);
    ASSERT_TRUE(Fails(verify(), ErrorCode::kCorruption, store_file)) << byte;
    file_system->FlipBit(store_file, byte * 8);
  }
  ASSERT_OK(file_system->Remove(store_file));
  EXPECT_TRUE(Fails(verify(), ErrorCode::kCorruption, store_file));
  EXPECT_TRUE(Fails(Start(), ErrorCode::kCorruption, store_file));
}

TEST_F(LifecycleTest, TheSplitRowLiesNearTheMiddleOfAllRuns) {
  options.split_bytes = 2 << 20;
  ASSERT_OK(Start());
  PutAndFlush("1000");
  EXPECT_EQ(Must(region->FindSplitRow()), std::nullopt);
  EXPECT_FALSE(region->Stats().wants_split);
  for (int row = 1001; row <= 1300; ++row) {
    ASSERT_OK(Put(std::to_string(row), "q", std::string(10'000, 'v')));
    if (row % 100 == 0) {
      ASSERT_OK(region->Flush());
    }
  }
  EXPECT_TRUE(region->Stats().wants_split);
  EXPECT_NEAR(std::stoi(Must(region->FindSplitRow()).value()), 1150, 10);
}

TEST_F(LifecycleTest, ConcurrentWritersAddUpAndReadersSeeWholeRows) {
  options.background_work = true;
  options.flush_bytes = 8 << 10;
  ASSERT_OK(Start());
  constexpr int kWriters = 3;
  constexpr int kRounds = 300;
  std::atomic<int> running = kWriters;
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      for (int round = 0; round < kRounds; ++round) {
        const std::string value = fmt::format("{}.{}", writer, round);
        EXPECT_OK(Write(MutationKind::kPut, {{.row = "r", .family = "f", .value = value},
                                             {.row = "r", .family = "g", .value = value}}));
        EXPECT_OK(Increment("counter", 1));
        clock.Advance(300us);
      }
      --running;
    });
  }
  while (running > 0) {
    const Lines row = Must(Get("r"));
    if (row.empty()) continue;
    ASSERT_THAT(row, SizeIs(2));
    ASSERT_EQ(row[0].substr(row[0].find('@')), row[1].substr(row[1].find('@')));
  }
  EXPECT_EQ(Must(Increment("counter", 0)), kWriters * kRounds);
}

// A flush replaces only the memstores that hold something. A reader that was held up between taking the
// memstores and the read point would see the next write in "g" and miss it in "f".
TEST_F(LifecycleTest, AReaderSeesWholeRowsWhileOneFamilyIsFlushed) {
  options.compaction_trigger_runs = 2;
  ASSERT_OK(Start());
  std::atomic<int> mixed_rows = 0;
  std::vector<std::jthread> readers(8);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const Lines row = Must(Get("r"));
        mixed_rows +=
            static_cast<int>(row.size() == 1 || (row.size() == 2 && row[0].substr(3) != row[1].substr(3)));
      }
    });
  }
  const Mutation unlogged{.durability = Durability::kSkipWal};
  for (int round = 0; round < 300 && mixed_rows == 0; ++round) {
    ASSERT_OK(Write(MutationKind::kPut, {{.row = "other", .family = "f"}}, unlogged));
    std::this_thread::sleep_for(100us);
    ASSERT_OK(region->Flush());
    const std::string value = std::to_string(round);
    ASSERT_OK(
        Write(MutationKind::kPut,
              {{.row = "r", .family = "f", .value = value}, {.row = "r", .family = "g", .value = value}},
              unlogged));
    ASSERT_OK(region->Flush());
    ASSERT_OK(engine->Maintain());
  }
  EXPECT_EQ(mixed_rows, 0);
}

}  // namespace
}  // namespace basalt::storage
