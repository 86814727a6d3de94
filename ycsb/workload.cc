#include "ycsb/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/hash.h"

namespace basalt::ycsb {
namespace {

constexpr std::array kWorkloads = {
    Workload{.name = "a", .updates = 0.5},
    Workload{.name = "b", .updates = 0.05},
    Workload{.name = "c"},
    Workload{.name = "d", .inserts = 0.05, .prefers_latest = true},
    Workload{.name = "e", .inserts = 0.05, .scans = 0.95},
    Workload{.name = "f", .reads_with_update = 0.5},
};

constexpr double kSkew = 0.99;
// So many that the values of one block seldom overlap, which would let it compress.
constexpr size_t kValueOffsets = 8 << 20;

// The sum of the weights of so many ranks. Past the first thousand, the integral is as good.
double TotalWeight(uint64_t ranks) {
  const uint64_t summed = std::min<uint64_t>(ranks, 1000);
  const auto integral = [](uint64_t to) {
    return std::pow(static_cast<double>(to) + 0.5, 1 - kSkew) / (1 - kSkew);
  };
  double total = integral(ranks) - integral(summed);
  for (uint64_t rank = 1; rank <= summed; ++rank) total += std::pow(static_cast<double>(rank), -kSkew);
  return total;
}

}  // namespace

const Workload* FindWorkload(std::string_view name) {
  const auto* const found = std::ranges::find(kWorkloads, name, &Workload::name);
  return found == kWorkloads.end() ? nullptr : found;
}

Zipfian::Zipfian(uint64_t ranks)
    : ranks_(ranks),
      total_(TotalWeight(ranks)),
      eta_(ranks <= 2 ? 0
                      : (1 - std::pow(2 / static_cast<double>(ranks), 1 - kSkew)) /
                            (1 - (TotalWeight(2) / total_))) {}

uint64_t Zipfian::RankAt(double uniform) const {
  if (uniform * total_ < 1) return 0;
  if (uniform * total_ < 1 + std::pow(0.5, kSkew)) return 1;
  const double rank = static_cast<double>(ranks_) * std::pow((eta_ * uniform) - eta_ + 1, 1 / (1 - kSkew));
  return std::min(static_cast<uint64_t>(rank), ranks_ - 1);
}

uint64_t Scatter(uint64_t number) { return Hash64({reinterpret_cast<const char*>(&number), sizeof(number)}); }

std::string KeyOf(uint64_t row_number) { return fmt::format("{:016x}", Scatter(row_number)); }

Records::Records(uint32_t fields, uint32_t value_bytes, Durability durability)
    : value_bytes_(value_bytes), durability_(durability), text_(kValueOffsets + value_bytes, ' ') {
  for (uint32_t field = 0; field < fields; ++field) qualifiers_.push_back(fmt::format("field{}", field));
  for (size_t at = 0; at < text_.size(); ++at) text_[at] = static_cast<char>(' ' + (Scatter(at) % 95));
}

std::string_view Records::ValueAt(uint64_t random) const {
  return std::string_view(text_).substr(random % kValueOffsets, value_bytes_);
}

Put Records::WholeRow(uint64_t row_number) const {
  Put put(KeyOf(row_number));
  put.WithDurability(durability_)
      .Reserve(fields(), fields() * (kFamily.size() + qualifiers_.back().size() + value_bytes_));
  for (size_t field = 0; field < fields(); ++field)
    put.Add(kFamily, qualifiers_[field], ValueAt(Scatter((row_number * fields()) + field)));
  return put;
}

Put Records::OneField(uint64_t row_number, uint64_t random) const {
  Put put(KeyOf(row_number));
  put.WithDurability(durability_).Add(kFamily, qualifiers_[random % fields()], ValueAt(random / fields()));
  return put;
}

}  // namespace basalt::ycsb
