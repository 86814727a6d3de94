// Wrong bytes: which regions they cost, and how their checksums give them away.

#include <gmock/gmock.h>

#include <random>

#include "common/coding.h"
#include "common/hash.h"
#include "storage/repair/mend.h"
#include "storage/wrong_byte.h"
#include "tests/storage/engine/test_engine.h"

namespace basalt::storage {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

std::string RandomBytes(std::mt19937& random, size_t size) {
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

TEST(WrongByteTest, EitherChecksumFindsOneAndMakesNothingOfMany) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    SCOPED_TRACE(round);
    const uint32_t seed = random();
    std::string written = RandomBytes(random, 8 + (random() % 200));
    AppendBigEndian(written, Crc32c(written, seed));
    const uint64_t crc64 = Crc64(written);
    EXPECT_FALSE(FindWrongByte(written, crc64) || FindWrongByteBeforeCrc32c(written, seed));

    std::string damaged = written;
    WrongByte{random() % written.size(), static_cast<uint8_t>(1 + (random() % 255))}.MendIn(damaged);
    for (const auto& found : {FindWrongByte(damaged, crc64), FindWrongByteBeforeCrc32c(damaged, seed)}) {
      std::string mended = damaged;
      found.value().MendIn(mended);
      ASSERT_EQ(mended, written);
    }
    damaged.replace(0, 8, RandomBytes(random, 8));
    EXPECT_FALSE(FindWrongByte(damaged, crc64) || FindWrongByteBeforeCrc32c(damaged, seed));
  }
}

TEST(WrongByteTest, Crc32cGuessesNothingWhereWiderDamageCouldOftenLookTheSame) {
  std::mt19937 random(2);
  const auto is_found = [&](size_t size, uint8_t flipped_bits) {
    std::string bytes = RandomBytes(random, size);
    AppendBigEndian(bytes, Crc32c(bytes));
    WrongByte{size / 2, flipped_bits}.MendIn(bytes);
    return FindWrongByteBeforeCrc32c(bytes, 0).has_value();
  };
  EXPECT_TRUE(is_found(8 << 10, 0x10));
  EXPECT_FALSE(is_found(8 << 10, 0x11));
  EXPECT_FALSE(is_found(64 << 10, 0x10));
}

class DamageTest : public testing::Test, public TestEngine {
 protected:
  std::string OnlyFile(const std::string& folder, std::string_view ending) const {
    const std::vector<std::string> paths = FilesIn(folder, ending);
    EXPECT_THAT(paths, SizeIs(1));
    return paths.at(0);
  }
};

TEST_F(DamageTest, ABitInEachByteOfAStoreFileAndOfAManifestCanBeMended) {
  options.block_bytes = 240;
  ASSERT_OK(Start());
  for (int row = 0; row < 30; ++row) ASSERT_OK(Put(std::to_string(row), "q", std::string(row * 3, 'v')));
  ASSERT_OK(region->Flush());
  for (const auto& [ending, mend] : {std::pair(".store", &MendStoreFile), {".manifest", &MendSealedFile}}) {
    const std::string written =
        Must(ReadWholeFile(*file_system, OnlyFile(layout.RegionFolder(info.EncodedName()), ending)));
    for (size_t offset = 0; offset < written.size(); ++offset) {
      std::string content = written;
      WrongByte{offset, static_cast<uint8_t>(1 << (offset % 8))}.MendIn(content);
      mend(content);
      ASSERT_TRUE(content == written) << ending << " " << offset;
    }
  }
}

TEST_F(DamageTest, AWrongByteInALogCostsAtMostTheRegionWhoseEditItIsIn) {
  const RegionInfo other{info.table, {}, 2};
  ASSERT_OK(Start());
  ASSERT_OK(Put("own", "q", "v", 1));
  region = Must(Open(other));
  ASSERT_OK(Put("other", "q", "v", 1));
  const std::string dead_server = options.server;
  region.reset();
  engine.reset();
  ASSERT_OK(FenceServer(*file_system, layout, dead_server));
  const auto killed = file_system->AfterProcessKill();
  const std::string path = OnlyFile(layout.FencedLogFolder(dead_server), ".log");

  std::map<std::string, int> refusals;
  for (uint64_t byte = 0; byte < Must(killed->Open(path))->size(); ++byte) {
    SCOPED_TRACE(byte);
    const auto disk = killed->AfterProcessKill();
    disk->FlipBit(path, (byte * 8) + (byte % 8));
    options.server = "successor";
    const auto successor = Must(Engine::Start(*disk, clock, options));
    const std::vector<RegionOpening> openings = {{info, schema, 100}, {other, schema, 100}};
    const auto opened = successor->OpenRegions(openings);
    ASSERT_TRUE(opened[0].ok() || opened[1].ok());
    for (const auto& [index, row] : {std::pair<size_t, std::string>(0, "own"), {1, "other"}}) {
      if (opened[index].ok()) {
        ASSERT_THAT(Must(ScanOf(**opened[index])), ElementsAre(row + "/f:q@1=v"));
      } else {
        ASSERT_TRUE(Fails(opened[index], ErrorCode::kCorruption, path));
        ++refusals[row];
      }
    }
  }
  EXPECT_THAT(refusals, SizeIs(2));
}

TEST_F(DamageTest, AWrongByteInTheLastWriteIsNotTakenForATornTail) {
  ASSERT_OK(Start());
  ASSERT_OK(Put("r", "q", "the-last-value", 1));
  // Without the empty group that the log adds later, as proof of the sync.
  const std::string path = OnlyFile(layout.LogFolder(options.server), ".log");
  std::string content = Must(ReadWholeFile(*file_system, path));
  content.resize(content.find("the-last-value") + std::string_view("the-last-value").size());
  content.back() = '?';
  auto killed = file_system->AfterProcessKill();
  ASSERT_OK(killed->Remove(path));
  ASSERT_OK(WriteWholeFile(*killed, path, content));
  ASSERT_OK(StartOn(std::move(killed)));
  EXPECT_THAT(Must(Scan()), ElementsAre("r/f:q@1=the-last-value"));
}

}  // namespace
}  // namespace basalt::storage
