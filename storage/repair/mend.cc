#include "storage/repair/mend.h"

#include <algorithm>
#include <tuple>

#include "storage/storefile/footer.h"
#include "storage/storefile/index_block.h"
#include "storage/wal/log_reader.h"

namespace basalt::storage {
namespace {

void MendBeforeChecksum(std::span<char> bytes, uint32_t seed) {
  if (const auto wrong = FindWrongByteBeforeCrc32c({bytes.data(), bytes.size()}, seed)) wrong->MendIn(bytes);
}

// A store file in memory, whose blocks are mended as they are read.
class MendingFile final : public ReadableFile {
 public:
  explicit MendingFile(std::span<char> content) : content_(content) {}

  uint64_t size() const override { return content_.size(); }

  // ReadBlock asks for one whole block, and has checked that it lies in the file.
  Status ReadAt(uint64_t offset, std::span<char> into, IoMode /*mode*/) const override {
    const std::span<char> block = content_.subspan(offset, into.size());
    MendBeforeChecksum(block, static_cast<uint32_t>(offset));
    std::ranges::copy(block, into.begin());
    return {};
  }

  // Empty if it cannot be mended.
  Block Mend(BlockHandle handle) const {
    Result<Block> block = ReadBlock(*this, handle, IoMode::kMayWait);
    return block.ok() ? *std::move(block) : Block();
  }

 private:
  const std::span<char> content_;
};

Result<Footer> MendFooter(std::span<char> bytes) {
  constexpr size_t kMagicBytes = 8;
  std::string mended(bytes.begin(), bytes.end());
  MendBeforeChecksum(std::span(mended).first(Footer::kBytes - kMagicBytes), 0);
  std::ranges::copy(std::string_view(Footer().Encode()).substr(Footer::kBytes - kMagicBytes),
                    mended.end() - kMagicBytes);
  Result<Footer> footer = Footer::Decode(mended);
  if (footer.ok()) std::ranges::copy(mended, bytes.begin());
  return footer;
}

}  // namespace

void MendSealedFile(std::span<char> content) { MendBeforeChecksum(content, 0); }

void MendStoreFile(std::span<char> content) {
  if (content.size() < Footer::kBytes) return;
  const Result<Footer> footer = MendFooter(content.last(Footer::kBytes));
  if (!footer.ok()) return;
  const MendingFile file(content);
  file.Mend(footer->summary);
  const IndexBlock top_index(file.Mend(footer->top_index));
  for (size_t index = 0; index < top_index.size(); ++index) {
    const IndexEntry entry = top_index[index];
    if (entry.bloom_size != 0) file.Mend({entry.handle.offset - entry.bloom_size, entry.bloom_size});
    const IndexBlock partition(file.Mend(entry.handle));
    for (size_t block = 0; block < partition.size(); ++block) file.Mend(partition[block].handle);
  }
}

std::map<std::string, std::vector<WrongByte>> FindWrongBytesOfLog(FileSystem& file_system,
                                                                  const std::string& folder) {
  std::map<std::string, std::vector<WrongByte>> found;
  // Whatever ends the reading early is damage of another kind.
  std::ignore = ReadDamagedLog(
      file_system, folder, [](std::string_view /*record*/) { return Status(); },
      [&](const LogDamage& damage) {
        if (damage.wrong_byte) found[damage.segment_path].push_back(*damage.wrong_byte);
        return Status();
      });
  return found;
}

}  // namespace basalt::storage
