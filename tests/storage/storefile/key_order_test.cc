#include "storage/key_order.h"

#include <gmock/gmock.h>

#include <random>

#include "storage/storefile/row_guide.h"

namespace basalt::storage {
namespace {

// From few letters, so that keys often agree for long, or one begins another.
std::string RandomKey(std::mt19937& random, std::string_view prefix) {
  constexpr std::string_view kLetters("\0\x7F\x80\xFF", 4);
  std::string key(prefix.substr(0, random() % 4 == 0 ? random() % (prefix.size() + 1) : prefix.size()));
  for (size_t left = random() % 12; left > 0; --left) key += kLetters[random() % (random() % 2 == 0 ? 4 : 1)];
  return key;
}

TEST(KeyOrderTest, IsThatOfUnsignedBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 100'000; ++round) {
    const std::string prefix(random() % 70, 'p');
    const std::string a = RandomKey(random, prefix);
    const std::string b = RandomKey(random, prefix);
    ASSERT_EQ(Precedes(a, b), a < b);
    ASSERT_EQ(CompareKeys(a, b) > 0, a > b);
    ASSERT_EQ(SameKey(a, b), a == b);
  }
}

TEST(RowGuideTest, LeavesOutOnlyRowsThatAreOnTheRightSide) {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    const std::string prefix(round % 10 == 0 ? 300 : random() % 20, 'p');
    std::vector<std::string> rows(random() % 70);
    for (std::string& row : rows)
      row = round % 2 == 0 ? RandomKey(random, prefix) : prefix + RandomKey(random, "");
    std::ranges::sort(rows);
    const RowGuide guide(rows.size(), [&](size_t index) -> std::string_view { return rows[index]; });
    for (int search = 0; search < 20; ++search) {
      const std::string row = RandomKey(random, prefix);
      const auto equal = std::ranges::equal_range(rows, row);
      const Stretch stretch = guide.Narrow(row);
      ASSERT_LE(stretch.first, static_cast<size_t>(equal.begin() - rows.begin()));
      ASSERT_GE(stretch.last, static_cast<size_t>(equal.end() - rows.begin()));
      ASSERT_LE(stretch.last, rows.size());
    }
  }
}

TEST(RowGuideTest, NeedsNoKeyWhereRowsDifferSoonAfterTheirPrefix) {
  const std::vector<std::string> rows = {"a long prefix 10", "a long prefix 20", "a long prefix 30"};
  const RowGuide guide(rows.size(), [&](size_t index) -> std::string_view { return rows[index]; });
  EXPECT_THAT(guide.Narrow("a long prefix 25"), testing::FieldsAre(2, 2));
  EXPECT_THAT(guide.Narrow("a long prefix 20"), testing::FieldsAre(1, 2));
}

}  // namespace
}  // namespace basalt::storage
