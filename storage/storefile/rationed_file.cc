#include "storage/storefile/rationed_file.h"

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <utility>

#include "common/errors.h"
#include "filesystem/pipelined_file.h"

namespace basalt::storage {
namespace {

// The limit is the process's, so all of its engines share the count.
std::atomic<int64_t>& HeldFiles() {
  static std::atomic<int64_t> count = 0;
  return count;
}

class RationedFile final : public ReadableFile {
 public:
  RationedFile(FileSystem& file_system, std::string path, std::unique_ptr<ReadableFile> file)
      : file_system_(file_system), path_(std::move(path)), size_(file->size()) {
    if (++HeldFiles() <= sysconf(_SC_OPEN_MAX) / 2) {
      held_ = std::move(file);
    } else {
      --HeldFiles();
    }
  }
  ~RationedFile() override {
    if (held_ != nullptr) --HeldFiles();
  }

  uint64_t size() const override { return size_; }

  Status ReadAt(uint64_t offset, std::span<char> into, IoMode mode) const override {
    if (held_ != nullptr) return held_->ReadAt(offset, into, mode);
    if (mode == IoMode::kNoWait) return {ErrorCode::kWouldBlock, "the file has to be opened"};
    BASALT_ASSIGN(const auto file, file_system_.Open(path_));
    return file->ReadAt(offset, into, mode);
  }

 private:
  FileSystem& file_system_;
  const std::string path_;
  const uint64_t size_;
  std::unique_ptr<ReadableFile> held_;
};

}  // namespace

Result<std::unique_ptr<ReadableFile>> OpenRationed(FileSystem& file_system, const std::string& path) {
  BASALT_ASSIGN(auto file, file_system.Open(path));
  // An open file of HDFS holds no descriptor.
  if (dynamic_cast<LeasingFileSystem*>(&file_system) != nullptr) return file;
  return std::make_unique<RationedFile>(file_system, path, std::move(file));
}

}  // namespace basalt::storage
