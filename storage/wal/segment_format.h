#pragma once

// The names and bytes of log segments, as docs/formats/log.md describes them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/status.h"
#include "filesystem/file_system.h"

namespace basalt::storage {

inline constexpr uint32_t kLogFormatVersion = 2;
inline constexpr uint32_t kFirstSegment = 1;
inline constexpr size_t kSegmentHeaderBytes = 32;
inline constexpr size_t kGroupHeaderBytes = 37;
inline constexpr size_t kRecordLengthBytes = 4;
// Together these keep every offset in a segment within 32 bits.
inline constexpr size_t kMaxLogRecordBytes = size_t{1} << 30;
inline constexpr uint64_t kMaxSegmentBytes = uint64_t{1} << 30;

struct SegmentId {
  uint64_t log = 0;  // Random, so that no record can be made to look like a group.
  uint32_t number = 0;

  bool operator==(const SegmentId&) const = default;
};

std::string SegmentPath(std::string_view folder, SegmentId segment);
// In order. kCorruption unless they are consecutive segments of one log.
Result<std::vector<SegmentId>> ListSegments(FileSystem& file_system, const std::string& folder);
Status MissingSegment(std::string_view folder, SegmentId segment);

struct SegmentHeader {
  uint32_t version = kLogFormatVersion;
  SegmentId segment;
  uint32_t previous_length = 0;
};

std::string EncodeSegmentHeader(const SegmentHeader& header);
// Nothing unless `bytes` start with an intact one.
std::optional<SegmentHeader> DecodeSegmentHeader(std::string_view bytes);

enum class GroupKind : uint8_t {
  kRecords = 0,  // Possibly none.
  kSeal = 1,     // Ends the segment, and promises that the next one exists.
  kPadding = 2,  // Its payload means nothing.
};

struct GroupHeader {
  GroupKind kind = GroupKind::kRecords;
  // How much of the segment had been synced before this group was written.
  uint32_t synced_offset = 0;
  // The log still needed every segment from this one on.
  uint32_t oldest_segment = kFirstSegment;
  uint32_t payload_bytes = 0;
  // Crc64: long enough to tell one wrong byte from a torn write.
  uint64_t payload_checksum = 0;
};

// The bytes with which each group of the segment starts.
std::string GroupSignature(SegmentId segment);
// A header is valid only in the segment and at the offset for which it was made.
void PutGroupHeader(char* to, SegmentId segment, uint32_t offset, const GroupHeader& header);
std::optional<GroupHeader> DecodeGroupHeader(std::string_view bytes, SegmentId segment, uint32_t offset);

}  // namespace basalt::storage
