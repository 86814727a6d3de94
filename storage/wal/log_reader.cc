// Reads groups until one is not intact, and then asks whether that place had been synced:
//
//   A(synced 0)  B(synced A)  ####  D(synced B)    a torn tail: the sync for #### and D never finished
//   A(synced 0)  B(synced A)  ####  D(synced ####) damage: D was written after #### was safe
//
// Anything written to a later segment is such proof too, since a segment is synced before the next begins.
//
// A group with just one wrong byte can still be read, since its checksums tell which. That is damage if it
// had been synced. If nothing shows that, it is a write that was torn at its edge or an acknowledged one that
// was damaged later; either way it is right to keep it.

#include "storage/wal/log_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/byte_buffer.h"
#include "common/coding.h"
#include "common/errors.h"
#include "common/log.h"
#include "storage/wal/segment_format.h"

namespace basalt::storage {
namespace {

using Visitor = absl::FunctionRef<Status(std::string_view record)>;
using DamageHandler = absl::FunctionRef<Status(const LogDamage&)>;

constexpr size_t kReadBytes = 1 << 20;

struct Group {
  GroupHeader header;
  std::string_view payload;
  // What has been put right in those two, by its offset in the segment.
  std::optional<WrongByte> wrong_byte;
};

// A copy of the header that `bytes` start with, in which a single wrong byte is put right.
std::pair<std::string, std::optional<WrongByte>> Mended(std::string_view bytes, size_t header_bytes,
                                                        uint32_t offset) {
  std::string header(bytes.substr(0, header_bytes));
  const std::optional<WrongByte> wrong = FindWrongByteBeforeCrc32c(header, offset);
  if (wrong) wrong->MendIn(header);
  return {std::move(header), wrong};
}

class SegmentReader {
 public:
  static Result<SegmentReader> Open(FileSystem& file_system, const std::string& folder, SegmentId segment) {
    SegmentReader reader;
    reader.segment_ = segment;
    reader.path_ = SegmentPath(folder, segment);
    BASALT_ASSIGN(reader.file_, file_system.Open(reader.path_));
    BASALT_TRY(reader.ReadHeader());
    return reader;
  }

  // Nothing if it was never written, or is not intact.
  const std::optional<SegmentHeader>& header() const { return header_; }

  const std::optional<WrongByte>& wrong_byte_of_header() const { return wrong_byte_of_header_; }
  const std::string& path() const { return path_; }

  // Nothing if there is none, or more than one of its bytes is wrong. It lasts until the next call.
  Result<std::optional<Group>> GroupAt(uint64_t offset) {
    Group group;
    BASALT_ASSIGN(std::string_view bytes, BytesFrom(offset, kGroupHeaderBytes));
    std::optional<GroupHeader> header = DecodeGroupHeader(bytes, segment_, offset);
    if (!header) {
      const auto [mended, wrong] = Mended(bytes, kGroupHeaderBytes, offset);
      header = DecodeGroupHeader(mended, segment_, offset);
      if (!header || !wrong) return std::nullopt;
      group.wrong_byte = {offset + wrong->offset, wrong->flipped_bits};
    }
    group.header = *header;
    BASALT_ASSIGN(bytes, BytesFrom(offset + kGroupHeaderBytes, header->payload_bytes));
    if (bytes.size() < header->payload_bytes) return std::nullopt;
    group.payload = bytes.substr(0, header->payload_bytes);
    if (Crc64(group.payload) == header->payload_checksum) return group;

    const std::optional<WrongByte> wrong = FindWrongByte(group.payload, header->payload_checksum);
    if (!wrong || group.wrong_byte) return std::nullopt;
    wrong->MendIn(mended_payload_.assign(group.payload));
    group.payload = mended_payload_;
    group.wrong_byte = {offset + kGroupHeaderBytes + wrong->offset, wrong->flipped_bits};
    return group;
  }

