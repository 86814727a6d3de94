#include "storage/storefile/bloom_filter.h"

namespace basalt::storage {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kBitsPerKey = 10;
constexpr int kProbes = 6;

// Calls probe(byte offset, bit mask) for each bit. The high half of the hash picks the line.
template <typename Probe>
void ProbeAll(size_t filter_bytes, uint64_t hash, Probe probe) {
  const size_t line = ((hash >> 32) * (filter_bytes / kLineBytes)) >> 32;
  auto state = static_cast<uint32_t>(hash);
  for (int count = 0; count < kProbes; ++count, state *= 0x9E3779B9U) {
    const uint32_t bit = state >> 23;
    probe((line * kLineBytes) + (bit / 8), static_cast<char>(1U << (bit % 8)));
  }
}

}  // namespace

std::string BuildBloomFilter(std::span<const uint64_t> hashes) {
  std::string filter(((hashes.size() * kBitsPerKey / 8 / kLineBytes) + 1) * kLineBytes, '\0');
  for (const uint64_t hash : hashes) {
    ProbeAll(filter.size(), hash, [&](size_t offset, char mask) { filter[offset] |= mask; });
  }
  return filter;
}

bool BloomFilterMayContain(std::string_view filter, uint64_t hash) {
  if (filter.size() < kLineBytes) return true;
  // With no branch on the bits, the processor goes on to the next file's filter while this line is on its
  // way.
  bool has_all = true;
  ProbeAll(filter.size(), hash, [&](size_t offset, char mask) { has_all &= (filter[offset] & mask) != 0; });
  return has_all;
}

}  // namespace basalt::storage
