#include "storage/wal/segment_format.h"

#include <charconv>

#include "common/coding.h"
#include "common/errors.h"
#include "common/hash.h"

namespace basalt::storage {
namespace {

constexpr std::string_view kMagic = "BASALTLG";
constexpr std::string_view kSuffix = ".log";
constexpr size_t kChecksumBytes = 4;

std::string SegmentName(SegmentId segment) {
  return fmt::format("{:010}-{:016x}{}", segment.number, segment.log, kSuffix);
}

std::optional<SegmentId> ParseSegmentName(std::string_view name) {
  SegmentId segment;
  const char* end = name.data() + name.size();
  const char* dash = std::from_chars(name.data(), end, segment.number).ptr;
  if (dash != end) std::from_chars(dash + 1, end, segment.log, 16);
  if (SegmentName(segment) != name) return std::nullopt;
  return segment;
}

char* PutSegmentId(char* to, SegmentId segment) {
  return PutBigEndian(PutBigEndian(to, segment.log), segment.number);
}

SegmentId ReadSegmentId(ByteReader& reader) {
  return {.log = reader.BigEndian<uint64_t>(), .number = reader.BigEndian<uint32_t>()};
}

// Each header ends in a checksum of its other bytes, seeded with its offset in the file.
void PutChecksum(char* header, size_t header_bytes, uint32_t offset) {
  const size_t covered = header_bytes - kChecksumBytes;
  PutBigEndian(header + covered, Crc32c({header, covered}, offset));
}

bool IsIntact(std::string_view bytes, size_t header_bytes, uint32_t offset) {
  const size_t covered = header_bytes - kChecksumBytes;
  return bytes.size() >= header_bytes &&
         LoadBigEndian<uint32_t>(bytes.data() + covered) == Crc32c(bytes.substr(0, covered), offset);
}

}  // namespace

std::string SegmentPath(std::string_view folder, SegmentId segment) {
  return fmt::format("{}/{}", folder, SegmentName(segment));
}

Result<std::vector<SegmentId>> ListSegments(FileSystem& file_system, const std::string& folder) {
  BASALT_ASSIGN(const auto entries, file_system.List(folder));
  std::vector<SegmentId> segments;
  for (const FolderEntry& entry : entries) {
    if (!entry.name.ends_with(kSuffix)) continue;
    const std::optional<SegmentId> segment = ParseSegmentName(entry.name);
    if (!segment || (!segments.empty() && segment->log != segments.back().log)) {
      return Error(ErrorCode::kCorruption, "{}/{} is not a segment of the log in that folder", folder,
                   entry.name);
    }
    if (!segments.empty() && segment->number != segments.back().number + 1) {
      return MissingSegment(folder, {segment->log, segments.back().number + 1});
    }
    segments.push_back(*segment);
  }
  return segments;
}

Status MissingSegment(std::string_view folder, SegmentId segment) {
  return Error(ErrorCode::kCorruption, "the log segment {} is missing", SegmentPath(folder, segment));
}

std::string EncodeSegmentHeader(const SegmentHeader& header) {
  std::string bytes(kSegmentHeaderBytes, '\0');
  char* next = PutBigEndian(PutBytes(bytes.data(), kMagic), header.version);
  PutBigEndian(PutSegmentId(next, header.segment), header.previous_length);
  PutChecksum(bytes.data(), kSegmentHeaderBytes, 0);
  return bytes;
}

std::optional<SegmentHeader> DecodeSegmentHeader(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.Bytes(kMagic.size()) != kMagic || !IsIntact(bytes, kSegmentHeaderBytes, 0)) return std::nullopt;
  return SegmentHeader{.version = reader.BigEndian<uint32_t>(),
                       .segment = ReadSegmentId(reader),
                       .previous_length = reader.BigEndian<uint32_t>()};
}

std::string GroupSignature(SegmentId segment) {
  std::string bytes(sizeof segment.log + sizeof segment.number, '\0');
  PutSegmentId(bytes.data(), segment);
  return bytes;
}

void PutGroupHeader(char* to, SegmentId segment, uint32_t offset, const GroupHeader& header) {
  char* next = PutBigEndian(PutSegmentId(to, segment), static_cast<uint8_t>(header.kind));
  for (const uint32_t field : {header.synced_offset, header.oldest_segment, header.payload_bytes}) {
    next = PutBigEndian(next, field);
  }
  PutBigEndian(next, header.payload_checksum);
  PutChecksum(to, kGroupHeaderBytes, offset);
}

std::optional<GroupHeader> DecodeGroupHeader(std::string_view bytes, SegmentId segment, uint32_t offset) {
  ByteReader reader(bytes);
  if (ReadSegmentId(reader) != segment || !IsIntact(bytes, kGroupHeaderBytes, offset)) return std::nullopt;
  return GroupHeader{.kind = static_cast<GroupKind>(reader.BigEndian<uint8_t>()),
                     .synced_offset = reader.BigEndian<uint32_t>(),
                     .oldest_segment = reader.BigEndian<uint32_t>(),
                     .payload_bytes = reader.BigEndian<uint32_t>(),
                     .payload_checksum = reader.BigEndian<uint64_t>()};
}

}  // namespace basalt::storage
