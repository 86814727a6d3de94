#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <string_view>

namespace basalt::storage {

// Rows that are about to be written. Searching for so many at once hides the wait for memory.
inline constexpr size_t kRowsToPrefetch = 16;
using RowsToPrefetch = absl::InlinedVector<std::string_view, kRowsToPrefetch>;

}  // namespace basalt::storage
