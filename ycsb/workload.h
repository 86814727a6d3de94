#pragma once

// The rows and the core workloads of the Yahoo! Cloud Serving Benchmark (Cooper et al., 2010).

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/writes.h"

namespace basalt::ycsb {

inline constexpr std::string_view kFamily = "f";

// The shares of the operations. The rest are reads of one row.
struct Workload {
  std::string_view name;
  double updates = 0;
  double inserts = 0;
  double scans = 0;
  double reads_with_update = 0;
  bool prefers_latest = false;
};

// Null if there is none of that name.
const Workload* FindWorkload(std::string_view name);

// Ranks from 0, of which rank r comes up in proportion to 1 / (r + 1)^0.99; by the method of Gray et al.,
// 1994.
class Zipfian {
 public:
  explicit Zipfian(uint64_t ranks);

  // `uniform` lies in [0, 1).
  uint64_t RankAt(double uniform) const;

 private:
  const uint64_t ranks_;
  const double total_;
  const double eta_;
};

// Spreads neighbouring numbers over all 64 bits.
uint64_t Scatter(uint64_t number);
std::string KeyOf(uint64_t row_number);

// Makes puts of random text. Thread-safe.
class Records {
 public:
  Records(uint32_t fields, uint32_t value_bytes, Durability durability);

  size_t fields() const { return qualifiers_.size(); }
  Put WholeRow(uint64_t row_number) const;
  Put OneField(uint64_t row_number, uint64_t random) const;

 private:
  std::string_view ValueAt(uint64_t random) const;

  const uint32_t value_bytes_;
  const Durability durability_;
  std::vector<std::string> qualifiers_;
  std::string text_;
};

}  // namespace basalt::ycsb
