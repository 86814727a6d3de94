// libFuzzer's entry points. If the first argument is a folder, the target's seeds are added to that corpus.

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <tuple>

#include "common/log.h"
#include "tests/fuzz/target.h"

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  basalt::SetLogLevel(basalt::LogLevel::kOff);
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  int number = 0;
  for (const std::string& seed : basalt::fuzz::Seeds())
    std::ofstream(fmt::format("{}/seed-{}", (*argv)[1], number++), std::ios::binary) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  std::ignore = basalt::fuzz::Parse({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
