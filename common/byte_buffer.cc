#include "common/byte_buffer.h"

#include <algorithm>

namespace basalt {

void ByteBuffer::Grow(size_t needed) {
  // A few bytes mostly follow a large value, and would have it copied into twice the room.
  constexpr size_t kLargeBytes = 1 << 20;
  if (needed > kLargeBytes) needed += needed / 256;
  capacity_ = std::max({needed, capacity_ * 2, size_t{256}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
  PutBytes(larger.get(), view());
  bytes_ = std::move(larger);
}

}  // namespace basalt
