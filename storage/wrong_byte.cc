// The XOR of the stored and the computed CRC depends only on the bits that changed: it is what the CRC's
// shift register makes of them on its way to the end. So run the register backwards from there, a byte at a
// time. Where all that is left lies in its lowest byte, the change came in.

#include "storage/wrong_byte.h"

#include <isa-l/crc64.h>

#include <bit>
#include <limits>
#include <vector>

#include "common/coding.h"
#include "common/hash.h"

namespace basalt::storage {
namespace {

// With their bits reversed, as these CRCs shift to the right.
constexpr uint32_t kCastagnoliPolynomial = 0x82F63B78;
constexpr uint64_t kEcmaPolynomial = 0xC96C5795D7870F42;

constexpr size_t kMostBytesToFindAByteIn = 256;
constexpr size_t kMostBytesToFindABitIn = 32 << 10;

template <typename Word>
std::vector<WrongByte> Explanations(Word difference, Word polynomial, size_t size) {
  constexpr int kTopBit = std::numeric_limits<Word>::digits - 1;
  std::vector<WrongByte> found;
  for (size_t offset = size; difference != 0 && offset-- > 0;) {
    for (int bit = 0; bit < 8; ++bit) {
      const Word shifted_out = difference >> kTopBit;
      difference = ((difference ^ (polynomial * shifted_out)) << 1) | shifted_out;
    }
    if (difference <= 0xFF) found.push_back({offset, static_cast<uint8_t>(difference)});
  }
  return found;
}

std::optional<WrongByte> OnlyOneOf(const std::vector<WrongByte>& found) {
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

}  // namespace

uint64_t Crc64(std::string_view bytes) {
  return crc64_ecma_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::optional<WrongByte> FindWrongByte(std::string_view bytes, uint64_t crc64) {
  return OnlyOneOf(Explanations(Crc64(bytes) ^ crc64, kEcmaPolynomial, bytes.size()));
}

std::optional<WrongByte> FindWrongByteBeforeCrc32c(std::string_view bytes, uint32_t seed) {
  if (bytes.size() < sizeof(uint32_t) || bytes.size() > kMostBytesToFindABitIn) return std::nullopt;
  const size_t covered = bytes.size() - sizeof(uint32_t);
  const uint32_t difference =
      Crc32c(bytes.substr(0, covered), seed) ^ LoadBigEndian<uint32_t>(bytes.data() + covered);
  if (difference == 0) return std::nullopt;
  std::vector<WrongByte> found = Explanations(difference, kCastagnoliPolynomial, covered);
  // The checksum itself may be what has changed.
  const int byte_from_end = std::countr_zero(difference) / 8;
  if (const uint32_t bits = difference >> (8 * byte_from_end); bits <= 0xFF)
    found.push_back({bytes.size() - 1 - byte_from_end, static_cast<uint8_t>(bits)});
  if (found.size() > 1 || bytes.size() > kMostBytesToFindAByteIn)
    std::erase_if(found, [](const WrongByte& wrong) { return !std::has_single_bit(wrong.flipped_bits); });
  return OnlyOneOf(found);
}

}  // namespace basalt::storage
