#pragma once

// A CRC does not only show that bytes have changed. If just one has, it also tells which and how.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace basalt::storage {

struct WrongByte {
  uint64_t offset = 0;
  uint8_t flipped_bits = 0;

  void MendIn(std::span<char> bytes) const {
    bytes[offset] = static_cast<char>(bytes[offset] ^ flipped_bits);
  }
};

uint64_t Crc64(std::string_view bytes);

// Both find nothing in intact bytes, and hardly ever anything if more than one byte is wrong.

// For `bytes` that should have this Crc64. Wider damage to a megabyte passes for one byte once in 10^10
// times.
std::optional<WrongByte> FindWrongByte(std::string_view bytes, uint64_t crc64);
// For bytes that end in the big-endian Crc32c of the others, begun with `seed`. With only 32 bits to go by,
// it gives no answer that wider damage would lead to more often than once in 16,000 times. So in more than
// 256 bytes it finds only a single flipped bit, and in more than 32 KiB nothing.
std::optional<WrongByte> FindWrongByteBeforeCrc32c(std::string_view bytes, uint32_t seed);

}  // namespace basalt::storage
