#include "storage/wal/segment_supply.h"

#include <algorithm>
#include <limits>
#include <random>
#include <utility>

#include "common/crash_point.h"
#include "common/errors.h"
#include "common/log.h"

namespace basalt::storage {
namespace {

constexpr size_t kMaxSpares = 2;
// Flushes need the last of the disk more than the log needs speed.
constexpr uint64_t kFreeBytesToLeave = uint64_t{1} << 30;
// What has been flushed is freed only in whole segments, so each must be a small part of what is left.
constexpr uint64_t kSegmentsInFreeSpace = 16;
// Linux sizes the pieces of its page cache by the write that makes them, and each small write and sync later
// costs in proportion to the piece that it touches.
constexpr size_t kZeroWriteBytes = 16 << 10;

uint64_t RandomLogIdentity() {
  std::random_device random;
  return (uint64_t{random()} << 32) | random();
}

}  // namespace

SegmentSupply::SegmentSupply(FileSystem& file_system, std::string folder, NoSpaceHandler on_no_space,
                             std::function<void(const Status&)> on_failure)
    : file_system_(file_system),
      folder_(std::move(folder)),
      on_no_space_(std::move(on_no_space)),
      on_failure_(std::move(on_failure)),
      next_{RandomLogIdentity(), kFirstSegment} {}

SegmentSupply::~SegmentSupply() {
  // A file that stays does no harm, and goes with the folder.
  static_cast<void>(DiscardPrepared());
  thread_.Stop();
}

Result<NewSegment> SegmentSupply::TakeNext() {
  const MutexLock lock(naming_mutex_);
  if (!prepared_) return NameNext(nullptr);
  has_prepared_ = false;
  return *std::exchange(prepared_, std::nullopt);
}

void SegmentSupply::Prepare(uint64_t bytes) {
  wanted_bytes_ = bytes;
  InBackground([this] { return PrepareNext(); });
}

void SegmentSupply::StopPreparing() {
  if (wanted_bytes_.exchange(0) != 0) InBackground([this] { return DropUselessSpares(); });
}

Status SegmentSupply::DiscardPrepared() {
  StopPreparing();
  const MutexLock lock(naming_mutex_);
  if (!prepared_) return {};
  has_prepared_ = false;
  const NewSegment unused = *std::exchange(prepared_, std::nullopt);
  next_ = unused.id;
  return file_system_.Remove(unused.file.path);
}

void SegmentSupply::Retire(SegmentFile segment) {
  InBackground([this, segment = std::move(segment)] { return RetireNow(segment); });
}

Status SegmentSupply::WithSpace(uint64_t bytes, absl::FunctionRef<Status()> write) const {
  Status status = write();
  return status.code() == ErrorCode::kNoSpace && on_no_space_ ? on_no_space_(bytes, write)
                                                              : std::move(status);
}

uint64_t SegmentSupply::AffordableSegmentBytes() {
  const Result<uint64_t> free_bytes = file_system_.FreeBytes(folder_);
  return free_bytes.ok() ? *free_bytes / kSegmentsInFreeSpace : std::numeric_limits<uint64_t>::max();
}

void SegmentSupply::InBackground(std::function<Status()> step) {
  thread_.Submit([this, step = std::move(step)] {
    if (failed_) return;
    const Status status = step();
    failed_ = !status.ok();
    if (failed_) on_failure_(status);
  });
}

Status SegmentSupply::PrepareNext() {
  BASALT_TRY(DropUselessSpares());
  const uint64_t bytes = wanted_bytes_;
  if (bytes == 0 || has_prepared_) return {};
  if (spares_.empty() && HasRoomFor(bytes)) BASALT_TRY(AddZeroedSpare(bytes));

  const MutexLock lock(naming_mutex_);
  if (spares_.empty() || wanted_bytes_ == 0) return {};
  BASALT_ASSIGN(prepared_, NameNext(&spares_.back()));
  spares_.pop_back();
  has_prepared_ = true;
  return {};
}

Status SegmentSupply::RetireNow(const SegmentFile& segment) {
  CrashPoint("log.before_retire");
  if (spares_.size() < kMaxSpares && IsWorthKeeping(segment.size) && HasRoomFor(0)) {
    spares_.push_back({NewSparePath(), segment.size});
    BASALT_TRY(file_system_.Rename(segment.path, spares_.back().path));
  } else {
    BASALT_TRY(file_system_.Remove(segment.path));
  }
  CrashPoint("log.retired");
  // One at a time, or a power cut could bring back an older segment without a newer one.
  BASALT_TRY(file_system_.SyncFolder(folder_));
  return DropUselessSpares();
}

Status SegmentSupply::DropUselessSpares() {
  const bool has_room = spares_.empty() || HasRoomFor(0);
  for (SegmentFile& spare : std::exchange(spares_, {})) {
    if (has_room && IsWorthKeeping(spare.size)) {
      spares_.push_back(std::move(spare));
    } else {
      BASALT_TRY(file_system_.Remove(spare.path));
    }
  }
  return {};
}

Status SegmentSupply::AddZeroedSpare(uint64_t bytes) {
  SegmentFile spare{NewSparePath(), bytes};
  const Status filled = FillWithZeros(spare);
  if (filled.ok() && wanted_bytes_ != 0) {
    spares_.push_back(std::move(spare));
    return {};
  }
  if (!filled.ok()) LogWarning("The log goes on without a prepared segment: {}", filled.message());
  const Status removed = file_system_.Remove(spare.path);
  return removed.code() == ErrorCode::kNotFound ? Status() : removed;
}

// Stops early once no segment is wanted. Merely reserving the blocks would not do: the first write to each
// would still change metadata.
Status SegmentSupply::FillWithZeros(const SegmentFile& spare) {
  BASALT_ASSIGN(const auto file, file_system_.Create(spare.path));
  const std::string zeros(kZeroWriteBytes, '\0');
  for (uint64_t filled = 0; filled < spare.size; filled += zeros.size()) {
    if (wanted_bytes_ == 0) return {};
    BASALT_TRY(file->Append(std::string_view(zeros).substr(0, spare.size - filled)));
  }
  CrashPoint("log.spare_filled");
  return file->Sync();
}

bool SegmentSupply::IsWorthKeeping(uint64_t file_bytes) const {
  const uint64_t wanted = wanted_bytes_;
  return wanted != 0 && file_bytes >= wanted / 2 && file_bytes <= wanted * 2;
}

bool SegmentSupply::HasRoomFor(uint64_t bytes) {
  const Result<uint64_t> free_bytes = file_system_.FreeBytes(folder_);
  return free_bytes.ok() && *free_bytes >= bytes + kFreeBytesToLeave;
}

std::string SegmentSupply::NewSparePath() { return fmt::format("{}/{}.spare", folder_, ++spares_named_); }

Result<NewSegment> SegmentSupply::NameNext(const SegmentFile* spare) {
  BASALT_TRY(naming_failure_);
  SegmentFile file{SegmentPath(folder_, next_), spare != nullptr ? spare->size : 0};
  std::unique_ptr<WritableFile> writer;
  const Status named = WithSpace(0, [&]() -> Status {
    BASALT_ASSIGN(writer, spare != nullptr ? file_system_.Recycle(spare->path, file.path)
                                           : file_system_.Create(file.path));
    return {};
  });
  CrashPoint("log.segment_named");
  naming_failure_ = named.ok() ? file_system_.SyncFolder(folder_) : named;
  BASALT_TRY(naming_failure_);
  return NewSegment{{next_.log, next_.number++}, std::move(file), std::move(writer)};
}

}  // namespace basalt::storage
