#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "common/coding.h"
#include "common/errors.h"
#include "common/log.h"
#include "filesystem/memory_file_system.h"
#include "storage/wal/log.h"
#include "storage/wal/segment_format.h"
#include "tests/support/read_log.h"
#include "tests/support/status_assertions.h"

namespace basalt::storage {

using Records = std::vector<std::string>;

inline const std::string kFolder = "/log";

inline LogPosition Append(Log& log, std::string_view record) {
  return log.Append(record.size() + 7, [&](char* to) { return PutBytes(to, record); });
}

inline Status Commit(Log& log, std::string_view record) { return log.Wait({.synced = Append(log, record)}); }

inline Result<Records> ReadAll(FileSystem& files, const std::string& folder = kFolder) {
  Records records;
  BASALT_TRY(ReadLog(files, folder, [&](std::string_view record) {
    records.emplace_back(record);
    return Status();
  }));
  return records;
}

inline std::vector<std::string> PathsEndingIn(FileSystem& files, std::string_view suffix) {
  std::vector<std::string> paths;
  for (const FolderEntry& entry : Must(files.List(kFolder))) {
    if (entry.name.ends_with(suffix)) paths.push_back(kFolder + "/" + entry.name);
  }
  return paths;
}

inline bool Eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

// Calls `before_change` ahead of each operation that changes the disk, on the thread that makes it.
class WatchedFileSystem final : public MemoryFileSystem {
 public:
  WatchedFileSystem() { EXPECT_OK(CreateFolder(kFolder)); }

  Result<std::unique_ptr<WritableFile>> Create(const std::string& path) override {
    before_change();
    BASALT_ASSIGN(auto file, MemoryFileSystem::Create(path));
    spares_filled += path.ends_with(".spare") ? 1 : 0;
    return std::make_unique<File>(*this, std::move(file));
  }
  Result<std::unique_ptr<WritableFile>> Recycle(const std::string& used_path,
                                                const std::string& path) override {
    before_change();
    BASALT_ASSIGN(auto file, MemoryFileSystem::Recycle(used_path, path));
    ++spares_used;
    return std::make_unique<File>(*this, std::move(file));
  }
  Status Rename(const std::string& from, const std::string& to) override {
    before_change();
    return MemoryFileSystem::Rename(from, to);
  }
  Status Remove(const std::string& path) override {
    before_change();
    return MemoryFileSystem::Remove(path);
  }
  Status SyncFolder(const std::string& path) override {
    before_change();
    return MemoryFileSystem::SyncFolder(path);
  }

  std::function<void()> before_change = [] {};
  std::atomic<int> spares_filled = 0;
  std::atomic<int> spares_used = 0;
  std::atomic<int> syncs = 0;
  std::atomic<int> left_cache = 0;

 private:
  class File final : public WritableFile {
   public:
    File(WatchedFileSystem& owner, std::unique_ptr<WritableFile> file)
        : owner_(owner), file_(std::move(file)) {}

    Status Append(std::string_view bytes) override {
      owner_.before_change();
      return file_->Append(bytes);
    }
    Status Sync() override {
      owner_.before_change();
      ++owner_.syncs;
      return file_->Sync();
    }
    void LeaveCache() override { ++owner_.left_cache; }

   private:
    WatchedFileSystem& owner_;
    std::unique_ptr<WritableFile> file_;
  };
};

class LogFixture : public testing::Test {
 protected:
  LogFixture() { SetLogLevel(LogLevel::kError); }

  void Start(LogOptions options = {}) { log = Must(Log::Create(files, kFolder, std::move(options))); }
  std::vector<std::string> Segments() { return PathsEndingIn(files, ".log"); }

  WatchedFileSystem files;
  std::unique_ptr<Log> log;
};

}  // namespace basalt::storage
