// The engine against a simple model, under random settings, with power cuts and with failing file operations.

#include <gmock/gmock.h>

#include <atomic>
#include <set>

#include "common/crash_point.h"
#include "common/errors.h"
#include "common/mutex.h"
#include "storage/verify.h"
#include "tests/storage/engine/workload.h"

namespace basalt::storage {
namespace {

void ExpectSameAnswers(TestEngine& test, Workload& workload, const Model& model) {
  ScanQuery query = workload.NextQuery();
  ASSERT_EQ(Must(test.Scan(query)), model.Scan(query));
  const std::string row = workload.NextRow();
  ASSERT_EQ(Must(test.Get(row, query.selection)),
            model.Scan(
                {.start_row = row, .stop_row = row, .include_stop_row = true, .selection = query.selection}));
}

// Splits the region, reads and compacts the halves, and merges them again.
void SplitAndMerge(TestEngine& test, Workload& workload, const Model& model) {
  ASSERT_OK(test.engine->CloseRegion(*test.region));
  const std::string middle = workload.NextRow();
  std::vector<std::string> halves;
  for (const RowRange& rows : {RowRange{"", middle}, RowRange{middle, ""}}) {
    const auto half = Must(test.Open({test.info.table, rows, test.info.id + 1}, {test.info.EncodedName()}));
    if (workload.Below(3) == 0) {
      ASSERT_OK(half->Compact(CompactionKind::kMajor, ""));
    }
    ASSERT_EQ(Must(TestEngine::ScanOf(*half)), model.Scan({.start_row = rows.start, .stop_row = rows.end}));
    ASSERT_EQ(Must(TestEngine::ScanOf(*half, {.reversed = true})), model.Scan({.start_row = rows.end,
                                                                               .stop_row = rows.start,
                                                                               .include_start_row = false,
                                                                               .include_stop_row = true,
                                                                               .reversed = true}));
    ASSERT_OK(test.engine->CloseRegion(*half));
    halves.push_back(half->encoded_name());
  }
  test.info.id += 2;
  test.region = Must(test.Open(test.info, halves));
}

class ModelTest : public testing::TestWithParam<int> {};

TEST_P(ModelTest, AnswersAsTheModelDoes) {
  Workload workload(GetParam());
  TestEngine test;
  workload.Configure(test);
  ASSERT_OK(test.Start());
  Model model = workload.NewModel();
  for (int step = 0; step < 250 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const std::vector<Cell> cells = workload.NextWrite();
    ASSERT_OK(Workload::Send(test, cells));
    for (const Cell& cell : cells) model.Apply(cell);
    switch (workload.Below(60)) {
      case 0: ASSERT_OK(test.region->Compact(CompactionKind::kMajor, "")); break;
      case 1: ASSERT_OK(test.PowerCut(workload.Below(100))); break;
      case 2: SplitAndMerge(test, workload, model); break;
      case 3: ASSERT_OK(test.region->Flush()); break;
      default: break;
    }
    if (workload.Below(3) == 0) {
      ASSERT_OK(test.engine->Maintain());
    }
    if (workload.Below(4) == 0) ExpectSameAnswers(test, workload, model);
  }
  EXPECT_EQ(Must(test.Scan(AllVersions())), model.Scan(AllVersions()));
}

INSTANTIATE_TEST_SUITE_P(Seeds, ModelTest, testing::Range(0, 60));

// A fixed life of a region, and what it must hold after each write.
class Story {
 public:
  Story(uint64_t seed, int write_count) : seed_(seed) {
    Workload workload(seed);
    Model model = workload.NewModel();
    states_.emplace_back();
    for (int count = 0; count < write_count; ++count) {
      for (const Cell& cell : writes_.emplace_back(workload.NextWrite())) model.Apply(cell);
      states_.push_back(model.Scan(AllVersions()));
    }
  }

  void Configure(TestEngine& test) const {
    Workload(seed_).Configure(test);
    test.options.flush_bytes = 2048;
    test.options.compaction_trigger_runs = 2;
  }

