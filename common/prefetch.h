#pragma once

#include <cstddef>
#include <string_view>

namespace basalt {

// About as much as a core can have on its way from memory at once.
inline constexpr size_t kBytesToPrefetch = 2048;

inline void PrefetchLine(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one without effects, and drops the calls to it.
  asm volatile("");
}

inline void Prefetch(std::string_view bytes) {
  constexpr size_t kCacheLineBytes = 64;
  for (size_t at = 0; at < bytes.size(); at += kCacheLineBytes) PrefetchLine(bytes.data() + at);
  // Bytes that do not start with a line may end in one more.
  if (!bytes.empty()) PrefetchLine(&bytes.back());
}

}  // namespace basalt
