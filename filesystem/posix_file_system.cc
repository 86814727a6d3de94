#include "filesystem/posix_file_system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "common/errors.h"
#include "filesystem/descriptor.h"
#include "filesystem/file_errors.h"
#include "filesystem/space_holding.h"

namespace basalt {
namespace {

class PosixReadableFile final : public ReadableFile {
 public:
  PosixReadableFile(Descriptor file, std::string path, uint64_t size)
      : file_(std::move(file)), path_(std::move(path)), size_(size) {}

  uint64_t size() const override { return size_; }

  Status ReadAt(uint64_t offset, std::span<char> into, IoMode mode) const override {
    if (offset > size_ || into.size() > size_ - offset) return EndsTooSoon(path_, offset, into.size());
    if (mode == IoMode::kNoWait && !into.empty() && !lives_in_memory_) return ReadCached(offset, into);
    return Read(offset, into);
  }

 private:
  Status Read(uint64_t offset, std::span<char> into) const {
    while (!into.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(pread(file_.number(), into.data(), into.size(), offset));
      if (count < 0) return FileError(errno, "read", path_);
      if (count == 0) return EndsTooSoon(path_, offset, into.size());
      offset += count;
      into = into.subspan(count);
    }
    return {};
  }

  Status ReadCached(uint64_t offset, std::span<char> into) const {
    const iovec target{into.data(), into.size()};
    const ssize_t count = TEMP_FAILURE_RETRY(preadv2(file_.number(), &target, 1, offset, RWF_NOWAIT));
    if (count == static_cast<ssize_t>(into.size())) return {};
    if (count >= 0 || errno == EAGAIN) return ReadWouldBlock(path_);
    if (errno != EOPNOTSUPP) return FileError(errno, "read", path_);

    // Of the file systems that refuse the flag, only tmpfs is known to have no disk to wait for.
    struct statfs volume{};
    if (fstatfs(file_.number(), &volume) != 0 || volume.f_type != TMPFS_MAGIC) return ReadWouldBlock(path_);
    lives_in_memory_ = true;
    return Read(offset, into);
  }

  const Descriptor file_;
  const std::string path_;
  const uint64_t size_;
  mutable std::atomic<bool> lives_in_memory_ = false;
};

class PosixWritableFile final : public WritableFile {
 public:
  PosixWritableFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  Status Append(std::string_view bytes) override {
    // The end moves only once all is written, so that the call can be repeated when there is space again.
    uint64_t end = end_;
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(pwrite(file_.number(), bytes.data(), bytes.size(), end));
      if (count < 0) return FileError(errno, "write", path_);
      end += count;
      bytes.remove_prefix(count);
    }
    end_ = end;
    return end_ - written_back_ < kWriteBackBytes ? Status() : WriteBack();
  }

  Status Sync() override {
    if (TEMP_FAILURE_RETRY(fdatasync(file_.number())) != 0) return FileError(errno, "sync", path_);
    on_disk_ = written_back_ = end_;
    return {};
  }

  void LeaveCache() override { posix_fadvise(file_.number(), 0, 0, POSIX_FADV_DONTNEED); }

 private:
  static constexpr uint64_t kWriteBackBytes = 2 << 20;
  static constexpr uint64_t kMostBytesOnTheirWay = 8 << 20;

  // Left to one final Sync, a large file would reach the disk in a burst that stalls the log's syncs. And a
  // writer that is faster than the disk waits here a little at a time, and not for seconds in that Sync.
  Status WriteBack() {
    const uint64_t boundary = end_ - (end_ % kWriteBackBytes);  // Spares the page that is still filling.
    // Only a hint: whatever goes wrong is reported below or by Sync.
    sync_file_range(file_.number(), written_back_, boundary - written_back_, SYNC_FILE_RANGE_WRITE);
    written_back_ = boundary;
    if (boundary <= on_disk_ + kMostBytesOnTheirWay) return {};
    const uint64_t from = std::exchange(on_disk_, boundary - kMostBytesOnTheirWay);
    // Linux reports a failed write-back once for each open file, so after this wait Sync would not see it.
    // The bytes are lost even if the cause was a lack of space.
    if (sync_file_range(file_.number(), from, on_disk_ - from, SYNC_FILE_RANGE_WAIT_BEFORE) == 0 ||
        errno == ENOSYS)
      return {};
    return {ErrorCode::kIoError, FileError(errno, "write back", path_).message()};
  }

