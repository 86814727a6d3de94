#include "basalt/future.h"

#include <gtest/gtest.h>

namespace basalt {
namespace {

TEST(FutureDeathTest, AWaitOnTheClientsThreadStopsTheProcessAndSaysWhy) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Promise<int> never_kept;
  EXPECT_DEATH((internal::ForbidWaitingOnThisThread(), never_kept.future().Get()), "callback.*Async");
}

}  // namespace
}  // namespace basalt
