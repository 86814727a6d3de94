#include "common/freed_memory.h"

#include <jemalloc/jemalloc.h>

// Tests and sanitized builds have another allocator.
#pragma weak mallctl

namespace basalt {

void ReturnFreedMemory() {
  static_assert(MALLCTL_ARENAS_ALL == 4096);
  if (mallctl != nullptr) mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);
}

}  // namespace basalt
