#include "storage/storefile/store_file.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "common/hash.h"
#include "common/log.h"
#include "filesystem/memory_file_system.h"
#include "storage/storefile/file_cursor.h"
#include "storage/storefile/store_file_writer.h"
#include "tests/support/status_assertions.h"

namespace basalt::storage {
namespace {

// Row, qualifier, and the values of the versions from the newest on.
using Rows = std::map<std::string, std::map<std::string, std::vector<std::string>>>;

constexpr const char* kPath = "/file.store";

class StoreFileTest : public testing::Test {
 protected:
  void Write(const Rows& rows, const StoreFileOptions& options) {
    std::ignore = file_system_.Remove(kPath);
    StoreFileWriter writer(Must(file_system_.Create(kPath)), options);
    for (const auto& [row, columns] : rows) {
      writer.BeginRow(row);
      for (const auto& [qualifier, values] : columns) {
        Timestamp timestamp = 1'000'000;
        for (const std::string& value : values) writer.Add({qualifier, value, timestamp--, value.size()});
      }
    }
    ASSERT_OK(writer.Finish());
  }

  Result<std::shared_ptr<const StoreFile>> Open() { return StoreFile::Open(file_system_, kPath, cache_); }

  Result<Rows> ReadAll() {
    const auto file = Open();
    if (!file.ok()) return file.status();
    ReadContext context;
    FileCursor cursor(context, false);
    cursor.Attach(**file);
    Rows rows;
    for (cursor.SeekRow(""); cursor.has_row(); cursor.NextRow()) {
      const std::string row(cursor.row());
      if (!(*file)->ProbeRow(row, Hash64(row), context).MayContain()) break;
      for (; cursor.has_cell(); cursor.NextCell())
        rows[row][std::string(cursor.cell().qualifier)].emplace_back(cursor.cell().value);
    }
    if (!context.status.ok()) return context.status;
    return rows;
  }

