#include <gtest/gtest.h>

#include <cmath>

#include "ycsb/latencies.h"
#include "ycsb/workload.h"

namespace basalt::ycsb {
namespace {

// The share of evenly spread draws that gives one of the first `first` ranks.
double ShareOfFirst(uint64_t first, uint64_t ranks) {
  constexpr int kDraws = 100'000;
  const Zipfian zipfian(ranks);
  double share = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    if (zipfian.RankAt(static_cast<double>(draw) / kDraws) < first) share += 1.0 / kDraws;
  }
  return share;
}

double WeightOfFirst(uint64_t ranks) {
  double weight = 0;
  for (uint64_t rank = 1; rank <= ranks; ++rank) weight += std::pow(static_cast<double>(rank), -0.99);
  return weight;
}

TEST(ZipfianTest, GivesRanksTheirWeights) {
  for (const uint64_t ranks : {1, 2, 3, 100'000}) {
    EXPECT_NEAR(ShareOfFirst(1, ranks), 1 / WeightOfFirst(ranks), 0.0001) << ranks;
    EXPECT_NEAR(ShareOfFirst(ranks, ranks), 1, 1e-9) << ranks;
  }
  EXPECT_NEAR(ShareOfFirst(1000, 100'000), WeightOfFirst(1000) / WeightOfFirst(100'000), 0.02);
}

TEST(LatenciesTest, PercentilesAreAtMostAHundredthTooHigh) {
  Latencies quick;
  Latencies slow;
  EXPECT_EQ(quick.Milliseconds(0.5), 0);
  for (int count = 1; count <= 1000; ++count)
    (count < 300 ? quick : slow).Add(std::chrono::milliseconds(count));
  quick.Include(slow);
  EXPECT_EQ(quick.count(), 1000);
  for (const double share : {0.001, 0.5, 0.999, 1.0})
    EXPECT_NEAR(quick.Milliseconds(share), share * 1005, share * 5);
}

}  // namespace
}  // namespace basalt::ycsb
