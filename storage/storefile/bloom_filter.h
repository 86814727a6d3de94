#pragma once

// A Bloom filter whose probes for one key all fall in one 64-byte line. About 1% of absent keys pass.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace basalt::storage {

std::string BuildBloomFilter(std::span<const uint64_t> hashes);

// A question to a filter. Asking starts to fetch its line, so ask all filters before taking any answer.
class BloomProbe {
 public:
  // One that needs no filter.
  explicit BloomProbe(bool answer) : answer_(answer) {}
  // The filter must outlive the probe.
  BloomProbe(std::string_view filter, uint64_t hash);

  bool MayContain() const;

 private:
  const char* line_ = nullptr;
  uint64_t hash_ = 0;
  bool answer_ = true;
};

}  // namespace basalt::storage
