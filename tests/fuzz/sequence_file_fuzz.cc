// One byte, and then a SequenceFile of HBase's Export. If that byte is odd, what follows is the count and the
// four parts of one block, which are compressed here, since zlib's own checksum would stop any change to
// them.

#include "basalt/mapreduce/table_formats.h"
#include "common/errors.h"
#include "mapreduce/formats/export_value.h"
#include "mapreduce/formats/sequence_reader.h"
#include "tests/fuzz/target.h"

namespace basalt::fuzz {
namespace {

namespace mr = mapreduce;

class StringWriter final : public mr::ByteWriter {
 public:
  explicit StringWriter(std::string& bytes) : bytes_(bytes) {}

  Status Append(std::string_view bytes) override {
    bytes_ += bytes;
    return {};
  }
  Status Close() override { return {}; }

 private:
  std::string& bytes_;
};

std::string SampleValue() {
  const std::vector<CellView> cells = SampleCells();
  mr::Encoder value;
  mr::Writable<Row>::Write(Row(cells, nullptr), value);
  return std::string(value.view());
}

std::string FileOf(mr::Compression compression, mr::CompressionCodec codec, int records) {
  std::string bytes;
  const auto writer =
      mr::internal::NewSequenceWriter(std::make_unique<StringWriter>(bytes), {"K", "V", compression, codec});
  while (records-- > 0) BASALT_CHECK(writer->Write("key", SampleValue()).ok());
  BASALT_CHECK(writer->Close().ok());
  return bytes;
}

std::string FileWithBlock(ByteReader block) {
  static const std::string header = FileOf(mr::Compression::kBlock, mr::CompressionCodec::kZlib, 0);
  static mr::Deflater deflater(mr::CompressionCodec::kZlib);
  mr::Encoder file;
  file.Append(header);
  file.Append(mr::kSyncEscape);
  file.Append(std::string_view(header).substr(header.size() - mr::kSyncHashBytes));
  file.AppendByte(block.BigEndian<uint8_t>());
  for (int part = 0; part < 4; ++part) {
    ByteBuffer compressed;
    deflater.Add(block.Sized(), true, compressed);
    mr::Writable<std::string_view>::Write(compressed.view(), file);
  }
  return std::string(file.view());
}

Status ReadSplit(const mr::SharedFile& file, uint64_t begin, uint64_t end) {
  BASALT_ASSIGN(const auto reader, mr::SequenceReader::Open(kPath, file));
  BASALT_TRY(reader->KeepTo(begin, end));
  std::vector<CellView> cells;
  for (std::string_view key, value;;) {
    BASALT_ASSIGN(const bool found, reader->Next(key, value));
    if (!found) return {};
    Touch(key);
    BASALT_TRY(mr::ParseExportValue(value, cells));
    for (const CellView& cell : cells) Touch(cell);
  }
}

}  // namespace

std::vector<std::string> Seeds() {
  using enum mr::Compression;
  using enum mr::CompressionCodec;
  const std::string value = SampleValue();
  mr::Encoder value_length;
  mr::AppendVLong(static_cast<int64_t>(value.size()), value_length);
  std::string block = "\1\1";
  for (const std::string_view part :
       std::initializer_list<std::string_view>{"\3", "key", value_length.view(), value})
    AppendSized(block, part);
  return {'\0' + FileOf(kNone, kZlib, 3), '\0' + FileOf(kRecord, kGzip, 2), '\0' + FileOf(kBlock, kZlib, 3),
          block};
}

Status Parse(std::string_view input) {
  ByteReader in(input);
  const bool is_block = in.BigEndian<uint8_t>() % 2 == 1;
  BASALT_ASSIGN(const mr::SharedFile file, DiskWith(is_block ? FileWithBlock(in) : in.rest())->Open(kPath));
  Status second_half = ReadSplit(file, file->size() / 2, file->size());
  BASALT_TRY(ReadSplit(file, 0, file->size() / 2));
  return second_half;
}

}  // namespace basalt::fuzz
