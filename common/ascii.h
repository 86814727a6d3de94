#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace basalt {

inline bool IsAscii(std::string_view bytes) {
  uint64_t seen = 0;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    seen |= word;
  }
  for (const char byte : bytes) seen |= static_cast<uint8_t>(byte);
  return (seen & 0x8080808080808080) == 0;
}

}  // namespace basalt
