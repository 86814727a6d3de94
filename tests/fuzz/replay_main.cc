// A target without libFuzzer: its seeds must be accepted, and damaged copies of them must do no harm.

#include <fmt/core.h>

#include <cstdlib>
#include <random>

#include "common/log.h"
#include "tests/fuzz/target.h"

int main() {
  constexpr int kCopiesOfEachSeed = 500;
  basalt::SetLogLevel(basalt::LogLevel::kOff);
  std::mt19937 random(1);
  int refused = 0;
  for (const std::string& seed : basalt::fuzz::Seeds()) {
    if (const basalt::Status parsed = basalt::fuzz::Parse(seed); !parsed.ok()) {
      fmt::print("a seed of {} bytes is refused: {}\n", seed.size(), parsed.message());
      return EXIT_FAILURE;
    }
    for (int copy = 0; copy < kCopiesOfEachSeed; ++copy) {
      std::string damaged = seed;
      for (int changes = copy % 4; changes >= 0; --changes)
        damaged[random() % seed.size()] = static_cast<char>(random());
      if (copy % 10 == 0) damaged.resize(random() % seed.size());
      if (!basalt::fuzz::Parse(damaged).ok()) ++refused;
    }
  }
  fmt::print("{} damaged inputs were refused\n", refused);
  return refused > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
