// Group commit, and the life of segments, on a disk that works.

#include "filesystem/posix_file_system.h"
#include "tests/storage/wal/log_fixture.h"
#include "tests/support/temporary_folder.h"

namespace basalt::storage {
namespace {

using enum ErrorCode;
using testing::ElementsAre;
using testing::IsEmpty;

class LogTest : public LogFixture {
 protected:
  uint64_t BytesOnDisk() {
    const auto still = files.AfterProcessKill();
    uint64_t bytes = 0;
    for (const std::string& path : PathsEndingIn(*still, "")) bytes += Must(still->Open(path))->size();
    return bytes;
  }
};

TEST_F(LogTest, KeepsRecordsOfAnySizeInOrderAndIgnoresOtherFiles) {
  EXPECT_THAT(Must(ReadAll(files)), IsEmpty());
  ASSERT_OK(WriteWholeFile(files, kFolder + "/7.draft", "a manifest"));
  Start({.segment_bytes = 2 << 20});
  Records records;
  for (const size_t size : {0, 1, 700'000, 700'001, 0, 5'000'000, 3, 1 << 20, 9}) {
    const LogPosition before = log->end();
    records.emplace_back(size, static_cast<char>('a' + records.size()));
    const LogPosition position = Append(*log, records.back());
    EXPECT_GT(position, before);
    EXPECT_EQ(position, log->end());
  }
  log.reset();
  EXPECT_TRUE(Must(ReadAll(*files.AfterPowerCut(0))) == records);
}

TEST_F(LogTest, NeedsAFolderWithoutSegments) {
  EXPECT_TRUE(Fails(Log::Create(files, "/missing", {}), kNotFound, "/missing"));
  EXPECT_TRUE(Fails(ReadAll(files, "/missing"), kNotFound, "/missing"));
  Start();
  EXPECT_TRUE(Fails(Log::Create(files, kFolder, {}), kAlreadyExists, kFolder));
}

TEST_F(LogTest, WrittenRecordsSurviveAKillWithoutASync) {
  Start();
  const LogPosition position = Append(*log, "a");
  ASSERT_OK(log->Wait({.written = position}));
  EXPECT_FALSE(log->Reached({.synced = position}));
  EXPECT_EQ(log->queued_bytes(), 0U);
  EXPECT_EQ(files.syncs, 0);
  EXPECT_THAT(Must(ReadAll(*files.AfterProcessKill())), ElementsAre("a"));
  ASSERT_OK(log->Wait({.synced = position}));
  EXPECT_THAT(Must(ReadAll(*files.AfterPowerCut(0))), ElementsAre("a"));
}

TEST_F(LogTest, WritesRecordsThatNobodyRequests) {
  Start();
  for (const char* record : {"while asleep", "while lingering"}) {
    const LogPosition position = Append(*log, record);
    EXPECT_TRUE(Eventually([&] { return log->Reached({.written = position}); }));
  }
}

TEST_F(LogTest, RecordsThatArriveDuringASyncShareTheNext) {
  std::atomic<int> reports = 0;
  Start({.on_progress = [&] { ++reports; }});
  files.SetSyncsHeld(true);
  log->Request({.synced = Append(*log, "first")});
  EXPECT_TRUE(Eventually([&] { return files.syncs == 1; }));
  for (int count = 0; count < 100; ++count) log->Request({.synced = Append(*log, "more")});
  EXPECT_GE(log->queued_bytes(), 400U);
  EXPECT_FALSE(log->Reached({.synced = 1}));
  files.SetSyncsHeld(false);
  EXPECT_OK(log->Wait({.synced = log->end()}));
  log.reset();
  EXPECT_EQ(files.syncs, 2);
  EXPECT_LE(reports, 3);
}

TEST_F(LogTest, WriteIsShownBeforeTheSyncOfItsGroup) {
  Start();
  files.SetSyncsHeld(true);
  const LogPosition synced = Append(*log, "a");
  const LogPosition written = Append(*log, "b");
  log->Request({.written = written, .synced = synced});
  EXPECT_OK(log->Wait({.written = written}));
  EXPECT_FALSE(log->Reached({.synced = synced}));
  files.SetSyncsHeld(false);
}

TEST_F(LogTest, ReadingStopsAtTheVisitorsError) {
  Start();
  Append(*log, "a");
  ASSERT_OK(Commit(*log, "b"));
  log.reset();
  int visits = 0;
  const auto refuse = [&](std::string_view) { return Error(kConstraint, "visit {}", ++visits); };
  EXPECT_TRUE(Fails(ReadLog(files, kFolder, refuse), kConstraint, "visit 1"));
  EXPECT_EQ(visits, 1);
}

TEST_F(LogTest, ReleaseRemovesOnlyWhollyReleasedSegments) {
  Start({.segment_bytes = 100});
  std::vector<LogPosition> ends;
  for (const char* record : {"a", "b", "c", "d"}) {
    ASSERT_OK(Commit(*log, record));
    ends.push_back(log->end());
  }
  log->Release(ends[2] - 1);
  EXPECT_TRUE(Eventually([&] { return Segments().size() == 2; }));
  log.reset();
  EXPECT_THAT(Must(ReadAll(files)), ElementsAre("c", "d"));
}

TEST_F(LogTest, FrequentSyncsRecycleAFewFiles) {
  Start({.segment_bytes = 4096});
  Records records;
  while (files.spares_used < files.spares_filled + 10) {
    ASSERT_LT(records.size(), 100'000U);
    records.push_back(std::to_string(records.size()) + std::string(100, 'x'));
    log->Release(log->end());
    ASSERT_OK(Commit(*log, records.back()));
    ASSERT_LE(PathsEndingIn(files, ".spare").size(), 2U);
  }
  log.reset();
  EXPECT_THAT(PathsEndingIn(files, ".spare"), IsEmpty());
  const Records kept = Must(ReadAll(files));
  ASSERT_FALSE(kept.empty());
  EXPECT_EQ(kept, Records(records.end() - kept.size(), records.end()));
}

TEST_F(LogTest, BulkLoadsAndFullDisksGetNoSpares) {
  Start({.segment_bytes = 256 << 10});
  const std::string large(100'000, 'x');
  for (int count = 0; count < 50; ++count) ASSERT_OK(log->Wait({.written = Append(*log, large)}));
  for (int count = 0; count < 50; ++count) ASSERT_OK(Commit(*log, large));
  files.SetCapacity(100 << 20);
  for (int count = 0; count < 200; ++count) ASSERT_OK(Commit(*log, "small"));
  log.reset();
  EXPECT_EQ(files.spares_filled, 0);
}

TEST_F(LogTest, OnlyABulkLoadsSegmentsLeaveThePageCache) {
  Start({.segment_bytes = 256 << 10});
  for (int count = 0; count < 10; ++count) ASSERT_OK(Commit(*log, std::string(100'000, 'x')));
  EXPECT_EQ(files.left_cache, std::ssize(Segments()) - 1);

  for (int count = 0; count < 100; ++count) ASSERT_OK(Commit(*log, "small"));
  const int left_before = files.left_cache;
  const size_t segments_before = Segments().size();
  for (int count = 0; count < 100; ++count) ASSERT_OK(Commit(*log, std::string(8000, 'x')));
  EXPECT_GT(Segments().size(), segments_before);
  EXPECT_EQ(files.left_cache, left_before);
}

TEST_F(LogTest, GrowsWithUseAndShrinksOnceReleased) {
  Start();
  EXPECT_LT(BytesOnDisk(), 100U);
  const std::string record(8000, 'x');
  while (files.spares_used < 2 || log->end() < (3 << 20)) {
    ASSERT_LT(log->end(), 500U << 20);
    ASSERT_OK(Commit(*log, record));
  }
  // A spare counts as used while it still waits, and a segment of 1 MiB is not worth shrinking.
  for (const LogPosition enough = log->end() + (2 << 20); log->end() < enough;)
    ASSERT_OK(Commit(*log, record));
  log->Release(log->end());
  EXPECT_TRUE(Eventually([&] { return BytesOnDisk() < 200; }));
  ASSERT_OK(Commit(*log, "after"));
  EXPECT_THAT(Must(ReadAll(*files.AfterPowerCut(0))), ElementsAre("after"));
}

TEST_F(LogTest, FencedLogAcknowledgesNothing) {
  for (const uint64_t segment_bytes : {100, 1 << 20}) {
    for (const bool sync : {false, true}) {
      WatchedFileSystem disk;
      std::vector<ErrorCode> failures;
      auto fenced = Must(
          Log::Create(disk, kFolder, {.segment_bytes = segment_bytes, .on_failure = [&](const Status& cause) {
                                        failures.push_back(cause.code());
                                      }}));
      ASSERT_OK(Commit(*fenced, "before"));
      const LogPosition before = fenced->end();
      ASSERT_OK(disk.Rename(kFolder, "/fenced"));
      const LogPosition late = Append(*fenced, "late");
      EXPECT_TRUE(Fails(fenced->Wait({late, sync ? late : 0}), kFenced, kFolder));
      EXPECT_TRUE(Fails(Commit(*fenced, "later"), kFenced));
      EXPECT_TRUE(Fails(fenced->failure(), kFenced));
      EXPECT_FALSE(fenced->Reached({.written = late}));
      EXPECT_OK(fenced->Wait({.synced = before}));
      fenced.reset();
      EXPECT_THAT(failures, ElementsAre(kFenced));
      EXPECT_FALSE(Must(disk.Exists(kFolder)));
      EXPECT_EQ(Must(ReadAll(disk, "/fenced")).at(0), "before");
    }
  }
}

TEST_F(LogTest, WritersThatDoNotWaitShareGroupsAndLoseNoRecord) {
  Start({.segment_bytes = 4 << 20});
  std::array<std::map<LogPosition, std::string>, 4> written;
  {
    std::vector<std::jthread> writers;
    writers.reserve(written.size());
    for (size_t writer = 0; writer < written.size(); ++writer) {
      writers.emplace_back([&, writer] {
        for (size_t count = 1; count <= 5000; ++count) {
          const size_t size = count % 2000 == 0 ? 1'100'000 : (count % 700 == 0 ? 300'000 : count % 300);
          const std::string record =
              std::to_string(count) + std::string(size, static_cast<char>('a' + writer));
          const LogPosition position = Append(*log, record);
          written[writer][position] = record;
          if (count % 50 == 0) log->Request({.written = position});
        }
      });
    }
  }
  log.reset();
  for (auto& records : std::span(written).subspan(1)) written[0].merge(records);
  Records expected;
  LogPosition end = 0;
  for (const auto& [position, record] : written[0]) {
    ASSERT_EQ(position, end += kRecordLengthBytes + record.size());
    expected.push_back(record);
  }
  EXPECT_EQ(expected.size(), 20'000U);
  EXPECT_TRUE(Must(ReadAll(files)) == expected);
}

TEST(LogOnDiskTest, ConcurrentWritersKeepTheOrderOfTheirPositions) {
  const TemporaryFolder folder;
  auto log = Must(Log::Create(PosixFileSystem(), folder.path(), {.segment_bytes = 16 << 10}));
  std::mutex mutex;
  std::map<LogPosition, std::string> by_position;
  const auto write = [&](char writer) {
    for (size_t count = 0; count < 300; ++count) {
      const std::string record(count, writer);
      const LogPosition position = Append(*log, record);
      EXPECT_OK(log->Wait({count % 2 == 0 ? position : 0, count % 3 == 0 ? position : 0}));
      const std::scoped_lock lock(mutex);
      by_position[position] = record;
    }
  };
  {
    std::vector<std::jthread> writers;
    for (const char writer : {'a', 'b', 'c', 'd'}) writers.emplace_back(write, writer);
  }
  log.reset();
  Records expected;
  for (const auto& [position, record] : by_position) expected.push_back(record);
  EXPECT_EQ(expected.size(), 1200U);
  EXPECT_TRUE(Must(ReadAll(PosixFileSystem(), folder.path())) == expected);
}

}  // namespace
}  // namespace basalt::storage
