#include "client/write_pacer.h"

#include <absl/hash/hash.h>

#include <algorithm>

namespace basalt::client {
namespace {

constexpr size_t kMostCellsOfCall = 256;
constexpr std::chrono::milliseconds kTick(1);
constexpr std::chrono::milliseconds kPauseBetweenSweeps(10);

}  // namespace

void WritePacer::Add(std::string_view table, const CellView& cell, Cells& cells) {
  if (cells.size() < kMostCellsOfCall)
    cells.push_back(absl::HashOf(table, cell.row, cell.family, cell.qualifier));
}

std::chrono::microseconds WritePacer::PauseFor(std::span<const size_t> cells) const {
  const Instant now = clock_.Steady();
  Instant end = now;
  for (const size_t cell : cells) {
    if (const auto found = free_from_.find(cell); found != free_from_.end())
      end = std::max(end, found->second);
  }
  return std::chrono::ceil<std::chrono::microseconds>(end - now);
}

void WritePacer::Acknowledged(std::span<const size_t> cells) {
  const Instant now = clock_.Steady();
  if (now >= next_sweep_) {
    absl::erase_if(free_from_, [now](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + kPauseBetweenSweeps;
  }
  for (const size_t cell : cells) free_from_[cell] = now + kTick;
}

}  // namespace basalt::client
