#include "server/machine.h"

#include <absl/strings/str_split.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <vector>

#include "common/errors.h"

namespace basalt::server {
namespace {

// The lowest number in `file` of the group and of those above it. A group with no limit holds "max".
uint64_t LowestLimit(const std::string& mount, std::string group, const std::string& file, uint64_t lowest) {
  for (;; group.resize(group.rfind('/'))) {
    if (uint64_t limit = 0; std::ifstream(fmt::format("{}{}/{}", mount, group, file)) >> limit) {
      lowest = std::min(lowest, limit);
    }
    if (!group.starts_with('/')) return lowest;
  }
}

// RLIM_INFINITY if there is none.
uint64_t AddressSpaceLimit() {
  uint64_t lowest = RLIM_INFINITY;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) lowest = std::min<uint64_t>(lowest, limit.rlim_cur);
  }
  return lowest;
}

}  // namespace

uint64_t UsableMemoryBytes(const std::string& root) {
  uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // These also count stacks, code and what the allocator has mapped and does not use.
  bytes = std::min(bytes, AddressSpaceLimit() / 2);
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is "id:controllers:group". Version 2 of control groups names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    if (parts[1].empty()) {
      // Past the second a process is not killed, but it crawls.
      for (const char* file : {"memory.max", "memory.high"})
        bytes = LowestLimit(root + "/sys/fs/cgroup", parts[2], file, bytes);
    }
    if (parts[1] == "memory")
      bytes = LowestLimit(root + "/sys/fs/cgroup/memory", parts[2], "memory.limit_in_bytes", bytes);
  }
  return bytes;
}

void FitStacksToAddressSpace() {
  // A server may have a hundred threads, and by default each takes 8 MiB of addresses.
  constexpr size_t kStackBytes = 1 << 20;
  if (AddressSpaceLimit() == RLIM_INFINITY) return;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void RaiseOpenFileLimit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

Result<std::string> AbsolutePath(const std::string& path) {
  std::error_code error;
  std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (!error) absolute = std::filesystem::weakly_canonical(absolute, error);
  if (error) return Error(ErrorCode::kIoError, "{}: {}", path, error.message());
  return (absolute.has_filename() ? absolute : absolute.parent_path()).string();
}

}  // namespace basalt::server