  const Descriptor file_;
  const std::string path_;
  uint64_t end_ = 0;
  uint64_t written_back_ = 0;
  uint64_t on_disk_ = 0;
};

std::string ParentOf(const std::string& folder) {
  std::filesystem::path path(folder);
  if (!path.has_filename()) path = path.parent_path();  // It ended in a slash.
  return path.has_parent_path() ? path.parent_path().string() : ".";
}

class LocalFileSystem final : public SpaceHoldingFileSystem {
 public:
  Result<std::unique_ptr<ReadableFile>> Open(const std::string& path) override {
    BASALT_ASSIGN(Descriptor file, Descriptor::Open(path, O_RDONLY));
    struct stat facts{};
    if (fstat(file.number(), &facts) != 0) return FileError(errno, "open", path);
    if (S_ISDIR(facts.st_mode)) return FileError(EISDIR, "open", path);
    return std::make_unique<PosixReadableFile>(std::move(file), path, facts.st_size);
  }

  Result<std::unique_ptr<WritableFile>> Create(const std::string& path) override {
    BASALT_ASSIGN(Descriptor file, Descriptor::Open(path, O_WRONLY | O_CREAT | O_EXCL));
    return std::make_unique<PosixWritableFile>(std::move(file), path);
  }

  Result<std::unique_ptr<WritableFile>> Recycle(const std::string& used_path,
                                                const std::string& path) override {
    BASALT_ASSIGN(Descriptor file, Descriptor::Open(used_path, O_WRONLY));
    BASALT_TRY(Rename(used_path, path));
    return std::make_unique<PosixWritableFile>(std::move(file), path);
  }

  Status Rename(const std::string& from, const std::string& to) override {
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return {};
    const int error = errno;
    // This is how a file system refuses the flag, on which fencing relies.
    if (error == EINVAL && !to.starts_with(from + "/")) {
      return Error(
          ErrorCode::kUnsupported,
          "cannot rename {} to {}: this file system cannot rename without replacing; keep the data on a "
          "local one such as ext4 or XFS, or on HDFS",
          from, to);
    }
    return FileError(error, "rename", from + " to " + to);
  }

  Status Remove(const std::string& path) override {
    std::error_code error;
    const uintmax_t removed = std::filesystem::remove_all(path, error);
    if (error) return FileError(error.value(), "remove", path);
    return removed == 0 ? FileError(ENOENT, "remove", path) : Status();
  }

  Status CreateFolder(const std::string& path) override {
    const std::string parent = ParentOf(path);
    int error = MakeFolder(path);
    if (error == ENOENT && !path.empty() && parent != path) {
      BASALT_TRY(CreateFolder(parent));
      error = MakeFolder(path);
    }
    if (std::error_code unreadable; error == EEXIST && std::filesystem::is_directory(path, unreadable)) {
      // Whoever made it may not have synced it yet, unless it lies where this user cannot have made it.
      return access(parent.c_str(), R_OK | W_OK) == 0 ? SyncFolder(parent) : Status();
    }
    return error == 0 ? SyncFolder(parent) : FileError(error, "create the folder", path);
  }

  Status SyncFolder(const std::string& path) override {
    BASALT_ASSIGN(const Descriptor folder, Descriptor::Open(path, O_RDONLY | O_DIRECTORY));
    return TEMP_FAILURE_RETRY(fsync(folder.number())) == 0 ? Status() : FileError(errno, "sync", path);
  }

  Result<bool> Exists(const std::string& path) override {
    if (access(path.c_str(), F_OK) == 0) return true;
    if (errno == ENOENT || errno == ENOTDIR) return false;
    return FileError(errno, "look for", path);
  }

  Result<std::vector<FolderEntry>> List(const std::string& folder) override {
    std::vector<FolderEntry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code vanished;
      entries.push_back({entry->path().filename().string(), entry->is_directory(vanished)});
    }
    if (error) return FileError(error.value(), "list", folder);
    std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
    return entries;
  }

  Result<uint64_t> FreeBytes(const std::string& folder) override {
    struct statvfs volume{};
    if (TEMP_FAILURE_RETRY(statvfs(folder.c_str(), &volume)) != 0) return FileError(errno, "measure", folder);
    return uint64_t{volume.f_bavail} * volume.f_frsize;
  }

  Status HoldSpace(const std::string& path, uint64_t bytes) override {
    BASALT_ASSIGN(const Descriptor file, Descriptor::Open(path, O_WRONLY | O_CREAT));
    const off_t size = lseek(file.number(), 0, SEEK_END);
    const auto wanted = static_cast<off_t>(bytes);
    if (size >= 0 && TEMP_FAILURE_RETRY(wanted > size ? fallocate(file.number(), 0, size, wanted - size)
                                                      : ftruncate(file.number(), wanted)) == 0) {
      return {};
    }
    return FileError(errno, "resize", path);
  }

 private:
  static int MakeFolder(const std::string& path) { return mkdir(path.c_str(), 0700) == 0 ? 0 : errno; }
};

}  // namespace

FileSystem& PosixFileSystem() {
  static LocalFileSystem file_system;
  return file_system;
}

}  // namespace basalt