  MemoryFileSystem file_system_;
  std::shared_ptr<BlockCache> cache_ = std::make_shared<BlockCache>(1 << 20);
};

Rows RandomRows(std::mt19937& random, int count) {
  Rows rows;
  for (int added = 0; added < count; ++added) {
    auto& columns = rows[std::to_string(random() % 1000)];
    for (uint32_t cells = random() % 8 == 0 ? 150 : 2; cells > 0; --cells) {
      columns[std::to_string(random() % 40)].emplace_back(random() % 2000 == 0 ? 70'000 : random() % 20, 'v');
    }
  }
  return rows;
}

void ExpectAtRow(const Cursor& cursor, const Rows& rows, Rows::const_iterator row) {
  ASSERT_EQ(cursor.has_row(), row != rows.end());
  if (row == rows.end()) return;
  ASSERT_EQ(cursor.row(), row->first);
  ASSERT_EQ(cursor.cell().qualifier, row->second.begin()->first);
  ASSERT_EQ(cursor.cell().timestamp, 1'000'000);
}

// Goes some way along the row, by steps and by seeks.
void WalkColumns(Cursor& cursor, const Rows::value_type& row, std::mt19937& random) {
  for (auto column = row.second.begin(); column != row.second.end() && random() % 8 != 0;) {
    if (const std::string target = std::to_string(random() % 45);
        target > column->first && random() % 2 == 0) {
      cursor.SeekColumn(target);
      column = row.second.lower_bound(target);
    } else {
      cursor.NextColumn();
      ++column;
    }
    ASSERT_EQ(cursor.row(), row.first);
    ASSERT_EQ(cursor.has_cell(), column != row.second.end());
    if (!cursor.has_cell()) return;
    ASSERT_TRUE(cursor.starts_column());
    ASSERT_EQ(cursor.cell().qualifier, column->first);
    ASSERT_EQ(cursor.cell().value, column->second.front());
  }
}

TEST_F(StoreFileTest, EveryMoveOfACursorAgreesWithASortedMap) {
  for (uint32_t seed = 0; seed < 15 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Rows rows = RandomRows(random, 120);
    Write(rows, {.compression = static_cast<Compression>(seed % 5), .block_bytes = 16U << seed});
    ASSERT_EQ(Must(ReadAll()), rows);

    const auto file = Must(Open());
    ReadContext context;
    FileCursor cursor(context, true);
    cursor.Attach(*file);
    auto row = rows.end();
    for (int move = 0; move < 500 && !HasFailure(); ++move) {
      const std::string target =
          row != rows.end() && random() % 2 == 0 ? row->first : std::to_string(random() % 1100);
      if (const uint32_t kind = random() % 3; kind == 0 && row != rows.end()) {
        cursor.NextRow();
        ++row;
      } else if (kind == 1) {
        cursor.SeekRowBefore(target);
        row = rows.lower_bound(target);
        row = row == rows.begin() ? rows.end() : std::prev(row);
      } else {
        cursor.SeekRow(target);
        row = rows.lower_bound(target);
      }
      ExpectAtRow(cursor, rows, row);
      if (row != rows.end() && !HasFailure()) WalkColumns(cursor, *row, random);
    }
    EXPECT_OK(context.status);
  }
}

TEST_F(StoreFileTest, BlocksOfLikeRowsNearlyFillTheirSizeAndAreCachedUnderTheNumbersThatReadersUse) {
  Rows rows;
  for (int row = 10'000; row < 14'000; ++row) rows[std::to_string(row)]["q"] = {std::string(100, 'v')};
  std::map<BlockNumber, std::string> shown;
  Write(rows, {.block_bytes = 2048,
               .on_block = [&](BlockNumber number, std::string_view block) { shown[number] = block; }});
  const auto file = Must(Open());
  ASSERT_GT(file->top_index().size(), 1);
  ReadContext context;
  for (size_t index = 0; index < file->top_index().size(); ++index) {
    const IndexBlock partition = file->ReadPartition(index, context);
    for (size_t block = 0; block < partition.size(); ++block) {
      const BlockNumber number = NumberOfBlock(index, block);
      EXPECT_EQ(file->ReadUncached(number, partition[block].handle, false, context).bytes, shown[number]);
      EXPECT_LE(shown[number].size(), 2048 - 32);
    }
  }
  EXPECT_GT(shown.begin()->second.size(), 1700);
}

TEST_F(StoreFileTest, ALargeValueIsCompressedIfASampleOfItShrinks) {
  std::mt19937 random(1);
  std::string noise(3 << 20, '\0');
  std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
  for (const size_t zeros : {0, 3 << 20}) {
    const Rows rows = {{"0", {{"q", {"small"}}}},
                       {"a", {{"q", {noise + std::string(zeros, '\0')}}}},
                       {"b", {{"q", {"small"}}}}};
    Write(rows, {});
    EXPECT_TRUE(Must(ReadAll()) == rows);
    EXPECT_LT(Must(Open())->summary().file_bytes, noise.size() + 50'000);
  }
}

TEST_F(StoreFileTest, EveryFlippedBitIsAnErrorThatNamesTheFile) {
  SetLogLevel(LogLevel::kOff);
  const Rows rows = {{"a", {{"q", {std::string(200, 'v')}}}}, {"b", {{"q", {"1", "2"}}, {"r", {"3"}}}}};
  Write(rows, {.block_bytes = 64});
  for (uint64_t bit = 0; bit < Must(file_system_.Open(kPath))->size() * 8; ++bit) {
    file_system_.FlipBit(kPath, bit);
    ASSERT_TRUE(Fails(ReadAll(), ErrorCode::kCorruption, kPath)) << bit;
    file_system_.FlipBit(kPath, bit);
  }
  EXPECT_EQ(Must(ReadAll()), rows);
}

TEST_F(StoreFileTest, TheBloomFilterTurnsMostAbsentRowsAway) {
  Rows rows;
  for (int row = 0; row < 10'000; row += 2) rows[std::to_string(row)]["q"] = {"v"};
  Write(rows, {.block_bytes = 256});
  const auto file = Must(Open());
  ReadContext context;
  int passed = 0;
  for (int row = 1; row < 10'000; row += 2)
    passed += file->ProbeRow(std::to_string(row), Hash64(std::to_string(row)), context).MayContain() ? 1 : 0;
  EXPECT_LT(passed, 100);
}

TEST(BlockCacheTest, StaysWithinItsCapacityAndKeepsWhatIsUsed) {
  BlockCache cache(1 << 20);
  const auto memory = std::make_shared<char[]>(1000);
  const Block block{memory, {memory.get(), 1000}};
  cache.Insert(1, 0, block);
  for (uint64_t offset = 0; offset < 10'000; ++offset) {
    ASSERT_TRUE(cache.Find(1, 0));
    cache.Insert(2, offset, block);
  }
  EXPECT_LE(cache.bytes(), 1 << 20);
  EXPECT_GT(cache.bytes(), 900 << 10);
  cache.Forget(2);
  cache.Trim(1 << 20);
  EXPECT_LT(cache.bytes(), 2000);
  EXPECT_TRUE(cache.Find(1, 0));
}

}  // namespace
}  // namespace basalt::storage
