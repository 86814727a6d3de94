#pragma once

#include <atomic>
#include <type_traits>

namespace basalt {

// Makes `value` at least `least`, and returns whether it was less.
template <typename Number>
bool RaiseTo(std::atomic<Number>& value, std::type_identity_t<Number> least) {
  Number seen = value;
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
  return seen < least;
}

}  // namespace basalt
