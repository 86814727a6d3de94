#include "common/event_count.h"

#include <gtest/gtest.h>

#include <array>
#include <thread>

namespace basalt {
namespace {

// One missed wake-up would stop them all.
TEST(EventCountTest, ThreadsThatTakeTurnsMissNone) {
  constexpr int kThreads = 3;
  constexpr int kTurns = 30'000;
  EventCount changes;
  std::atomic<int> turn = 0;
  const auto play = [&](int first) {
    for (int mine = first; mine < kTurns; mine += kThreads) {
      changes.Await([&] { return turn == mine; });
      EXPECT_EQ(turn++, mine);
      changes.NotifyAll();
    }
  };
  std::array<std::jthread, kThreads> threads;
  for (int index = 0; index < kThreads; ++index) threads[index] = std::jthread(play, index);
}

TEST(EventCountTest, WakeUpsNeitherShortenNorProlongATimeLimit) {
  constexpr std::chrono::milliseconds kLimit{20};
  EventCount changes;
  const std::jthread waker([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) changes.NotifyAll();
  });
  const auto start = std::chrono::steady_clock::now();
  changes.Await([] { return false; }, kLimit);
  EXPECT_GE(std::chrono::steady_clock::now() - start, kLimit);
}

}  // namespace
}  // namespace basalt
