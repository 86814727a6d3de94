#include "storage/write_throttle.h"

#include <gmock/gmock.h>

#include "common/thread_pool.h"
#include "storage/flush_timer.h"
#include "tests/storage/engine/test_engine.h"

namespace basalt::storage {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Ge;
using testing::Le;

constexpr int64_t kBudgetBytes = 300'000'000;
// At two thirds of the memstores' share, writers get the speed of flushes.
constexpr int64_t kBacklogBytes = kBudgetBytes / 3;

auto IsAbout(std::chrono::microseconds time) { return AllOf(Ge(time - 10us), Le(time + 10us)); }

class WriteThrottleTest : public testing::Test {
 protected:
  void FallBehind(double nanoseconds_per_byte) {
    budget.ChargeMemstores(kBacklogBytes);
    throttle.SetFlushCost(nanoseconds_per_byte);
  }

  std::chrono::microseconds WaitFor(const std::optional<WriteTurn>& turn) {
    std::chrono::microseconds waited{};
    if (!turn) return waited;
    for (std::chrono::microseconds pause; (pause = throttle.Pause(*turn)) > 0us; waited += pause)
      clock.Advance(pause);
    return waited;
  }

  FakeClock clock;
  MemoryBudget budget{kBudgetBytes};
  WriteThrottle throttle{clock, budget};
};

TEST_F(WriteThrottleTest, WritersShareOneRateAndCannotSaveItUp) {
  FallBehind(100);
  clock.Advance(1h);
  const auto first = throttle.Book(1'000'000);
  const auto second = throttle.Book(2'000'000);
  EXPECT_THAT(WaitFor(first), IsAbout(100ms));
  EXPECT_THAT(WaitFor(second), IsAbout(200ms));
}

TEST_F(WriteThrottleTest, ThoseWhoWaitGoOnceMemoryIsFree) {
  FallBehind(100);
  const auto turn = throttle.Book(9'000'000);
  ASSERT_TRUE(turn);
  EXPECT_LE(throttle.Pause(*turn), 20ms);
  budget.ChargeMemstores(-kBacklogBytes);
  EXPECT_EQ(WaitFor(turn), 0us);
  EXPECT_FALSE(throttle.Book(9'000'000));

  FallBehind(100);
  EXPECT_THAT(WaitFor(throttle.Book(1'000'000)), IsAbout(100ms));
}

TEST_F(WriteThrottleTest, ThoseWhoWaitGainFromAFasterFlush) {
  FallBehind(100);
  const auto turn = throttle.Book(9'000'000);
  throttle.SetFlushCost(10);
  EXPECT_THAT(WaitFor(turn), IsAbout(90ms));
}

TEST_F(WriteThrottleTest, NoWriteWaitsMoreThanASecondOrLeavesADebt) {
  FallBehind(100);
  EXPECT_THAT(WaitFor(throttle.Book(100'000'000)), IsAbout(1s));
  EXPECT_THAT(WaitFor(throttle.Book(1'000'000)), IsAbout(100ms));
}

TEST_F(WriteThrottleTest, ThreadsThatBookAtOnceAllJoinOneQueue) {
  FallBehind(100);
  ParallelFor(1000, 4, [&](size_t) { throttle.Book(1000); });
  EXPECT_THAT(WaitFor(throttle.Book(1'000'000)), IsAbout(200ms));
}

TEST_F(WriteThrottleTest, CompactionsThatLagSlowWritersToTwoMegabytesASecond) {
  throttle.SetCompactionLag(3);
  EXPECT_THAT(WaitFor(throttle.Book(1'000'000)), IsAbout(500ms));
}

// Writers that would send 1 GB/s, before a simulated disk of the given MB/s which flushes as Maintenance
// does.
class SlowDiskTest : public WriteThrottleTest, public testing::WithParamInterface<int> {};

TEST_P(SlowDiskTest, WritersGetMostOfItsSpeedAndNeverReachTheLimit) {
  const int64_t bytes_per_microsecond = GetParam();
  constexpr int64_t kCallBytes = 100'000;
  FlushTimer timer(clock, budget);
  int64_t written = 0;
  std::chrono::microseconds longest_delay{};
  const auto write = [&] {
    throttle.SetFlushCost(timer.NanosecondsPerByte());
    const std::chrono::microseconds delay = WaitFor(throttle.Book(kCallBytes));
    if (delay < 100us) clock.Advance(100us - delay);
    longest_delay = std::max(longest_delay, delay);
    written += kCallBytes;
    return budget.ChargeMemstores(kCallBytes) < budget.memstore_limit();
  };
  for (int flush = 0; flush < 20; ++flush) {
    while (budget.memstore_bytes() <= budget.memstore_limit() / 2) write();
    const auto bytes = static_cast<int64_t>(budget.memstore_bytes());
    ASSERT_OK(timer.Time(bytes, [&] {
      for (const Instant end = clock.Steady() + (1us * (bytes / bytes_per_microsecond));
           clock.Steady() < end;) {
        if (!write())
          return Status(ErrorCode::kRegionTooBusy, "the limit was reached in flush " + std::to_string(flush));
      }
      return Status();
    }));
    budget.ChargeMemstores(-bytes);
  }
  const int64_t microseconds = clock.Steady().time_since_epoch() / 1us;
  EXPECT_GT(written, microseconds * bytes_per_microsecond * 3 / 4);
  EXPECT_LT(longest_delay, 1us * (40 * kCallBytes / bytes_per_microsecond));
}

INSTANTIATE_TEST_SUITE_P(MegabytesPerSecond, SlowDiskTest, testing::Values(2, 10, 50, 300));

}  // namespace
}  // namespace basalt::storage
