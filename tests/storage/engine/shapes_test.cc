// Awkward tables cost no more than they must. Work is counted in blocks and rows, and by kNoWait, under which
// a read gives up after 16,000 cells.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <array>
#include <random>

#include "common/errors.h"
#include "tests/storage/engine/test_engine.h"
#include "tests/storage/engine/workload.h"

namespace basalt::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr int kTooManyForALoop = 25'000;

std::string Key(int number) { return fmt::format("k{:06}", number); }

// Message `number` of a queue, which is a row of its own or a column of the one row.
Cell Message(bool in_columns, int number, Timestamp timestamp = 1) {
  return {
      in_columns ? "r" : Key(number), "f", in_columns ? Key(number) : "q", timestamp, CellType::kPut, "v"};
}

Cell MarkerOf(bool in_columns, int number, Timestamp timestamp = 1) {
  Cell marker = Message(in_columns, number, timestamp);
  marker.type = in_columns ? CellType::kDeleteColumn : CellType::kDeleteFamily;
  marker.value.clear();
  return marker;
}

class ShapesTest : public testing::Test, public TestEngine {
 protected:
  void Send(const Cell& cell) {
    const MutationKind kind = cell.type == CellType::kPut ? MutationKind::kPut : MutationKind::kDelete;
    ASSERT_OK(Write(kind, {cell}, {.durability = Durability::kSkipWal}));
  }

  void SendAndDelete(bool in_columns, int first, int end) {
    for (int number = first; number < end; ++number) {
      Send(Message(in_columns, number));
      Send(MarkerOf(in_columns, number));
    }
  }

  Result<Lines> FirstCell(ScanQuery query, IoMode mode) {
    query.batch_size = 1;
    BASALT_ASSIGN(const auto scanner, region->Scan(std::move(query), std::nullopt));
    LineSink sink;
    BASALT_TRY(scanner->Next({.max_results = 1}, mode, sink).status());
    return sink.lines;
  }

  Lines QuickGet(const std::string& row, const Selection& selection = {}) {
    LineSink sink;
    EXPECT_OK(region->Get(row, selection, IoMode::kNoWait, sink));
    return sink.lines;
  }

  uint64_t BlocksForGet(const std::string& row, const Selection& selection) {
    const EngineStats before = engine->Stats();
    EXPECT_THAT(Must(Get(row, selection)), SizeIs(1));
    const EngineStats after = engine->Stats();
    return after.cache_hits + after.cache_misses - before.cache_hits - before.cache_misses;
  }
};

class QueueTest : public ShapesTest, public testing::WithParamInterface<bool> {
 protected:
  static bool in_columns() { return GetParam(); }
};

TEST_P(QueueTest, TheHeadIsFoundWithoutPassingAllThatWasTaken) {
  ASSERT_OK(Start());
  for (int number = 0; number < 1000; ++number) Send(Message(in_columns(), number));
  for (int head = 0; head < kTooManyForALoop; head += 50) {
    ASSERT_THAT(Must(FirstCell({}, IoMode::kNoWait)),
                ElementsAre(Describe(Message(in_columns(), head).view())));
    for (int number = head; number < head + 50; ++number) {
      Send(MarkerOf(in_columns(), number));
      Send(Message(in_columns(), number + 1000));
    }
  }
}

TEST_P(QueueTest, OnlyTheFirstReadPassesTheMarkersBeforeALiveCell) {
  ASSERT_OK(Start());
  SendAndDelete(in_columns(), 0, kTooManyForALoop);
  const Cell live = Message(in_columns(), kTooManyForALoop);
  Send(live);
  for (int stage = 0; stage < 2; ++stage) {
    EXPECT_TRUE(Fails(FirstCell({}, IoMode::kNoWait), ErrorCode::kWouldBlock));
    EXPECT_THAT(Must(FirstCell({}, IoMode::kMayWait)), ElementsAre(Describe(live.view())));
    EXPECT_THAT(Must(FirstCell({}, IoMode::kNoWait)), ElementsAre(Describe(live.view())));
    ASSERT_OK(region->Flush());
  }
  ASSERT_OK(engine->Maintain());
  EXPECT_LT(region->Stats().store_file_bytes, 1000);
}

