#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "basalt/schema.h"

namespace basalt::ycsb {

struct Options {
  // "load", or the letter of a workload. Those that insert come last, so that the others see the same table.
  std::vector<std::string> phases = {"load", "a", "b", "c", "f", "d", "e"};
  std::string table = "basalt_bench";
  uint64_t rows = 100'000;
  uint32_t fields = 10;
  uint32_t value_bytes = 100;
  uint32_t regions = 4;
  // HBase's default, so that both kinds of server do the same work.
  Durability durability = Durability::kSyncWal;

  double seconds = 10;
  // Operations a second. With 0, each that ends is followed by another.
  double rate = 0;
  uint32_t concurrency = 32;
  uint32_t connections = 1;
  bool uniform = false;
};

}  // namespace basalt::ycsb