  // The first group from `offset` on that was written when at least `synced_bytes` had been synced.
  Result<std::optional<uint64_t>> FindGroup(uint64_t offset, uint64_t synced_bytes) {
    const std::string signature = GroupSignature(segment_);
    while (true) {
      BASALT_ASSIGN(const std::string_view bytes, BytesFrom(offset, kGroupHeaderBytes));
      if (bytes.size() < kGroupHeaderBytes) return std::nullopt;
      const auto* match =
          static_cast<const char*>(memmem(bytes.data(), bytes.size(), signature.data(), signature.size()));
      if (match == bytes.data()) {
        const std::optional<GroupHeader> group = DecodeGroupHeader(bytes, segment_, offset);
        if (group && group->synced_offset >= synced_bytes) return offset;
        ++offset;
      } else {
        offset += match != nullptr ? match - bytes.data() : bytes.size() - signature.size() + 1;
      }
    }
  }

  Status DamageAt(uint64_t offset) const {
    return Error(ErrorCode::kCorruption, "the log segment {} is damaged at offset {}", path_, offset);
  }

 private:
  Status ReadHeader() {
    BASALT_ASSIGN(const std::string_view bytes, BytesFrom(0, kSegmentHeaderBytes));
    header_ = DecodeSegmentHeader(bytes);
    if (!header_) {
      const auto [mended, wrong] = Mended(bytes, kSegmentHeaderBytes, 0);
      header_ = DecodeSegmentHeader(mended);
      if (header_ && (header_->segment != segment_ || header_->version != kLogFormatVersion)) header_.reset();
      wrong_byte_of_header_ = wrong;
    }
    if (!header_) return {};
    if (header_->version != kLogFormatVersion) {
      return Error(ErrorCode::kUnsupported,
                   "the log segment {} has format version {}; this Basalt reads version {}", path_,
                   header_->version, kLogFormatVersion);
    }
    if (header_->segment.log != segment_.log || header_->segment.number > segment_.number) return DamageAt(0);
    if (header_->segment != segment_) header_.reset();  // Left from the file's earlier use.
    return {};
  }

  // At least `count` bytes, unless the file ends first. They last until the next call.
  Result<std::string_view> BytesFrom(uint64_t offset, size_t count) {
    if (offset >= file_->size()) return std::string_view();
    if (offset < window_offset_) window_.Truncate(0);
    const std::string_view held = window_.view().substr(std::min(offset - window_offset_, window_.size()));
    const uint64_t unread = file_->size() - offset - held.size();
    if (held.size() >= count || unread == 0) return held;

    if (!held.empty()) std::memmove(window_.data(), held.data(), held.size());
    window_.Truncate(held.size());
    window_offset_ = offset;
    const size_t more = std::min(std::max(count - held.size(), kReadBytes), unread);
    char* room = window_.Reserve(more);
    BASALT_TRY(file_->ReadAt(offset + held.size(), {room, more}, IoMode::kMayWait));
    window_.CommitUpTo(room + more);
    return window_.view();
  }

  SegmentId segment_;
  std::string path_;
  std::unique_ptr<ReadableFile> file_;
  std::optional<SegmentHeader> header_;
  std::optional<WrongByte> wrong_byte_of_header_;
  std::string mended_payload_;
  ByteBuffer window_;
  uint64_t window_offset_ = 0;
};

class LogReader {
 public:
  LogReader(FileSystem& file_system, const std::string& folder, Visitor visit, DamageHandler on_damage)
      : file_system_(file_system), folder_(folder), visit_(visit), on_damage_(on_damage) {}

  Status Read() {
    BASALT_ASSIGN(segments_, ListSegments(file_system_, folder_));
    if (segments_.empty()) return {};
    const SegmentId first = segments_.front();
    for (bool goes_on = true; goes_on; ++index_) {
      if (index_ == segments_.size())
        return MissingSegment(folder_, {first.log, segments_.back().number + 1});
      BASALT_ASSIGN(SegmentReader segment, Open(index_));
      BASALT_ASSIGN(goes_on, ReadSegment(segment));
    }
    return oldest_needed_ < first.number ? MissingSegment(folder_, {first.log, first.number - 1}) : Status();
  }

 private:
  Result<SegmentReader> Open(size_t index) {
    return SegmentReader::Open(file_system_, folder_, segments_[index]);
  }

