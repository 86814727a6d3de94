#include "storage/disk_space.h"

#include <algorithm>
#include <thread>
#include <tuple>

#include "common/errors.h"
#include "common/log.h"

namespace basalt::storage {
namespace {

// With this much free, the file holds only enough for a start and for the log's last writes. The disk is
// measured at least once a second, so the rest can be taken in time.
constexpr uint64_t kAmpleFreeBytes = uint64_t{4} << 30;
constexpr uint64_t kBytesHeldWhileAmple = 256 << 10;
// Of the configured amount. A larger one stops writes early, and must not itself fill the disk for others.
constexpr uint64_t kMostHeldBesideMemstores = 48 << 20;
// The file changes by at least this much, which also covers the blocks of folders and of partly filled files.
constexpr uint64_t kStepBytes = 64 << 10;
constexpr std::chrono::milliseconds kPauseForSpace{50};

bool LacksSpace(const Status& status) { return status.code() == ErrorCode::kNoSpace; }

}  // namespace

DiskSpace::DiskSpace(FileSystem& file_system, const EngineOptions& options, const MemoryBudget& budget)
    : file_system_(file_system),
      holder_(dynamic_cast<SpaceHoldingFileSystem*>(&file_system)),
      options_(options),
      budget_(budget),
      layout_(options.root),
      path_(Layout::ReservePath(layout_.LogFolder(options.server))) {}

void DiskSpace::Measure(LogPosition written) {
  const Result<uint64_t> usable = Hold();
  if (!usable.ok()) return;
  const uint64_t base = options_.reserved_disk_bytes;
  const uint64_t memstores = budget_.memstore_bytes();
  // A full disk must gain some space, so that writes are not taken and refused by turns.
  const uint64_t needed = base + memstores + (is_full_ ? base / 4 : 0);
  const bool has_room = options_.holds_system_tables || *usable >= needed;
  // Early enough for writes to go on while the new files lie beside the log that they replace.
  const bool is_short = *usable < needed + base + (4 * memstores);
  wants_flush_ = !has_room || (is_short && memstores > base / 8);
  if (options_.holds_system_tables) return;

  flush_makes_room_ = is_short && memstores > base / 4 && !reserve_fell_short_;
  // Each byte is needed twice: in the log, and for its flush.
  room_ = has_room ? ((*usable - needed) / 2) + (base / 16) : 0;
  ceiling_ = has_room ? written + room_ : 0;
  SetFull(!has_room && (is_full_ || !flush_makes_room_), *usable);
}

Result<uint64_t> DiskSpace::Hold() {
  const MutexLock lock(mutex_);
  BASALT_ASSIGN(const uint64_t free_bytes, file_system_.FreeBytes(options_.root));
  if (holder_ == nullptr) return free_bytes;
  held_ = HeldBy(path_);
  const uint64_t usable = free_bytes + held_;
  // A part stays free, for the master's own files and for compactions with a small result.
  const uint64_t base = std::min(options_.reserved_disk_bytes / 4 * 3, kMostHeldBesideMemstores);
  uint64_t wanted = std::min(base + budget_.memstore_bytes(), usable);
  if (usable - wanted >= kAmpleFreeBytes) wanted = std::min(wanted, kBytesHeldWhileAmple);
  wanted -= wanted % kStepBytes;
  if (wanted < held_ || (wanted > held_ && borrowers_ == 0)) {
    // What it cannot take now, it tries for at the next look.
    std::ignore = holder_->HoldSpace(path_, wanted);
    held_ = HeldBy(path_);
  }
  return usable;
}

uint64_t DiskSpace::HeldBy(const std::string& path) const {
  const auto file = file_system_.Open(path);
  return file.ok() ? (*file)->size() : 0;
}

void DiskSpace::SetFull(bool is_full, uint64_t usable_bytes) {
  if (is_full_.exchange(is_full) == is_full) return;
  if (is_full) {
    LogError(
        "the disk that holds {} is full: only {} MiB are left, and basalt.disk.reserve is {} MiB. Writes are "
        "refused until you free space or drop a table",
        options_.root, usable_bytes >> 20, options_.reserved_disk_bytes >> 20);
  } else {
    LogInfo("there is space under {} again; writes resume", options_.root);
  }
}

// The margin lets writes go on until the compaction has given up and removed its files.
uint64_t DiskSpace::BytesToLeaveFree() const {
  const uint64_t reserve = Reserve();
  return reserve - std::min<uint64_t>(reserve, held_) + (options_.reserved_disk_bytes / 2);
}

Status DiskSpace::Full() const {
  return Error(ErrorCode::kNoSpace, "the disk that holds {} is full; writes resume when space is freed",
               options_.root);
}

Status DiskSpace::Refusal(uint64_t bytes) const {
  if (bytes <= room_ || flush_makes_room_) {
    return Error(ErrorCode::kRegionTooBusy, "the disk that holds {} is nearly full, and space is being freed",
                 options_.root);
  }
  return Error(ErrorCode::kNoSpace,
               "the disk that holds {} is too full for a write of {} bytes; free some space", options_.root,
               bytes);
}

Status DiskSpace::WithReserve(uint64_t bytes, absl::FunctionRef<Status()> write) {
  Status status = write();
  if (LacksSpace(status) && holder_ != nullptr) {
    // The last look no longer holds.
    if (!options_.holds_system_tables) ceiling_ = 0;
    {
      const MutexLock lock(mutex_);
      ++borrowers_;
    }
    // Even with nothing to draw it is worth one more try: a file that failed to grow has had the space
    // meanwhile.
    bool drew = true;
    for (uint64_t amount = bytes + kStepBytes; drew && LacksSpace(status); amount *= 2) {
      drew = Draw(amount);
      status = write();
    }
    const MutexLock lock(mutex_);
    --borrowers_;
  }
  reserve_fell_short_ = LacksSpace(status);
  return status;
}

Status DiskSpace::WithReserveOrWait(uint64_t bytes, absl::FunctionRef<Status()> write) {
  Status status = WithReserve(bytes, write);
  for (; LacksSpace(status) && phase_ == Phase::kRunning && !options_.is_stopping();
       status = WithReserve(bytes, write)) {
    if (!log_waits_.exchange(true))
      LogError("{}; the writes under way wait, and others are refused, until you free space",
               status.message());
    std::this_thread::sleep_for(kPauseForSpace);
  }
  if (log_waits_.exchange(false) && status.ok()) LogInfo("the log under {} has space again", options_.root);
  return status;
}

bool DiskSpace::Draw(uint64_t bytes) {
  const MutexLock lock(mutex_);
  if (Shrink(path_, bytes)) return true;
  if (phase_ != Phase::kStarting && !options_.holds_system_tables) return false;
  const auto logs = file_system_.List(layout_.LogsFolder());
  return logs.ok() && std::ranges::any_of(*logs, [&](const FolderEntry& log) {
           return Shrink(Layout::ReservePath(layout_.LogFolder(log.name)), bytes);
         });
}

bool DiskSpace::Shrink(const std::string& path, uint64_t bytes) {
  const uint64_t held = HeldBy(path);
  return held > 0 && holder_->HoldSpace(path, held - std::min(held, bytes)).ok();
}

}  // namespace basalt::storage
