#pragma once

// Puts a wrong bit or byte in the contents of files right, as far as wrong_byte.h can find it.
// What is damaged further stays as it is.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "filesystem/file_system.h"
#include "storage/wrong_byte.h"

namespace basalt::storage {

// A manifest, or the description of an export.
void MendSealedFile(std::span<char> content);
// One bit in each block, or one byte in a short one.
void MendStoreFile(std::span<char> content);
// One byte in each group, by the paths of the segments.
std::map<std::string, std::vector<WrongByte>> FindWrongBytesOfLog(FileSystem& file_system,
                                                                  const std::string& folder);

}  // namespace basalt::storage
