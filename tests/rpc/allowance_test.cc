#include "rpc/allowance.h"

#include <gtest/gtest.h>

#include <array>
#include <future>
#include <thread>

namespace basalt::rpc {
namespace {

constexpr size_t kMib = 1 << 20;

class AllowanceTest : public testing::Test {
 protected:
  bool GrowOrWait(Claim& claim, size_t bytes) {
    return claim.Grow(bytes, [this] { ++grants_; });
  }

  Allowance allowance_{"key", 10 * kMib};
  Claim first_{&allowance_};
  Claim second_{&allowance_};
  Claim third_{&allowance_};
  int grants_ = 0;
};

TEST_F(AllowanceTest, OneClaimAtATimeOverdrawsAndOnlyIfItWouldWait) {
  EXPECT_TRUE(first_.Grow(8 * kMib));
  EXPECT_FALSE(second_.Grow(3 * kMib));
  EXPECT_FALSE(allowance_.is_crowded());
  EXPECT_TRUE(GrowOrWait(second_, 3 * kMib));
  EXPECT_TRUE(second_.Grow(100 * kMib));
  EXPECT_FALSE(GrowOrWait(third_, 50 * kMib));
  EXPECT_TRUE(allowance_.is_crowded());

  second_.Release();
  EXPECT_EQ(grants_, 1);
  EXPECT_EQ(third_.bytes(), 50 * kMib);
  EXPECT_FALSE(allowance_.is_crowded());
}

TEST_F(AllowanceTest, NobodyOverdrawsWhileCompleteMessagesAreOverTheLimit) {
  first_.Settle(11 * kMib);
  EXPECT_FALSE(GrowOrWait(second_, 20 * kMib));
  EXPECT_TRUE(third_.Grow(kMib)) << "a modest claim has room of its own";
  first_.Settle(10 * kMib);
  EXPECT_EQ(second_.bytes(), 20 * kMib);
}

TEST_F(AllowanceTest, AClaimThatShrinksOverdrawsUntilItsRestFits) {
  EXPECT_TRUE(first_.Grow(8 * kMib));
  EXPECT_TRUE(GrowOrWait(second_, 8 * kMib));
  EXPECT_FALSE(GrowOrWait(third_, 8 * kMib));
  second_.Shrink(4 * kMib);
  EXPECT_EQ(grants_, 0);
  second_.Shrink(2 * kMib);
  EXPECT_EQ(grants_, 1);
}

TEST_F(AllowanceTest, AClaimThatGivesUpLeavesTheLine) {
  first_.Settle(11 * kMib);
  EXPECT_FALSE(GrowOrWait(second_, 2 * kMib));
  second_.Release();
  first_.Release();
  EXPECT_EQ(grants_, 0);
  EXPECT_EQ(allowance_.free_bytes(), 10 * kMib);
}

TEST_F(AllowanceTest, ThreadsThatWaitAreAllServedAndAtMostOneOverdraws) {
  std::atomic<size_t> held = 0;
  const auto work = [&] {
    Claim claim(&allowance_);
    for (int round = 0; round < 3000; ++round) {
      const auto granted = std::make_shared<std::promise<void>>();
      const std::future<void> grant = granted->get_future();
      if (!claim.Grow(6 * kMib, [granted] { granted->set_value(); })) grant.wait();
      EXPECT_LE(++held, 2U);
      std::this_thread::yield();
      --held;
      claim.Release();
    }
  };
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  EXPECT_EQ(allowance_.free_bytes(), 10 * kMib);
  EXPECT_FALSE(allowance_.is_crowded());
}

}  // namespace
}  // namespace basalt::rpc