TEST_P(QueueTest, APutThatWasUnderWayAmongTheDeletedIsFoundOnceItIsPublished) {
  ASSERT_OK(Start());
  SendAndDelete(in_columns(), 0, 2000);
  const Cell late = Message(in_columns(), 1000, 2);
  const CellView view = late.view();
  const Mutation put{.row = late.row, .cells = {&view, 1}, .durability = Durability::kSkipWal};
  const Receipt receipt = Must(region->Apply({.mutations = {&put, 1}}, IoMode::kMayWait)).receipt;
  for (int read = 0; read < 3; ++read) EXPECT_THAT(Must(Scan()), IsEmpty());
  region->Publish(receipt);
  for (int read = 0; read < 3; ++read) EXPECT_THAT(Must(Scan()), ElementsAre(Describe(view)));
}

TEST_P(QueueTest, AScanThatResumesAtAnOldReadPointHidesNoFlushedPutFromOthers) {
  ASSERT_OK(Start());
  SendAndDelete(in_columns(), 0, 400);
  ASSERT_OK(region->Flush());
  const SequenceId old_read_point = Must(region->Scan({}, std::nullopt))->read_point();
  Cell late = Message(in_columns(), 200, 2);
  (in_columns() ? late.qualifier : late.row) += "+";
  Send(late);
  ASSERT_OK(region->Flush());
  for (int read = 0; read < 3; ++read) {
    LineSink sink;
    ASSERT_OK(Must(region->Scan({}, old_read_point))->Next({}, IoMode::kMayWait, sink));
    EXPECT_THAT(sink.lines, IsEmpty());
  }
  EXPECT_THAT(Must(Scan()), ElementsAre(Describe(late.view())));
}

TEST_P(QueueTest, AScannerStillSeesWhatWasDeletedAfterItOpened) {
  ASSERT_OK(Start());
  SendAndDelete(in_columns(), 0, 1000);
  for (int number = 1000; number < 2000; ++number) Send(Message(in_columns(), number));
  const auto scanner = Must(region->Scan({}, std::nullopt));
  for (int number = 1000; number < 2000; ++number) {
    Send(MarkerOf(in_columns(), number));
    ASSERT_OK(FirstCell({}, IoMode::kMayWait));
  }
  LineSink sink;
  ASSERT_OK(scanner->Next({}, IoMode::kMayWait, sink));
  EXPECT_THAT(sink.lines, SizeIs(1000));
}

TEST_P(QueueTest, APutThatACompactionUncoversIsFound) {
  ASSERT_OK(Start());
  SendAndDelete(in_columns(), 0, 2000);
  ASSERT_OK(region->Flush());
  for (int number = 0; number < 1000; ++number) Send(MarkerOf(in_columns(), number));
  Send(Message(in_columns(), 1500));
  EXPECT_THAT(Must(Scan()), IsEmpty());
  ASSERT_OK(region->Compact(CompactionKind::kMajor, ""));
  EXPECT_THAT(Must(Scan()), SizeIs(1));
}

TEST_P(QueueTest, ReadsOfThePastAndRawScansStillSeeDeletedCells) {
  schema = SchemaWith({{"KEEP_DELETED_CELLS", "TRUE"}});
  ASSERT_OK(Start());
  for (int number = 0; number < 1000; ++number) {
    Send(Message(in_columns(), number));
    Send(MarkerOf(in_columns(), number, number < 500 ? 1 : 9));
  }
  EXPECT_THAT(Must(Scan()), IsEmpty());
  EXPECT_THAT(Must(Scan({.selection = {.time_range = {0, 5}}})), SizeIs(500));
  EXPECT_THAT(Must(Scan(Raw())), SizeIs(2000));
}

