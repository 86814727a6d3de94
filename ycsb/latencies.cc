#include "ycsb/latencies.h"

#include <algorithm>
#include <cmath>

namespace basalt::ycsb {
namespace {

// Bucket b ends at kGrowth^b microseconds.
constexpr double kGrowth = 1.01;

}  // namespace

void Latencies::Add(std::chrono::nanoseconds latency) {
  const double microseconds = std::max(std::chrono::duration<double, std::micro>(latency).count(), 1.0);
  const auto bucket = static_cast<size_t>(std::ceil(std::log(microseconds) / std::log(kGrowth)));
  ++buckets_[std::min(bucket, buckets_.size() - 1)];
  ++count_;
}

void Latencies::Include(const Latencies& other) {
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) buckets_[bucket] += other.buckets_[bucket];
  count_ += other.count_;
}

double Latencies::Milliseconds(double share) const {
  uint64_t seen = 0;
  for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen > 0 && static_cast<double>(seen) >= share * static_cast<double>(count_))
      return std::pow(kGrowth, static_cast<double>(bucket)) / 1000;
  }
  return 0;
}

}  // namespace basalt::ycsb
