// Disks that are too full for their writers. tests/disks does the same to a real server.

#include <gmock/gmock.h>

#include <future>
#include <random>
#include <thread>

#include "tests/storage/engine/test_engine.h"

namespace basalt::storage {
namespace {

using namespace std::chrono_literals;
using testing::SizeIs;

std::string Incompressible(size_t size) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

class FullDiskTest : public testing::Test, public TestEngine {
 protected:
  void AwaitRefusal() const {
    const Instant deadline = SystemClock().Steady() + 60s;
    while (engine->CheckHealth().ok() && SystemClock().Steady() < deadline) std::this_thread::sleep_for(1ms);
    ASSERT_TRUE(Fails(engine->CheckHealth(), ErrorCode::kNoSpace, "/root"));
  }
};

TEST_F(FullDiskTest, ALogWithNoSpaceWaitsForSome) {
  options.on_fatal_error = [](const Status& error) { ADD_FAILURE() << error.message(); };
  ASSERT_OK(Start());
  ASSERT_OK(Put("before", "q", "v"));
  file_system->SetCapacity(1000);
  std::future<Status> waiting =
      std::async(std::launch::async, [&] { return Put("waits", "q", std::string(5000, 'v')); });
  AwaitRefusal();
  EXPECT_TRUE(Fails(Put("refused", "q", "v"), ErrorCode::kNoSpace));
  EXPECT_TRUE(Fails(engine->CloseRegion(*region), ErrorCode::kNoSpace));
  EXPECT_THAT(Must(Scan()), SizeIs(1));

  file_system->SetCapacity(1 << 20);
  ASSERT_OK(waiting.get());
  ASSERT_OK(Put("after", "q", "v"));
  ASSERT_OK(PowerCut());
  EXPECT_THAT(Must(Scan()), SizeIs(3));
}

TEST_F(FullDiskTest, ALogWithNoSpaceGivesUpWhenTheProcessIsToStop) {
  const auto is_stopping = std::make_shared<std::atomic<bool>>();
  options.is_stopping = [is_stopping] { return is_stopping->load(); };
  ASSERT_OK(Start());
  ASSERT_OK(Put("before", "q", "v", 1));
  file_system->SetCapacity(1000);
  std::future<Status> waiting =
      std::async(std::launch::async, [&] { return Put("waits", "q", std::string(5000, 'v')); });
  AwaitRefusal();
  *is_stopping = true;
  EXPECT_TRUE(Fails(waiting.get(), ErrorCode::kNoSpace));

  file_system->SetCapacity(1 << 20);
  ASSERT_OK(PowerCut());
  EXPECT_THAT(Must(Scan()), testing::ElementsAre("before/f:q@1=v"));
}

TEST_F(FullDiskTest, WritersThatOutrunTheChecksLeaveRoomToFlush) {
  options.reserved_disk_bytes = 1 << 20;
  file_system->SetCapacity(8 << 20);
  ASSERT_OK(Start());
  ASSERT_OK(engine->Maintain());
  EXPECT_TRUE(Fails(Put("huge", "q", Incompressible(5 << 20)), ErrorCode::kNoSpace, "/root"));
  const std::string value = Incompressible(100'000);
  size_t rows = 0;
  Status status;
  while ((status = Put(std::to_string(rows), "q", value)).ok()) ++rows;
  EXPECT_TRUE(Fails(status, ErrorCode::kRegionTooBusy, "nearly full"));
  EXPECT_GT(rows, 30);
  ASSERT_OK(engine->CloseRegion(*region));
  ASSERT_OK(PowerCut());
  EXPECT_THAT(Must(Scan()), SizeIs(rows));
}

TEST(RowLimitTest, ARowBeyondItIsRefusedWholeAndReadInBatches) {
  TestEngine test;
  test.options.max_row_bytes = 10'000;
  ASSERT_OK(test.Start());
  for (int column = 0; column < 20; ++column)
    ASSERT_OK(test.Put("r", std::to_string(column), std::string(1000, 'v')));
  EXPECT_TRUE(Fails(test.Get("r"), ErrorCode::kRowTooBig, "10000 bytes"));
  EXPECT_THAT(Must(test.Scan({.batch_size = 5})), SizeIs(20));
}

}  // namespace
}  // namespace basalt::storage
