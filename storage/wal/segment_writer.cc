#include "storage/wal/segment_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/coding.h"
#include "common/crash_point.h"
#include "common/errors.h"
#include "storage/wrong_byte.h"

namespace basalt::storage {
namespace {

// Filling a segment ahead writes each byte twice, to spare each sync a commit of the file system's journal.
// That is done after a run of syncs which carry less than this each.
constexpr uint64_t kCreditPerSync = 64 << 10;
constexpr uint64_t kCreditToPrepare = 32 * kCreditPerSync;

constexpr uint64_t kSmallSegmentBytes = 1 << 20;
constexpr uint64_t kSegmentGrowth = 4;

}  // namespace

SegmentWriter::SegmentWriter(FileSystem& file_system, std::string folder, const LogOptions& options,
                             std::function<void(const Status&)> on_background_failure)
    : file_system_(file_system),
      max_segment_bytes_(std::min(options.segment_bytes, kMaxSegmentBytes)),
      segment_bytes_(max_segment_bytes_),
      supply_(file_system, std::move(folder), options.on_no_space, std::move(on_background_failure)) {}

Status SegmentWriter::Start() {
  BASALT_ASSIGN(NewSegment first, supply_.TakeNext());
  return Begin(std::move(first));
}

Status SegmentWriter::Write(std::span<char> group, LogPosition end) {
  if (ShouldRollBefore(group.size())) BASALT_TRY(Roll());
  BASALT_TRY(WriteGroup(group, GroupKind::kRecords));
  has_records_ = true;
  end_ = end;
  sync_credit_ -= std::min(sync_credit_, group.size());
  CrashPoint("log.group_written");

  if (!asked_for_next_ && SyncsOften() && offset_ >= current_.file.size / 2) {
    asked_for_next_ = true;
    prepared_bytes_ =
        std::min(std::max(prepared_bytes_ * kSegmentGrowth, kSmallSegmentBytes), segment_bytes_);
    supply_.Prepare(prepared_bytes_);
  }
  return {};
}

Status SegmentWriter::Sync() {
  if (synced_offset_ == offset_) return {};
  BASALT_TRY(current_.writer->Sync());
  synced_offset_ = offset_;
  sync_credit_ = std::min(sync_credit_ + kCreditPerSync, 2 * kCreditToPrepare);
  CrashPoint("log.synced");
  return {};
}

void SegmentWriter::Flush(PipelinedFile::Depth depth, PipelinedFile::Done done) {
  pipelined_->Flush(depth,
                    [this, depth, offset = offset_, done = std::move(done)](const Status& status) mutable {
                      if (status.ok() && depth == PipelinedFile::Depth::kSynced) synced_offset_ = offset;
                      done(status);
                    });
}

Status SegmentWriter::CheckNotFenced() {
  // Its reader takes the lease first, after which no write succeeds. So commits need no NameNode.
  if (is_pipelined()) return {};
  BASALT_ASSIGN(const bool exists, file_system_.Exists(current_.file.path));
  return exists ? Status() : Error(ErrorCode::kNotFound, "{} is gone", current_.file.path);
}

Status SegmentWriter::RecordLastSync() {
  if (recorded_sync_ == synced_offset_) return {};
  BASALT_TRY(WriteEmptyGroup(GroupKind::kRecords));
  SendUnasked();
  return {};
}

Status SegmentWriter::Release(LogPosition released) {
  std::vector<SegmentFile> unneeded;
  for (; !finished_.empty() && finished_.front().end <= released; finished_.pop_front()) {
    unneeded.push_back(std::move(finished_.front().file));
  }
  if (unneeded.empty()) return {};

  // The log says that they are unneeded before they go, so a reader can tell this from their loss.
  BASALT_TRY(WriteEmptyGroup(GroupKind::kRecords));
  BASALT_TRY(Sync());
  BASALT_TRY(CheckNotFenced());
  for (SegmentFile& file : unneeded) supply_.Retire(std::move(file));
  return {};
}

Status SegmentWriter::Shrink(LogPosition released) {
  if (released < end_ || std::max<uint64_t>(offset_, current_.file.size) <= kSmallSegmentBytes) return {};
  sync_credit_ = 0;
  prepared_bytes_ = 0;
  BASALT_TRY(supply_.DiscardPrepared());
  BASALT_TRY(Roll());
  return Release(released);
}

Status SegmentWriter::Begin(NewSegment segment) {
  const std::string header = EncodeSegmentHeader({.segment = segment.id, .previous_length = offset_});
  current_ = std::move(segment);
  pipelined_ = dynamic_cast<PipelinedFile*>(current_.writer.get());
  if (!is_pipelined())
    segment_bytes_ =
        std::min(max_segment_bytes_, std::max(supply_.AffordableSegmentBytes(), kSmallSegmentBytes));
  offset_ = header.size();
  synced_offset_ = 0;
  has_records_ = false;
  recorded_sync_ = 0;
  asked_for_next_ = false;
  BASALT_TRY(PostPadded(header));
  SendUnasked();
  return {};
}

// A failure stays with the file, and the next commit meets it.
void SegmentWriter::SendUnasked() {
  if (is_pipelined()) Flush(PipelinedFile::Depth::kWritten, [](const Status&) {});
}

Status SegmentWriter::Roll() {
  if (!SyncsOften()) supply_.StopPreparing();
  BASALT_ASSIGN(NewSegment next, supply_.TakeNext());
  CrashPoint("log.before_seal");
  BASALT_TRY(WriteEmptyGroup(GroupKind::kSeal));
  BASALT_TRY(is_pipelined() ? pipelined_->Close() : Sync());
  // A reader that came before the seal must not find the next segment begun: it would take that for damage.
  BASALT_TRY(CheckNotFenced());
  // A bulk load's log would push store files out of the page cache. Such a segment is no use as a spare,
  // since each small write would first have to read its page.
  const bool may_be_spare = SyncsOften();
  if (!may_be_spare) current_.writer->LeaveCache();
  const uint64_t ready_bytes = may_be_spare ? std::max<uint64_t>(offset_, current_.file.size) : 0;
  finished_.push_back({{current_.file.path, ready_bytes}, end_});
  BASALT_TRY(Begin(std::move(next)));
  CrashPoint("log.rolled");
  return {};
}

Status SegmentWriter::WriteGroup(std::span<char> group, GroupKind kind) {
  Place(group, kind);
  const std::string_view bytes(group.data(), group.size());
  return kind == GroupKind::kSeal ? Append(bytes) : PostPadded(bytes);
}

void SegmentWriter::Place(std::span<char> group, GroupKind kind) {
  const std::string_view payload = std::string_view(group.data(), group.size()).substr(kGroupHeaderBytes);
  recorded_sync_ = synced_offset_;
  PutGroupHeader(group.data(), current_.id, offset_,
                 {.kind = kind,
                  .synced_offset = recorded_sync_,
                  .oldest_segment = static_cast<uint32_t>(current_.id.number - finished_.size()),
                  .payload_bytes = static_cast<uint32_t>(payload.size()),
                  .payload_checksum = Crc64(payload)});
  offset_ += group.size();
}

// Each piece that is posted is whole chunks, since the file may begin a new block after any of them.
Status SegmentWriter::PostPadded(std::string_view bytes) {
  constexpr size_t kChunk = PipelinedFile::kAlignmentBytes;
  const size_t open_bytes = bytes.size() % kChunk;
  if (!is_pipelined() || open_bytes == 0) return Append(bytes);

  const std::string_view whole_chunks = bytes.substr(0, bytes.size() - open_bytes);
  const size_t tail_bytes = open_bytes + kGroupHeaderBytes <= kChunk ? kChunk : 2 * kChunk;
  std::array<char, 2 * kChunk> tail{};
  char* const padding = PutBytes(tail.data(), bytes.substr(whole_chunks.size()));
  Place(std::span<char>(padding, tail_bytes - open_bytes), GroupKind::kPadding);
  BASALT_TRY(pipelined_->Post(whole_chunks));
  return pipelined_->Post(std::string_view(tail.data(), tail_bytes));
}

// A local write that found no space has changed nothing that a reader would believe, and can be repeated.
Status SegmentWriter::Append(std::string_view bytes) {
  if (is_pipelined()) return pipelined_->Post(bytes);
  return supply_.WithSpace(bytes.size(), [&] { return current_.writer->Append(bytes); });
}

Status SegmentWriter::WriteEmptyGroup(GroupKind kind) {
  std::array<char, kGroupHeaderBytes> group{};
  return WriteGroup(group, kind);
}

// A segment that outgrows its file ends only if a prepared one is waiting; otherwise it may as well grow.
bool SegmentWriter::ShouldRollBefore(uint64_t group_bytes) const {
  const uint64_t sealed_length = offset_ + group_bytes + kGroupHeaderBytes;
  return has_records_ &&
         (sealed_length > segment_bytes_ || (sealed_length > current_.file.size && supply_.has_prepared()));
}

bool SegmentWriter::SyncsOften() const { return !is_pipelined() && sync_credit_ >= kCreditToPrepare; }

}  // namespace basalt::storage
