#include "storage/storefile/footer.h"

#include "common/coding.h"
#include "common/errors.h"
#include "common/hash.h"

namespace basalt::storage {
namespace {

constexpr std::string_view kMagic = "BasaltSF";
constexpr uint32_t kFormatVersion = 2;
// The same, but no block has a guide.
constexpr uint32_t kOldestFormatVersion = 1;
constexpr size_t kCheckedBytes = Footer::kBytes - kMagic.size() - sizeof(uint32_t);

// The summary's numbers, in their order in the file.
template <typename Summary, typename Visit>
void VisitNumbers(Summary& summary, Visit visit) {
  visit(summary.uncompressed_bytes);
  visit(summary.written_at);
  visit(summary.cell_count);
  visit(summary.marker_count);
  visit(summary.min_timestamp);
  visit(summary.max_timestamp);
  visit(summary.min_put_timestamp);
  visit(summary.ttl_cell_count);
  visit(summary.last_cell_expiry);
  visit(summary.quarter_expiry);
}

}  // namespace

std::string Footer::Encode() const {
  std::string bytes;
  for (const uint64_t number : {top_index.offset, top_index.size, summary.offset, summary.size})
    AppendBigEndian(bytes, number);
  AppendBigEndian(bytes, kFormatVersion);
  AppendBigEndian(bytes, Crc32c(bytes));
  return bytes.append(kMagic);
}

Result<Footer> Footer::Decode(std::string_view bytes) {
  ByteReader reader(bytes);
  const Footer footer{.top_index = {reader.BigEndian<uint64_t>(), reader.BigEndian<uint64_t>()},
                      .summary = {reader.BigEndian<uint64_t>(), reader.BigEndian<uint64_t>()}};
  const auto version = reader.BigEndian<uint32_t>();
  const auto checksum = reader.BigEndian<uint32_t>();
  if (reader.rest() != kMagic) return Status(ErrorCode::kCorruption, "it does not end like a store file");
  if (checksum != Crc32c(bytes.substr(0, kCheckedBytes)))
    return Status(ErrorCode::kCorruption, "its footer fails its checksum");
  if (version < kOldestFormatVersion || version > kFormatVersion) {
    return Error(ErrorCode::kUnsupported, "it has format version {}, and this Basalt reads versions {} to {}",
                 version, kOldestFormatVersion, kFormatVersion);
  }
  return footer;
}

std::string EncodeSummary(const StoreFileSummary& summary) {
  std::string bytes;
  AppendSized(bytes, summary.first_row);
  AppendSized(bytes, summary.last_row);
  VisitNumbers(summary, [&](auto number) { AppendVarint(bytes, static_cast<uint64_t>(number)); });
  return bytes;
}

Result<StoreFileSummary> DecodeSummary(std::string_view bytes) {
  ByteReader reader(bytes);
  StoreFileSummary summary;
  summary.first_row = reader.Sized();
  summary.last_row = reader.Sized();
  VisitNumbers(summary,
               [&]<typename Number>(Number& number) { number = static_cast<Number>(reader.Varint()); });
  if (!reader.ok()) return Status(ErrorCode::kCorruption, "its summary is cut short");
  return summary;
}

}  // namespace basalt::storage