  // Returns whether the log goes on in the next one.
  Result<bool> ReadSegment(SegmentReader& segment) {
    BASALT_TRY(CheckHeader(segment));
    for (uint64_t offset = segment.header() ? kSegmentHeaderBytes : 0;;) {
      BASALT_ASSIGN(const std::optional<Group> group, segment.GroupAt(offset));
      if (group) {
        BASALT_TRY(VisitGroup(segment, offset, *group));
        offset += kGroupHeaderBytes + group->payload.size();
        oldest_needed_ = std::max(oldest_needed_, group->header.oldest_segment);
        if (group->header.kind != GroupKind::kSeal) continue;
        sealed_length_ = offset;
        return true;
      }
      BASALT_ASSIGN(const bool was_synced, WasSynced(offset));
      if (!was_synced) return false;
      BASALT_TRY(on_damage_({segment.DamageAt(offset), segment.path()}));
      BASALT_ASSIGN(const std::optional<uint64_t> next, segment.FindGroup(offset + 1, 0));
      if (!next) return index_ + 1 < segments_.size();
      offset = *next;
    }
  }

  Status CheckHeader(const SegmentReader& segment) {
    const std::optional<uint64_t> previous_length = std::exchange(sealed_length_, std::nullopt);
    const std::optional<SegmentHeader>& header = segment.header();
    if (!header) return {};
    if (previous_length && header->previous_length != *previous_length) return segment.DamageAt(0);
    const std::optional<WrongByte>& wrong = segment.wrong_byte_of_header();
    return wrong ? Report(segment, 0, *wrong, false) : Status();
  }

  Status VisitGroup(const SegmentReader& segment, uint64_t offset, const Group& group) {
    const uint64_t start = offset + kGroupHeaderBytes;
    const bool has_records = group.header.kind != GroupKind::kPadding;
    std::optional<WrongByte> unreported = group.wrong_byte;
    if (unreported && (unreported->offset < start || !has_records)) {
      BASALT_TRY(Report(segment, offset, *unreported, false));
      unreported.reset();
    }
    for (ByteReader records(group.payload); has_records && !records.empty();) {
      const std::string_view record = records.Bytes(records.BigEndian<uint32_t>());
      if (!records.ok()) return segment.DamageAt(offset);
      if (unreported && unreported->offset < start + group.payload.size() - records.rest().size()) {
        BASALT_TRY(Report(segment, offset, *unreported, true));
        unreported.reset();
      }
      BASALT_TRY(visit_(record));
    }
    return {};
  }

  // `offset` is that of the group or the header that holds the byte.
  Status Report(const SegmentReader& segment, uint64_t offset, WrongByte wrong, bool is_in_next_record) {
    const Status error = segment.DamageAt(wrong.offset);
    BASALT_ASSIGN(const bool was_synced, WasSynced(offset));
    if (was_synced) return on_damage_({error, segment.path(), wrong, is_in_next_record});
    LogWarning("{}, in its last write; the checksum has restored that byte", error.message());
    return {};
  }

  // Whether anything shows that the present segment had been synced past `offset`.
  Result<bool> WasSynced(uint64_t offset) {
    for (size_t index = index_; index < segments_.size(); ++index) {
      const bool is_later = index > index_;
      BASALT_ASSIGN(SegmentReader segment, Open(index));
      BASALT_ASSIGN(const auto proof,
                    is_later ? segment.FindGroup(0, 0) : segment.FindGroup(offset, offset + 1));
      if (proof || (is_later && segment.header())) return true;
    }
    return false;
  }

  FileSystem& file_system_;
  const std::string& folder_;
  const Visitor visit_;
  const DamageHandler on_damage_;
  std::vector<SegmentId> segments_;
  size_t index_ = 0;
  // Of the previous segment, if its seal was read.
  std::optional<uint64_t> sealed_length_;
  uint32_t oldest_needed_ = kFirstSegment;
};

}  // namespace

Status ReadDamagedLog(FileSystem& file_system, const std::string& folder, Visitor visit,
                      DamageHandler on_damage) {
  return LogReader(file_system, folder, visit, on_damage).Read();
}

Status ReadLogPastWrongBytes(FileSystem& file_system, const std::string& folder,
                             absl::FunctionRef<Status(std::string_view record, const Status& damage)> visit) {
  Status damage_of_next;
  return ReadDamagedLog(
      file_system, folder,
      [&](std::string_view record) { return visit(record, std::exchange(damage_of_next, {})); },
      [&](const LogDamage& damage) -> Status {
        if (!damage.wrong_byte) return damage.error;
        if (!damage.is_in_next_record) return visit({}, damage.error);
        damage_of_next = damage.error;
        return {};
      });
}

}  // namespace basalt::storage
