#pragma once

// A cell's tags as HBase writes them, in cell blocks and in exports: each is a 16-bit length, a type and
// bytes.

#include <cstdint>
#include <string_view>

#include "basalt/cell.h"
#include "basalt/status.h"

namespace basalt::rpc {

inline constexpr size_t kTtlTagBytes = sizeof(uint16_t) + 1 + sizeof(int64_t);

// Writes kTtlTagBytes, and returns their end.
char* PutTtlTag(char* to, int64_t ttl_ms);
// Sets the cell's TTL if there is one, also when it answers kUnsupported for a tag of another type.
Status ParseTags(std::string_view tags, CellView& cell);

}  // namespace basalt::rpc
