#pragma once

// What each NAME_fuzz.cc defines, and what they share.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/cell.h"
#include "basalt/status.h"
#include "filesystem/memory_file_system.h"

namespace basalt::fuzz {

// Inputs that the parser accepts.
std::vector<std::string> Seeds();
// Any error is fine. A crash, a sanitizer's report, a broken invariant or a hang is not.
Status Parse(std::string_view input);

// Reads every byte, so that AddressSanitizer sees a view that leads astray.
void Touch(std::string_view bytes);
void Touch(const CellView& cell);

// Of every type, one with a TTL, in one row and in its order.
std::vector<CellView> SampleCells();

inline constexpr const char* kPath = "/file";
// It has those bytes at kPath.
std::unique_ptr<MemoryFileSystem> DiskWith(std::string_view bytes);

}  // namespace basalt::fuzz
