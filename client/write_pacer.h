#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "basalt/cell.h"
#include "common/clock.h"

namespace basalt::client {

// Servers stamp writes in milliseconds, and a second write to a cell in one millisecond replaces the first.
// HBase's shell and ThriftServer are slow enough for programs to expect a version from each. This holds back
// just those writes, and never one that overlaps the other in time. For one thread.
class WritePacer {
 public:
  // Hashes. A collision costs only a needless pause.
  using Cells = std::vector<size_t>;

  explicit WritePacer(const Clock& clock) : clock_(clock) {}

  // Keeps only the first few hundred, since a larger call takes a millisecond anyway.
  static void Add(std::string_view table, const CellView& cell, Cells& cells);

  // The time until a millisecond has passed since any of `cells` was acknowledged. Mostly zero.
  std::chrono::microseconds PauseFor(std::span<const size_t> cells) const;
  void Acknowledged(std::span<const size_t> cells);

 private:
  const Clock& clock_;
  absl::flat_hash_map<size_t, Instant> free_from_;
  Instant next_sweep_;
};

}  // namespace basalt::client
