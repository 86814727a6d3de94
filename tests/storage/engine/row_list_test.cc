#include "storage/memstore/row_list.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <thread>

namespace basalt::storage {
namespace {

std::optional<std::string> KeyOf(const RowList::Row* row) {
  return row != nullptr ? std::optional<std::string>(row->key()) : std::nullopt;
}

// Few different bytes and long shared starts, so that many keys are prefixes of others and abbreviate alike.
std::string AwkwardKey(std::mt19937& random) {
  std::string key((random() % 3) * 11, 'p');
  for (size_t length = random() % 14; length > 0; --length) key += "\0\1a\xff"[random() % 4];
  return key;
}

void ExpectSameAsSet(const std::vector<std::string>& keys, std::mt19937& random) {
  RowList list;
  std::set<std::string> model;
  for (const std::string& key : keys) {
    ASSERT_EQ(list.FindOrAdd(key).key(), key);
    model.insert(key);
    const std::string probe = random() % 2 == 0 ? AwkwardKey(random) : keys[random() % keys.size()];
    const auto next = model.lower_bound(probe);
    const RowList::Gap gap = list.Find(probe);
    ASSERT_EQ(KeyOf(gap.after), next != model.end() ? std::optional(*next) : std::nullopt);
    ASSERT_EQ(KeyOf(gap.before), next != model.begin() ? std::optional(*std::prev(next)) : std::nullopt);
  }
  std::vector<std::string> listed;
  for (const RowList::Row* row = list.First(); row != nullptr; row = row->next())
    listed.emplace_back(row->key());
  EXPECT_EQ(listed, std::vector(model.begin(), model.end()));
  EXPECT_EQ(KeyOf(list.Find(std::nullopt).before), *model.rbegin());
}

TEST(RowList, AgreesWithASetInAnyOrderOfArrival) {
  std::mt19937 random(1);
  std::vector<std::string> keys(40'000);
  for (std::string& key : keys) key = AwkwardKey(random);
  ExpectSameAsSet(keys, random);
  std::ranges::sort(keys);
  ExpectSameAsSet(keys, random);
  std::ranges::reverse(keys);
  ExpectSameAsSet(keys, random);
}

TEST(RowList, AReaderFindsEveryAddedRowWhileTheWriterGoesOn) {
  std::mt19937 random(2);
  std::vector<std::string> keys(300'000);
  for (size_t index = 0; index < keys.size(); ++index)
    keys[index] = index % 2 == 0 ? fmt::format("row{:09}", index) : AwkwardKey(random);

  RowList list;
  std::atomic<size_t> added = 0;
  const std::jthread writer([&] {
    for (const std::string& key : keys) {
      list.FindOrAdd(key);
      ++added;
    }
  });
  for (size_t known = 0; known < keys.size(); known = added) {
    // The newest rows lie where the tree is changing.
    const size_t first = known - std::min<size_t>(known, 8);
    list.PrefetchRows(RowsToPrefetch(keys.begin() + first, keys.begin() + known + 1));
    for (size_t index = first; index < known; ++index) {
      const RowList::Gap gap = list.Find(keys[index]);
      ASSERT_EQ(KeyOf(gap.after), keys[index]);
      ASSERT_LT(KeyOf(gap.before), keys[index]);
    }
  }
}

}  // namespace
}  // namespace basalt::storage
