#include "storage/storefile/bloom_filter.h"

#include "common/prefetch.h"

namespace basalt::storage {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kBitsPerKey = 10;
constexpr int kProbes = 6;

// The high half of the hash picks the line.
size_t OffsetOfLine(size_t filter_bytes, uint64_t hash) {
  return (((hash >> 32) * (filter_bytes / kLineBytes)) >> 32) * kLineBytes;
}

// Calls probe(byte offset in the line, bit mask) for each bit.
template <typename Probe>
void ProbeLine(uint64_t hash, Probe probe) {
  auto state = static_cast<uint32_t>(hash);
  for (int count = 0; count < kProbes; ++count, state *= 0x9E3779B9U) {
    const uint32_t bit = state >> 23;
    probe(bit / 8, static_cast<char>(1U << (bit % 8)));
  }
}

}  // namespace

std::string BuildBloomFilter(std::span<const uint64_t> hashes) {
  std::string filter(((hashes.size() * kBitsPerKey / 8 / kLineBytes) + 1) * kLineBytes, '\0');
  for (const uint64_t hash : hashes) {
    char* const line = filter.data() + OffsetOfLine(filter.size(), hash);
    ProbeLine(hash, [&](size_t offset, char mask) { line[offset] |= mask; });
  }
  return filter;
}

BloomProbe::BloomProbe(std::string_view filter, uint64_t hash) : hash_(hash) {
  if (filter.size() < kLineBytes) return;
  line_ = filter.data() + OffsetOfLine(filter.size(), hash);
  Prefetch({line_, kLineBytes});
}

bool BloomProbe::MayContain() const {
  if (line_ == nullptr) return answer_;
  // A branch on each bit would often be mispredicted.
  bool has_all = true;
  ProbeLine(hash_, [&](size_t offset, char mask) { has_all &= (line_[offset] & mask) != 0; });
  return has_all;
}

}  // namespace basalt::storage