INSTANTIATE_TEST_SUITE_P(InRowsAndInColumns, QueueTest, testing::Bool());

TEST_F(ShapesTest, TheTopOfAStackIsFoundWithoutPassingAllThatWasTaken) {
  ASSERT_OK(Start());
  Send(Message(false, 0));
  for (int top = 1; top < kTooManyForALoop; top += 50) {
    SendAndDelete(false, top, top + 50);
    ASSERT_THAT(Must(FirstCell({.reversed = true}, IoMode::kNoWait)), ElementsAre("k000000/f:q@1=v"));
  }
}

TEST_F(ShapesTest, ARowThatIsWrittenAndDeletedOverAndOverStaysCheap) {
  ASSERT_OK(Start());
  for (Timestamp time = 1; time <= kTooManyForALoop; ++time) {
    Send({"row", "f", "", time, CellType::kDeleteFamily});
    Send({"column", "f", "q", time, CellType::kDeleteColumn});
    for (const char* row : {"row", "column"}) Send({row, "f", "q", time + 1, CellType::kPut, "v"});
  }
  for (int stage = 0; stage < 2; ++stage) {
    for (const char* row : {"row", "column"}) {
      EXPECT_THAT(QuickGet(row, {.max_versions = 3}), SizeIs(1));
      EXPECT_THAT(QuickGet(row, {.columns = {{"f", {"q"}}}}), SizeIs(1));
    }
    ASSERT_OK(region->Flush());
  }
}

TEST_F(ShapesTest, TheOldVersionsOfAnEmptyQualifierAreNotRead) {
  ASSERT_OK(Start());
  Send({"r", "f", "q", 1, CellType::kPut, "v"});
  for (Timestamp time = 1; time <= kTooManyForALoop; ++time) Send({"r", "f", "", time, CellType::kPut, "v"});
  EXPECT_THAT(QuickGet("r"), SizeIs(2));
  EXPECT_THAT(QuickGet("r", {.columns = {{"f", {"q"}}}}), SizeIs(1));
}

