#pragma once

#include <atomic>
#include <cstdint>

namespace basalt {

// Makes `value` at least `least`, and returns whether it was less.
inline bool RaiseTo(std::atomic<uint64_t>& value, uint64_t least) {
  uint64_t seen = value;
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
  return seen < least;
}

}  // namespace basalt
