#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/status.h"

namespace basalt {

// An event loop must not wait for a disk, so it passes kNoWait and may get kWouldBlock.
enum class IoMode : uint8_t { kMayWait, kNoWait };

// Thread-safe.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  virtual uint64_t size() const = 0;
  // Fills all of `into`. A file that ends too soon is kCorruption.
  virtual Status ReadAt(uint64_t offset, std::span<char> into, IoMode mode) const = 0;
};

// Written once, from start to end, by one thread at a time. It buffers nothing, so append in large pieces.
class WritableFile {
 public:
  virtual ~WritableFile() = default;

  // After OK the bytes survive the death of this process.
  virtual Status Append(std::string_view bytes) = 0;
  // After OK they survive a power cut, provided that the file's name does. Never call it again after it has
  // failed: the system may have dropped the bytes and would then report success.
  virtual Status Sync() = 0;
  // A hint, after Sync, that nobody will read or write the file soon.
  virtual void LeaveCache() {}
};

struct FolderEntry {
  std::string name;
  bool is_folder = false;
};

// What POSIX and HDFS both offer: no links, and no reopening for append. A name that was created, renamed or
// removed survives a power cut only after SyncFolder. A missing path is kNotFound, and every error names its
// path. Thread-safe.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual Result<std::unique_ptr<ReadableFile>> Open(const std::string& path) = 0;
  // kAlreadyExists if the path is taken. Fencing relies on it never making the parent folder.
  virtual Result<std::unique_ptr<WritableFile>> Create(const std::string& path) = 0;
  // Like Create, but gives the new name to the file at `used_path` and writes over it from its start, so that
  // Sync has no space to allocate. The old bytes stay past those that are written.
  virtual Result<std::unique_ptr<WritableFile>> Recycle(const std::string& used_path,
                                                        const std::string& path) = 0;

  // Of a file or a folder. Atomic; kAlreadyExists instead of replacing.
  virtual Status Rename(const std::string& from, const std::string& to) = 0;
  // Of a file, or of a folder with all that it holds.
  virtual Status Remove(const std::string& path) = 0;
  // With its parents, durably. A folder that exists is fine.
  virtual Status CreateFolder(const std::string& path) = 0;
  virtual Status SyncFolder(const std::string& path) = 0;

  virtual Result<bool> Exists(const std::string& path) = 0;
  // In order of name.
  virtual Result<std::vector<FolderEntry>> List(const std::string& folder) = 0;
  virtual Result<uint64_t> FreeBytes(const std::string& folder) = 0;
};

Result<std::string> ReadWholeFile(FileSystem& file_system, const std::string& path);
// Creates, fills and syncs a file. Its folder is not synced.
Status WriteWholeFile(FileSystem& file_system, const std::string& path, std::string_view bytes);

}  // namespace basalt
