#pragma once

// What the server needs to know of the machine that it runs on.

#include <cstdint>
#include <string>

#include "basalt/status.h"

namespace basalt::server {

// The machine's memory, or less if the process's control group or one above it has a limit, or its address
// space. `root` goes before the paths of /proc and /sys.
uint64_t UsableMemoryBytes(const std::string& root = "");

// Under a limit on the address space, gives smaller stacks to the threads that start from now on.
void FitStacksToAddressSpace();

// Lifts the limit on open files as far as is allowed: each connection and each store file takes one.
void RaiseOpenFileLimit();

std::string HostName();

// With no slash at its end. The path need not exist.
Result<std::string> AbsolutePath(const std::string& path);

}  // namespace basalt::server
