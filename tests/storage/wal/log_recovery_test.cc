// What a log holds after power cuts, failed operations, fencing and damage.

#include <random>
#include <set>

#include "common/crash_point.h"
#include "tests/storage/wal/log_fixture.h"

namespace basalt::storage {
namespace {

using enum ErrorCode;
using testing::ElementsAre;

std::string NumberedRecord(size_t number) {
  return std::to_string(number) + std::string(number * 37 % 700, 'x');
}

// Writes numbered records with every kind of barrier, and releases old ones. Its counts are of records.
struct Workload {
  Status Run(FileSystem& files, uint64_t seed, size_t count) {
    BASALT_ASSIGN(const auto log, Log::Create(files, kFolder, {.segment_bytes = 3000}));
    std::mt19937 random(seed);
    std::vector<LogPosition> ends;
    while (ends.size() < count) {
      ends.push_back(Append(*log, NumberedRecord(ends.size())));
      const uint32_t choice = random() % 10;
      if (choice == 0) continue;
      const bool sync = choice > 2;
      BASALT_TRY(log->Wait({ends.back(), sync ? ends.back() : 0}));
      written = ends.size();
      if (sync) synced = ends.size();
      if (choice > 7 && ends.size() > 10) {
        released = ends.size() - 10;
        log->Release(ends[released - 1]);
      }
    }
    return {};
  }

  // The log must hold a run of records that has all of the first `promised` which were not released.
  testing::AssertionResult Survives(FileSystem& files, size_t promised,
                                    const std::string& folder = kFolder) const {
    const Result<Records> records = ReadAll(files, folder);
    if (!records.ok()) return IsOk(records);
    const size_t first = records->empty() ? released.load() : std::stoul(records->front());
    size_t next = first;
    for (const std::string& record : *records) {
      if (record != NumberedRecord(next++)) return testing::AssertionFailure() << "wrong record " << next - 1;
    }
    if (first <= released && next >= promised) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "has " << first << ".." << next << ", needs " << released << ".." << promised;
  }

  std::atomic<size_t> written = 0;
  std::atomic<size_t> synced = 0;
  std::atomic<size_t> released = 0;
};

class LogRecoveryTest : public LogFixture {
 protected:
  // Three segments of two records each, as a kill leaves them.
  void WriteThreeSegments() {
    Start({.segment_bytes = kSegmentHeaderBytes + (4 * kGroupHeaderBytes) + 11});
    for (const std::string& record : records) ASSERT_OK(Commit(*log, record));
    log.reset();
    ASSERT_EQ(Segments().size(), 3U);
  }

  Result<Records> ReadWith(const std::string& path, std::string_view content) {
    const auto copy = files.AfterProcessKill();
    static_cast<void>(copy->Remove(path));
    BASALT_TRY(WriteWholeFile(*copy, path, content));
    return ReadAll(*copy);
  }