TEST_F(ShapesTest, OneColumnOfAWideRowTakesTwoBlocks) {
  options.block_bytes = 256;
  ASSERT_OK(Start());
  for (int number = 0; number < kTooManyForALoop; ++number) Send(Message(true, number));
  const Selection one{.columns = {{"f", {Key(20'000)}}}};
  EXPECT_THAT(QuickGet("r", one), SizeIs(1));
  ASSERT_OK(region->Flush());
  EXPECT_THAT(QuickGet("r", one), SizeIs(1));
  EXPECT_EQ(BlocksForGet("r", one), 2);
}

TEST_F(ShapesTest, TheNewestOfManyVersionsTakesTwoBlocks) {
  schema = SchemaWith({{"VERSIONS", "200"}});
  ASSERT_OK(Start());
  for (Timestamp time = 1; time <= 200; ++time)
    Send({"r", "f", "q", time, CellType::kPut, std::string(1000, 'v')});
  Send({"s", "f", "q", 1, CellType::kPut, "v"});
  ASSERT_OK(region->Flush());
  EXPECT_THAT(Must(Get("r", {.max_versions = 200})), SizeIs(200));
  EXPECT_LE(BlocksForGet("r", {}), 2);
}

TEST_F(ShapesTest, LargeValuesNeitherFillTheCacheNorComeWithTheirNeighbours) {
  options.memory_budget_bytes = 64 << 20;
  ASSERT_OK(Start());
  for (int row = 0; row < 24; ++row) {
    Send({Key(row), "f", "caption", 1, CellType::kPut, "v"});
    Send({Key(row), "f", "data", 1, CellType::kPut, std::string(1 << 20, 'v')});
  }
  ASSERT_OK(region->Flush());
  for (int row = 0; row < 24; ++row)
    EXPECT_THAT(QuickGet(Key(row), {.columns = {{"f", {"caption"}}}}), SizeIs(1));
  EXPECT_LT(engine->Stats().cache_bytes, 1 << 20);
  for (int row = 0; row < 24; ++row) EXPECT_THAT(Must(Get(Key(row))), SizeIs(2));
  EXPECT_LT(engine->Stats().cache_bytes, 9 << 20);
  file_system->SetReadsBlock(true);
  EXPECT_THAT(QuickGet(Key(23)), SizeIs(2));
}

TEST_F(ShapesTest, StoreFilesHoldOnlyHalfOfTheDescriptors) {
  ASSERT_OK(Start());
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit low{20, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  for (int row = 0; row < 30; ++row) {
    Send(Message(false, row));
    EXPECT_OK(region->Flush());
  }
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
  int held = 0;
  for (int row = 0; row < 30; ++row) {
    LineSink sink;
    held += static_cast<int>(region->Get(Key(row), {}, IoMode::kNoWait, sink).ok());
    EXPECT_THAT(Must(Get(Key(row))), SizeIs(1));
  }
  EXPECT_EQ(held, 10);
}

// The model test's tables are too small for a read to jump.
class LongDeletionsTest : public ShapesTest, public testing::WithParamInterface<int> {
 protected:
  static constexpr int kCells = 2400;

  int Below(int end) { return static_cast<int>(random_() % end); }

  // Rows have one column, a few or hundreds.
  Cell CellAt(int number, CellType type) const {
    const int column = number % width_;
    return {Key(number / width_),
            "f",
            column == 0 ? "" : Key(column),
            time_,
            type,
            type == CellType::kPut ? "v" : ""};
  }

  void ChangeAStretch(Model& model) {
    constexpr std::array kTypes = {CellType::kPut, CellType::kDeleteColumn, CellType::kDeleteColumn,
                                   CellType::kDeleteFamily};
    const CellType type = kTypes[Below(kTypes.size())];
    const int first = Below(kCells);
    const int length = type == CellType::kPut && Below(2) == 0 ? 1 : Below(kCells / 2);
    ++time_;
    for (int number = first; number < first + length;
         number += type == CellType::kDeleteFamily ? width_ : 1) {
      const Cell cell = CellAt(number % kCells, type);
      Send(cell);
      model.Apply(cell);
    }
  }

  ScanQuery NextQuery() {
    const auto bound = [&] { return Below(2) == 0 ? "" : Key(Below(kCells) / width_); };
    ScanQuery query{
        .start_row = bound(), .stop_row = Below(2) == 0 ? "" : bound(), .reversed = Below(2) == 0};
    if (Below(4) == 0) query.selection.columns["f"] = {Key(Below(width_)), Key(Below(width_))};
    if (Below(4) == 0) query.selection.time_range.from = Below(static_cast<int>(time_));
    return query;
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  const int width_ = std::array{1, 4, 600}[GetParam() % 3];
  Timestamp time_ = 0;
};

TEST_P(LongDeletionsTest, ReadsThatJumpAnswerAsTheModelDoes) {
  schema = SchemaWith({{"NEW_VERSION_BEHAVIOR", GetParam() % 4 == 3 ? "true" : "false"}});
  options.block_bytes = 64 << Below(6);
  ASSERT_OK(Start());
  Model model(1);
  for (int step = 0; step < 60; ++step) {
    SCOPED_TRACE(step);
    ChangeAStretch(model);
    if (Below(12) == 0) {
      ASSERT_OK(region->Flush());
    }
    for (int read = 0; read < 3; ++read) {
      const ScanQuery query = NextQuery();
      ASSERT_EQ(Must(Scan(query)), model.Scan(query));
    }
    const std::string row = Key(Below(kCells) / width_);
    ASSERT_EQ(Must(Get(row)), model.Scan({.start_row = row, .stop_row = row, .include_stop_row = true}));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, LongDeletionsTest, testing::Range(0, 12));

}  // namespace
}  // namespace basalt::storage
