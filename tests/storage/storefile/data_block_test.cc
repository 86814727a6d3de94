#include "storage/storefile/data_block.h"

#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>

namespace basalt::storage {
namespace {

std::string BlockOf(const std::set<std::string>& rows) {
  DataBlockBuilder builder;
  const StoredCell cell{"q", "v", 1, 1};
  for (const std::string& row : rows) {
    builder.BeginRow(row, cell);
    builder.AddCell(cell, true);
  }
  return std::string(builder.Finish());
}

// Few letters, and zero among them, so that rows tie in their abbreviations and differ only in length.
std::string RandomTail(std::mt19937& random) {
  std::string tail(random() % 9, '\0');
  for (char& letter : tail) letter = random() % 4 == 0 ? '\xFF' : '\0';
  return tail;
}

void ExpectSeeksToAgree(DataBlockReader& reader, const std::set<std::string>& rows,
                        const std::string& target) {
  const auto reached = rows.lower_bound(target);
  ASSERT_EQ(reader.SeekRow(target), reached != rows.end());
  if (reached != rows.end()) {
    ASSERT_EQ(reader.row(), *reached);
  }
  ASSERT_EQ(reader.SeekRowBefore(target), reached != rows.begin());
  if (reached != rows.begin()) {
    ASSERT_EQ(reader.row(), *std::prev(reached));
  }
  ASSERT_TRUE(reader.ok());
}

TEST(DataBlockTest, SeeksAgreeWithASortedSetWithAndWithoutAGuide) {
  std::set<bool> guided;
  for (uint32_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const std::string prefix(seed % 3 == 0 ? 300 : seed % 7, 'p');
    std::set<std::string> rows;
    for (uint32_t count = 1 + (seed * 5); count > 0; --count) rows.insert(prefix + RandomTail(random));
    const std::string block = BlockOf(rows);
    guided.insert(OffsetTable(block).has_guide());
    DataBlockReader reader;
    reader.Reset(block);
    for (int seek = 0; seek < 200 && !HasFailure(); ++seek) {
      const size_t shared = seek % 8 == 0 ? random() % (prefix.size() + 1) : prefix.size();
      ExpectSeeksToAgree(reader, rows, prefix.substr(0, shared) + RandomTail(random));
    }
  }
  EXPECT_EQ(guided.size(), 2);
}

TEST(DataBlockTest, AGuideThatLeadsPastTheRowIsMalformed) {
  std::set<std::string> rows;
  for (char letter = 'A'; letter <= 'z'; ++letter) rows.emplace(1, letter);
  std::string block = BlockOf(rows);
  const OffsetTable table(block);
  const size_t guide_bytes = table.size() * sizeof(uint32_t);
  block.replace(table.entries().size(), guide_bytes, guide_bytes, '\0');
  for (const auto seek : {&DataBlockReader::SeekRow, &DataBlockReader::SeekRowBefore}) {
    DataBlockReader reader;
    reader.Reset(block);
    EXPECT_FALSE((reader.*seek)("C"));
    EXPECT_FALSE(reader.ok());
  }
}

}  // namespace
}  // namespace basalt::storage
