#include "storage/storefile/block.h"

#include "common/coding.h"
#include "common/errors.h"
#include "common/hash.h"
#include "storage/storefile/compression.h"

namespace basalt::storage {
namespace {

constexpr size_t kTrailerBytes = sizeof(Compression) + sizeof(uint32_t);
// Above any cell that a call can carry. It bounds what a forged file can make a reader allocate.
constexpr uint64_t kMaxBlockBytes = uint64_t{1} << 30;

// Seeding with the offset catches a block that is whole but in the wrong place.
uint32_t Checksum(std::string_view bytes, uint64_t file_offset) {
  return Crc32c(bytes, static_cast<uint32_t>(file_offset));
}

void AppendTrailer(uint32_t checksum_of_payload, Compression compression, ByteBuffer& out) {
  const auto codec = static_cast<char>(compression);
  out.Append({&codec, 1});
  out.CommitUpTo(PutBigEndian(out.Reserve(sizeof(uint32_t)), Crc32c({&codec, 1}, checksum_of_payload)));
}

Status Damaged(BlockHandle handle, std::string_view how) {
  return Error(ErrorCode::kCorruption, "the block at offset {} {}", handle.offset, how);
}

}  // namespace

void AppendBlock(std::string_view content, Compression compression, uint64_t file_offset, ByteBuffer& out) {
  const size_t start = out.size();
  if (compression != Compression::kNone) {
    out.CommitUpTo(PutVarint(out.Reserve(kMaxVarintBytes), content.size()));
    // Saving less than an eighth is not worth decompressing on every read.
    if (!Compress(compression, content, out) || out.size() - start > content.size() - (content.size() / 8)) {
      out.Truncate(start);
      compression = Compression::kNone;
    }
  }
  if (compression == Compression::kNone) out.Append(content);
  AppendTrailer(Checksum(out.view().substr(start), file_offset), compression, out);
}

void AppendTrailerOfPlainBlock(std::string_view content, uint64_t file_offset, ByteBuffer& out) {
  AppendTrailer(Checksum(content, file_offset), Compression::kNone, out);
}

Result<Block> ReadBlock(const ReadableFile& file, BlockHandle handle, IoMode mode) {
  if (handle.size < kTrailerBytes || handle.size > std::min(file.size(), kMaxBlockBytes) ||
      handle.offset > file.size() - handle.size) {
    return Damaged(handle, "lies outside the file");
  }
  auto stored = std::make_shared_for_overwrite<char[]>(handle.size);
  BASALT_TRY(file.ReadAt(handle.offset, {stored.get(), handle.size}, mode));
  const std::string_view checked(stored.get(), handle.size - sizeof(uint32_t));
  if (Checksum(checked, handle.offset) != LoadBigEndian<uint32_t>(checked.data() + checked.size())) {
    return Damaged(handle, "fails its checksum");
  }
  const auto compression = static_cast<Compression>(checked.back());
  const std::string_view payload = checked.substr(0, checked.size() - 1);
  if (compression == Compression::kNone) return Block{std::move(stored), payload};

  ByteReader reader(payload);
  const uint64_t size = reader.Varint();
  if (!reader.ok() || size > kMaxBlockBytes) return Damaged(handle, "has an impossible size");
  auto content = std::make_shared_for_overwrite<char[]>(size);
  const std::string_view bytes(content.get(), size);
  if (!Decompress(compression, reader.rest(), {content.get(), size}))
    return Damaged(handle, "does not decompress");
  return Block{std::move(content), bytes};
}

}  // namespace basalt::storage