  const Records records{"a", "b", "c", "d", "e", "f"};
};

TEST_F(LogRecoveryTest, SurvivesACrashAtEveryPointAndOperation) {
  std::set<std::string> points;
  std::atomic<uint64_t> cut = 0;
  for (uint64_t seed = 0; seed < 3 || points.size() < 8; ++seed) {
    ASSERT_LT(seed, 50U) << testing::PrintToString(points);
    WatchedFileSystem disk;
    Workload workload;
    std::mutex mutex;
    disk.before_change = [&] {
      const size_t written = workload.written;
      const size_t synced = workload.synced;
      EXPECT_TRUE(workload.Survives(*disk.AfterProcessKill(), written)) << "seed " << seed;
      for (const uint64_t loss : {uint64_t{0}, ++cut, ++cut}) {
        EXPECT_TRUE(workload.Survives(*disk.AfterPowerCut(loss), synced))
            << "seed " << seed << ", cut " << loss;
      }
    };
    const CrashPointWatcher watcher([&](std::string_view point) {
      disk.before_change();
      const std::scoped_lock lock(mutex);
      points.emplace(point);
    });
    ASSERT_OK(workload.Run(disk, seed, 120));
    ASSERT_TRUE(workload.Survives(*disk.AfterPowerCut(0), 120));
  }
}

TEST_F(LogRecoveryTest, SurvivesEachOperationFailing) {
  int refusals = 0;
  for (uint64_t nth = 0;; ++nth) {
    WatchedFileSystem disk;
    Workload workload;
    disk.FailOperation(nth, nth % 2 == 0 ? kIoError : kNoSpace);
    const Status status = workload.Run(disk, 1, 70);
    if (disk.failure_pending()) break;
    if (!status.ok()) {
      ++refusals;
      EXPECT_TRUE(Fails(status, nth % 2 == 0 ? kIoError : kNoSpace, kFolder));
    }
    ASSERT_TRUE(workload.Survives(*disk.AfterPowerCut(nth), workload.synced)) << "operation " << nth;
  }
  EXPECT_GT(refusals, 100);
}

TEST_F(LogRecoveryTest, FenceAtAnyMomentShowsTheReaderAllThatIsEverAcknowledged) {
  for (int nth = 2;; ++nth) {
    WatchedFileSystem disk;
    Workload workload;
    std::atomic<int> changes = 0;
    std::unique_ptr<MemoryFileSystem> at_fence;
    disk.before_change = [&] {
      if (changes++ != nth) return;
      EXPECT_OK(disk.MemoryFileSystem::Rename(kFolder, "/fenced"));
      at_fence = disk.AfterProcessKill();
    };
    const Status status = workload.Run(disk, 2, 70);
    if (!at_fence) break;
    ASSERT_TRUE(status.ok() || status.code() == kFenced) << status.message();
    ASSERT_TRUE(workload.Survives(*at_fence, workload.written, "/fenced")) << "change " << nth;
    ASSERT_TRUE(workload.Survives(disk, workload.written, "/fenced")) << "change " << nth;
  }
}

TEST_F(LogRecoveryTest, FailedSyncIsFinal) {
  Start();
  ASSERT_OK(log->Wait({.written = Append(*log, "a")}));
  files.FailOperation(0);
  EXPECT_TRUE(Fails(log->Wait({.synced = log->end()}), kIoError, "cannot sync"));
  const uint64_t operations = files.operation_count();
  EXPECT_TRUE(Fails(Commit(*log, "b"), kIoError, "cannot sync"));
  log.reset();
  EXPECT_EQ(files.operation_count(), operations);
}

TEST_F(LogRecoveryTest, EveryFlippedBitIsReportedOrHarmless) {
  WriteThreeSegments();
  for (const std::string& path : Segments()) {
    const uint64_t size = Must(files.Open(path))->size();
    const uint64_t synced = path == Segments().back() ? size - kGroupHeaderBytes : size;
    for (uint64_t bit = 0; bit < size * 8; ++bit) {
      files.FlipBit(path, bit);
      if (bit / 8 < synced) {
        ASSERT_TRUE(Fails(ReadAll(files), kCorruption, path)) << "bit " << bit;
      } else {
        ASSERT_EQ(Must(ReadAll(files)), records);
      }
      files.FlipBit(path, bit);
    }
  }
}

TEST_F(LogRecoveryTest, IdleLogRevealsDamageToItsLastGroup) {
  Start();
  ASSERT_OK(Commit(*log, "a"));
  const std::string path = Segments().at(0);
  EXPECT_TRUE(Eventually([&] {
    const auto killed = files.AfterProcessKill();
    killed->FlipBit(path, 8 * (kSegmentHeaderBytes + kGroupHeaderBytes + kRecordLengthBytes));
    return static_cast<bool>(Fails(ReadAll(*killed), kCorruption, path));
  }));
}

TEST_F(LogRecoveryTest, MissingAndTruncatedSegmentsAreNamed) {
  WriteThreeSegments();
  for (const std::string& path : Segments()) {
    const auto copy = files.AfterProcessKill();
    ASSERT_OK(copy->Remove(path));
    EXPECT_TRUE(Fails(ReadAll(*copy), kCorruption, path + " is missing"));

    const std::string content = Must(ReadWholeFile(files, path));
    for (size_t size = 0; size < content.size() && path != Segments().back(); ++size) {
      ASSERT_TRUE(Fails(ReadWith(path, content.substr(0, size)), kCorruption, path)) << size;
    }
  }
}

TEST_F(LogRecoveryTest, ForeignFilesAndVersionsAreRefused) {
  WriteThreeSegments();
  const SegmentId last = Must(ListSegments(files, kFolder)).back();
  const std::string path = Segments().back();
  const SegmentId foreign{last.log + 1, last.number};
  EXPECT_TRUE(
      Fails(ReadWith(path, EncodeSegmentHeader({.version = 9, .segment = last})), kUnsupported, "version 9"));
  EXPECT_TRUE(Fails(ReadWith(path, EncodeSegmentHeader({.segment = foreign})), kCorruption, path));
  EXPECT_TRUE(
      Fails(ReadWith(path, EncodeSegmentHeader({.segment = last, .previous_length = 1})), kCorruption, path));
  EXPECT_TRUE(Fails(ReadWith(SegmentPath(kFolder, foreign), ""), kCorruption, "not a segment"));
  EXPECT_TRUE(Fails(ReadWith(kFolder + "/notes.log", ""), kCorruption, "notes.log"));
}

TEST_F(LogRecoveryTest, StaleGroupsAndCopiedHeadersNeverPass) {
  WriteThreeSegments();
  const std::string path = Segments().back();
  const std::string own = Must(ReadWholeFile(files, path));
  const std::string stale = Must(ReadWholeFile(files, Segments().front()));
  const std::string header = own.substr(0, kSegmentHeaderBytes);
  const Records contents{stale, header + stale.substr(header.size()), header + "torn" + own};
  for (const std::string& content : contents) {
    EXPECT_THAT(Must(ReadWith(path, content)), ElementsAre("a", "b", "c", "d"));
  }
}

TEST_F(LogRecoveryTest, ProofOfASyncIsFoundAcrossReads) {
  // The group after the damaged one starts on either side of the end of the reader's first read.
  for (size_t size = (1 << 20) - 120; size < (1 << 20) - 60; ++size) {
    WatchedFileSystem disk;
    ASSERT_OK(Commit(*Must(Log::Create(disk, kFolder, {})), std::string(size, 'x')));
    const std::string path = PathsEndingIn(disk, ".log").at(0);
    for (size_t byte = 0; byte < 2; ++byte) disk.FlipBit(path, 8 * (kSegmentHeaderBytes + byte));
    ASSERT_TRUE(Fails(ReadAll(disk), kCorruption, path)) << size;
  }
}

}  // namespace
}  // namespace basalt::storage
