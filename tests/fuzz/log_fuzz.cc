// A log of one or two segments: the first one's length in two bytes, and then both.

#include "common/coding.h"
#include "common/errors.h"
#include "common/hash.h"
#include "storage/region/edit.h"
#include "storage/wal/log.h"
#include "storage/wal/segment_format.h"
#include "tests/fuzz/target.h"
#include "tests/support/read_log.h"

namespace basalt::fuzz {
namespace {

using storage::GroupKind;

constexpr const char* kFolder = "/log";
constexpr storage::SegmentId kFirst{.log = 7, .number = storage::kFirstSegment};
constexpr storage::SegmentId kSecond{.log = 7, .number = storage::kFirstSegment + 1};

std::string SampleRecord() {
  const std::vector<CellView> cells = SampleCells();
  const std::vector<Cell> results = {Cell::CopyOf(cells.back())};
  storage::Edit edit{.region = "region", .sequence = 3, .stamp = 5};
  edit.nonce = storage::NonceRecord{{1, 2}, 3, 5, storage::EncodeResultCells(results)};
  for (const CellView& cell : cells)
    edit.cells.push_back(
        {cell.row, 1, {cell.qualifier, cell.value, cell.timestamp, 0, cell.ttl_ms, cell.type}});
  std::string encoded(edit.MaxEncodedSize(), '\0');
  encoded.resize(edit.Encode(encoded.data()) - encoded.data());
  std::string record;
  AppendBigEndian(record, static_cast<uint32_t>(encoded.size()));
  return record + encoded;
}

void AppendGroup(std::string& bytes, storage::SegmentId segment, GroupKind kind, std::string_view payload) {
  const auto offset = static_cast<uint32_t>(bytes.size());
  bytes.resize(offset + storage::kGroupHeaderBytes);
  storage::PutGroupHeader(bytes.data() + offset, segment, offset,
                          {.kind = kind,
                           .synced_offset = offset,
                           .payload_bytes = static_cast<uint32_t>(payload.size()),
                           .payload_checksum = Crc32c(payload)});
  bytes += payload;
}

std::string Joined(const std::string& first, const std::string& second) {
  std::string input;
  AppendBigEndian(input, static_cast<uint16_t>(first.size()));
  return input + first + second;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::string first = storage::EncodeSegmentHeader({.segment = kFirst});
  AppendGroup(first, kFirst, GroupKind::kRecords, SampleRecord() + SampleRecord());
  AppendGroup(first, kFirst, GroupKind::kPadding, "padding");
  const std::string torn = first + "a torn tail, as long as the header of a group";
  AppendGroup(first, kFirst, GroupKind::kSeal, "");
  std::string second = storage::EncodeSegmentHeader(
      {.segment = kSecond, .previous_length = static_cast<uint32_t>(first.size())});
  AppendGroup(second, kSecond, GroupKind::kRecords, SampleRecord());
  return {Joined(torn, ""), Joined(first, second)};
}

Status Parse(std::string_view input) {
  ByteReader in(input);
  const std::string_view first = in.Bytes(in.BigEndian<uint16_t>());
  MemoryFileSystem disk;
  BASALT_TRY(disk.CreateFolder(kFolder));
  BASALT_TRY(WriteWholeFile(disk, storage::SegmentPath(kFolder, kFirst), first));
  if (!in.empty()) BASALT_TRY(WriteWholeFile(disk, storage::SegmentPath(kFolder, kSecond), in.rest()));

  storage::Edit edit;
  int records = 0;
  BASALT_TRY(storage::ReadLog(disk, kFolder, [&](std::string_view record) -> Status {
    ++records;
    BASALT_TRY(edit.Decode(record));
    for (const auto& [row, family, cell] : edit.cells)
      Touch({row, {}, cell.qualifier, 0, cell.type, cell.value});
    if (edit.nonce) storage::DecodeResultCells(edit.nonce->result);
    return {};
  }));
  return records > 0 ? Status() : Status(ErrorCode::kNotFound, "the log has no record");
}

}  // namespace basalt::fuzz