  // Ends at the first write or start that fails. Other failures must leave the region in working order.
  void Play(TestEngine& test) {
    acknowledged = 0;
    if (!test.Start().ok()) return;
    for (const std::vector<Cell>& cells : writes_) {
      if (!Workload::Send(test, cells).ok()) return;
      ++acknowledged;
      std::ignore = test.engine->Maintain();
      if (acknowledged == writes_.size() / 2 && !test.Start().ok()) return;
    }
    if (const Result<Lines> read = test.Scan(AllVersions()); read.ok()) {
      EXPECT_EQ(*read, states_.back());
    }
    std::ignore = test.engine->CloseRegion(*test.region);
  }

  // Every write up to `least` must be there, and each later one up to `most` whole or not at all.
  void ExpectRecovery(std::unique_ptr<MemoryFileSystem> file_system, size_t least, size_t most) const {
    TestEngine recovered;
    Configure(recovered);
    recovered.epoch = 1000;
    const std::string region = recovered.info.EncodedName();
    ASSERT_OK(VerifyEachRegion(*file_system, recovered.layout, {region})[region]);
    ASSERT_OK(recovered.StartOn(std::move(file_system)));
    const std::vector<Lines> allowed(states_.begin() + least,
                                     states_.begin() + std::min(most + 1, states_.size()));
    EXPECT_THAT(allowed, testing::Contains(Must(recovered.Scan(AllVersions()))));
  }

  std::atomic<size_t> acknowledged = 0;

 private:
  uint64_t seed_;
  std::vector<std::vector<Cell>> writes_;
  std::vector<Lines> states_;
};

class CrashTest : public testing::TestWithParam<int> {};

TEST_P(CrashTest, APowerCutAtAnyCrashPointLosesNoAcknowledgedWrite) {
  struct Crash {
    std::string point;
    size_t least;
    std::unique_ptr<MemoryFileSystem> file_system;
    size_t most;
  };
  Story story(GetParam(), 24);
  Mutex mutex;
  std::vector<Crash> crashes;
  {
    auto test = std::make_unique<TestEngine>();
    story.Configure(*test);
    const CrashPointWatcher watcher([&, &file_system = *test->file_system](std::string_view point) {
      const MutexLock lock(mutex);
      for (const uint64_t seed : {size_t{0}, crashes.size() + 1}) {
        crashes.push_back({std::string(point), story.acknowledged, file_system.AfterPowerCut(seed),
                           story.acknowledged + 1});
      }
    });
    story.Play(*test);
    test.reset();
  }
  ASSERT_EQ(story.acknowledged, 24);

  std::set<std::string> points;
  for (Crash& crash : crashes) {
    SCOPED_TRACE(crash.point);
    points.insert(crash.point);
    story.ExpectRecovery(std::move(crash.file_system), crash.least, crash.most);
  }
  EXPECT_THAT(points, testing::IsSupersetOf({"flush.frozen", "store_files.written", "store_files.durable",
                                             "manifest.drafted", "manifest.renamed", "manifest.durable",
                                             "fence.renamed", "recovery.replayed"}));
}

TEST_P(CrashTest, EachFileOperationMayFail) {
  Story story(GetParam(), 8);
  for (uint64_t operation = 0; !HasFailure(); ++operation) {
    SCOPED_TRACE(operation);
    TestEngine test;
    story.Configure(test);
    test.file_system->FailOperation(operation,
                                    operation % 2 == 0 ? ErrorCode::kIoError : ErrorCode::kNoSpace);
    story.Play(test);
    if (test.file_system->failure_pending()) {
      EXPECT_GT(operation, 100);
      break;
    }
    story.ExpectRecovery(test.file_system->AfterPowerCut(operation % 3), story.acknowledged,
                         story.acknowledged + 1);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, CrashTest, testing::Range(0, 4));

}  // namespace
}  // namespace basalt::storage
