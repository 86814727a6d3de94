#include "filesystem/memory_file_system.h"

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "common/errors.h"
#include "common/mutex.h"
#include "filesystem/file_errors.h"
#include "filesystem/memory_disk.h"

namespace basalt {
namespace {

using Node = MemoryDisk::Node;

constexpr uint64_t kAmpleCapacity = uint64_t{1} << 40;

Node NewNode(bool is_folder) {
  Node node = std::make_shared<MemoryNode>();
  node->is_folder = is_folder;
  return node;
}

}  // namespace

struct MemoryFileSystem::State {
  Status CountOperation(std::string_view action, std::string_view path) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    if (failing_operation != operations++) return {};
    failing_operation.reset();
    return Error(failure_code, "cannot {} {}: injected failure", action, path);
  }

  // Counts an operation on something that must exist.
  Result<Node> Access(std::string_view action, std::string_view path) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    BASALT_TRY(CountOperation(action, path));
    Node node = disk.Find(path);
    if (!node) return FileError(ENOENT, action, path);
    return node;
  }

  Result<Node> OpenFile(std::string_view path) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    BASALT_ASSIGN(Node node, Access("open", path));
    if (node->is_folder) return FileError(EISDIR, "open", path);
    return node;
  }

  Result<Node> AccessFolder(std::string_view action, std::string_view path)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    BASALT_ASSIGN(Node node, Access(action, path));
    if (!node->is_folder) return FileError(ENOTDIR, action, path);
    return node;
  }

  // Gives `node` the name `path`, in place of `from`.
  Status Name(Node node, MemoryDisk::Place from, std::string_view path) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    MemoryDisk::Place to = disk.PlaceOf(path);
    if (!to.folder) return FileError(ENOENT, "create", path);
    if (to.folder->entries.contains(to.name)) return FileError(EEXIST, "create", path);
    disk.Move(std::move(node), std::move(from), std::move(to));
    return {};
  }

  uint64_t FreeBytes() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    return capacity ? *capacity - std::min(*capacity, disk.UsedBytes()) : kAmpleCapacity;
  }

  Mutex mutex;
  ConditionVariable syncs_released;
  MemoryDisk disk ABSL_GUARDED_BY(mutex);
  std::optional<uint64_t> capacity ABSL_GUARDED_BY(mutex);
  uint64_t operations ABSL_GUARDED_BY(mutex) = 0;
  std::optional<uint64_t> failing_operation ABSL_GUARDED_BY(mutex);
  ErrorCode failure_code ABSL_GUARDED_BY(mutex) = ErrorCode::kIoError;
  bool reads_block ABSL_GUARDED_BY(mutex) = false;
  bool syncs_held ABSL_GUARDED_BY(mutex) = false;
};

class MemoryFileSystem::Reader final : public ReadableFile {
 public:
  Reader(std::shared_ptr<State> state, Node file, std::string path)
      : state_(std::move(state)),
        file_(std::move(file)),
        path_(std::move(path)),
        size_(file_->content.bytes().size()) {}

  uint64_t size() const override { return size_; }

  Status ReadAt(uint64_t offset, std::span<char> into, IoMode mode) const override {
    const MutexLock lock(state_->mutex);
    if (mode == IoMode::kNoWait && state_->reads_block) return ReadWouldBlock(path_);
    BASALT_TRY(state_->CountOperation("read", path_));
    const std::string_view bytes = file_->content.bytes().substr(0, size_);
    if (offset > bytes.size() || into.size() > bytes.size() - offset)
      return EndsTooSoon(path_, offset, into.size());
    bytes.copy(into.data(), into.size(), offset);
    return {};
  }

 private:
  const std::shared_ptr<State> state_;
  const Node file_;
  const std::string path_;
  const uint64_t size_;
};

class MemoryFileSystem::Writer final : public WritableFile {
 public:
  Writer(std::shared_ptr<State> state, Node file, std::string path)
      : state_(std::move(state)), file_(std::move(file)), path_(std::move(path)) {}

  Status Append(std::string_view bytes) override {
    const MutexLock lock(state_->mutex);
    Status status = state_->CountOperation("write", path_);
    if (!status.ok()) bytes = bytes.substr(0, bytes.size() / 2);
    const uint64_t allocated = std::max<uint64_t>(file_->content.bytes().size(), end_) - end_;
    if (const uint64_t room = allocated + state_->FreeBytes(); bytes.size() > room) {
      bytes = bytes.substr(0, room);
      status = FileError(ENOSPC, "write", path_);
    }
    file_->content.Write(end_, bytes);
    if (status.ok()) end_ += bytes.size();
    return status;
  }

  Status Sync() override {
    const MutexLock lock(state_->mutex);
    while (state_->syncs_held) state_->syncs_released.Wait(state_->mutex);
    Status status = state_->CountOperation("sync", path_);
    if (!status.ok()) {
      PowerCutDice loses_all(0);
      file_->content.CutPower(loses_all);
    }
    file_->content.Sync();
    return status;
  }

 private:
  const std::shared_ptr<State> state_;
  const Node file_;
  const std::string path_;
  uint64_t end_ = 0;
};

MemoryFileSystem::MemoryFileSystem() : state_(std::make_shared<State>()) {}

