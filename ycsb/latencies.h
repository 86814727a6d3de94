#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace basalt::ycsb {

// Counts durations from a microsecond to an hour, to within a hundredth of each.
class Latencies {
 public:
  void Add(std::chrono::nanoseconds latency);
  void Include(const Latencies& other);

  uint64_t count() const { return count_; }
  // Within which this share of them lies; 0 if there are none.
  double Milliseconds(double share) const;

 private:
  std::array<uint64_t, 2220> buckets_{};
  uint64_t count_ = 0;
};

}  // namespace basalt::ycsb