std::unique_ptr<MemoryFileSystem> MemoryFileSystem::AfterPowerCut(uint64_t seed) const {
  auto copy = AfterProcessKill();
  State& copied = *copy->state_;
  const MutexLock lock(copied.mutex);
  copied.disk.CutPower(seed);
  return copy;
}

std::unique_ptr<MemoryFileSystem> MemoryFileSystem::AfterProcessKill() const {
  auto copy = std::make_unique<MemoryFileSystem>();
  State& copied = *copy->state_;
  const MutexLock lock(state_->mutex);
  const MutexLock copy_lock(copied.mutex);
  copied.disk = state_->disk.Copy();
  copied.capacity = state_->capacity;
  return copy;
}

void MemoryFileSystem::FailOperation(uint64_t nth, ErrorCode code) {
  const MutexLock lock(state_->mutex);
  state_->failing_operation = state_->operations + nth;
  state_->failure_code = code;
}

uint64_t MemoryFileSystem::operation_count() const {
  const MutexLock lock(state_->mutex);
  return state_->operations;
}

bool MemoryFileSystem::failure_pending() const {
  const MutexLock lock(state_->mutex);
  return state_->failing_operation.has_value();
}

void MemoryFileSystem::SetCapacity(uint64_t bytes) {
  const MutexLock lock(state_->mutex);
  state_->capacity = std::min(bytes, kAmpleCapacity);
}

void MemoryFileSystem::SetReadsBlock(bool block) {
  const MutexLock lock(state_->mutex);
  state_->reads_block = block;
}

void MemoryFileSystem::SetSyncsHeld(bool held) {
  const MutexLock lock(state_->mutex);
  state_->syncs_held = held;
  state_->syncs_released.NotifyAll();
}

void MemoryFileSystem::FlipBit(const std::string& path, uint64_t bit_offset) {
  const MutexLock lock(state_->mutex);
  const Node file = state_->disk.Find(path);
  BASALT_CHECK(file != nullptr);
  file->content.FlipBit(bit_offset);
}

Result<std::unique_ptr<ReadableFile>> MemoryFileSystem::Open(const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_ASSIGN(Node file, state_->OpenFile(path));
  return std::make_unique<Reader>(state_, std::move(file), path);
}

Result<std::unique_ptr<WritableFile>> MemoryFileSystem::Create(const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_TRY(state_->CountOperation("create", path));
  Node file = NewNode(/*is_folder=*/false);
  BASALT_TRY(state_->Name(file, {}, path));
  return std::make_unique<Writer>(state_, std::move(file), path);
}

Result<std::unique_ptr<WritableFile>> MemoryFileSystem::Recycle(const std::string& used_path,
                                                                const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_ASSIGN(Node file, state_->OpenFile(used_path));
  BASALT_TRY(state_->Name(file, state_->disk.PlaceOf(used_path), path));
  return std::make_unique<Writer>(state_, std::move(file), path);
}

Status MemoryFileSystem::Rename(const std::string& from, const std::string& to) {
  const MutexLock lock(state_->mutex);
  BASALT_ASSIGN(Node node, state_->Access("rename", from));
  if (to.starts_with(from + "/")) return FileError(EINVAL, "rename", from);
  return state_->Name(std::move(node), state_->disk.PlaceOf(from), to);
}

Status MemoryFileSystem::Remove(const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_ASSIGN(Node node, state_->Access("remove", path));
  state_->disk.Move(std::move(node), state_->disk.PlaceOf(path), {});
  return {};
}

Status MemoryFileSystem::CreateFolder(const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_TRY(state_->CountOperation("create the folder", path));
  for (size_t end = 0; end < path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    const std::string_view prefix = std::string_view(path).substr(0, end);
    const Node existing = state_->disk.Find(prefix);
    const bool is_last = end == path.size();
    if (existing && !existing->is_folder)
      return FileError(is_last ? EEXIST : ENOTDIR, "create the folder", path);
    if (!existing) BASALT_TRY(state_->Name(NewNode(/*is_folder=*/true), {}, prefix));
    if (existing && !is_last) continue;
    if (const Node parent = state_->disk.PlaceOf(prefix).folder) state_->disk.SyncFolder(parent);
  }
  return {};
}

Status MemoryFileSystem::SyncFolder(const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_ASSIGN(const Node folder, state_->AccessFolder("sync", path));
  state_->disk.SyncFolder(folder);
  return {};
}

Result<bool> MemoryFileSystem::Exists(const std::string& path) {
  const MutexLock lock(state_->mutex);
  BASALT_TRY(state_->CountOperation("look for", path));
  return state_->disk.Find(path) != nullptr;
}

Result<std::vector<FolderEntry>> MemoryFileSystem::List(const std::string& folder) {
  const MutexLock lock(state_->mutex);
  BASALT_ASSIGN(const Node node, state_->AccessFolder("list", folder));
  std::vector<FolderEntry> entries;
  entries.reserve(node->entries.size());
  for (const auto& [name, entry] : node->entries) entries.push_back({name, entry->is_folder});
  return entries;
}

Result<uint64_t> MemoryFileSystem::FreeBytes(const std::string& folder) {
  const MutexLock lock(state_->mutex);
  BASALT_TRY(state_->Access("measure", folder).status());
  return state_->FreeBytes();
}

}  // namespace basalt
