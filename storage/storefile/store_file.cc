#include "storage/storefile/store_file.h"

#include <array>

#include "common/errors.h"
#include "common/log.h"
#include "common/work_watch.h"
#include "storage/storefile/bloom_filter.h"
#include "storage/storefile/footer.h"
#include "storage/storefile/rationed_file.h"

namespace basalt::storage {
namespace {

// With this many partitions, the top index is a fine enough sample.
constexpr size_t kPartitionsForCoarseSamples = 32;

}  // namespace

StoreFile::StoreFile(std::string path, std::shared_ptr<BlockCache> cache)
    : path_(std::move(path)), cache_(std::move(cache)), cache_key_(cache_->NewFileKey()) {}

StoreFile::~StoreFile() {
  cache_->Unpin(held_bytes_);
  cache_->Forget(cache_key_);
}

Result<std::shared_ptr<const StoreFile>> StoreFile::Open(FileSystem& file_system, const std::string& path,
                                                         std::shared_ptr<BlockCache> cache) {
  std::shared_ptr<StoreFile> file(new StoreFile(path, std::move(cache)));
  BASALT_TRY(file->Named(file->Load(file_system)));
  return file;
}

Status StoreFile::Load(FileSystem& file_system) {
  BASALT_ASSIGN(file_, OpenRationed(file_system, path_));
  std::array<char, Footer::kBytes> end{};
  if (file_->size() < end.size()) return {ErrorCode::kCorruption, "it is cut short"};
  BASALT_TRY(file_->ReadAt(file_->size() - end.size(), end, IoMode::kMayWait));
  BASALT_ASSIGN(const Footer footer, Footer::Decode({end.data(), end.size()}));
  BASALT_ASSIGN(const Block summary, ReadBlock(*file_, footer.summary, IoMode::kMayWait));
  BASALT_ASSIGN(summary_, DecodeSummary(summary.bytes));
  summary_.file_bytes = file_->size();
  BASALT_ASSIGN(Block top_index, ReadBlock(*file_, footer.top_index, IoMode::kMayWait));
  top_index_ = IndexBlock(std::move(top_index));
  held_ = std::vector<HeldPartition>(top_index_.size());
  return top_index_.size() > 0 ? Status() : Status(ErrorCode::kCorruption, "its index is empty");
}

Status StoreFile::Named(const Status& error) const {
  switch (error.code()) {
    case ErrorCode::kNotFound: return Error(ErrorCode::kCorruption, "store file {} is missing", path_);
    case ErrorCode::kCorruption: return error.While(fmt::format("store file {} is damaged", path_));
    case ErrorCode::kUnsupported: return error.While(fmt::format("store file {}", path_));
    default: return error;  // The file system has named it.
  }
}

Status StoreFile::Malformed() const { return Named({ErrorCode::kCorruption, "a block is malformed"}); }

Block StoreFile::Read(BlockHandle handle, bool fill_cache, ReadContext& context) const {
  if (Block cached = cache_->Find(cache_key_, handle.offset)) return cached;
  if (Status stop = WorkWatch::Spend(handle.size); !stop.ok()) {
    context.Fail(std::move(stop));
    return {};
  }
  Result<Block> block = ReadBlock(*file_, handle, context.io_mode);
  if (!block.ok()) {
    Status error = Named(block.status());
    // The client that meets the damage is not the one who can restore the file.
    if (error.code() == ErrorCode::kCorruption && !damage_is_reported_.exchange(true))
      LogError("{}; reads of those rows fail until you run `basalt repair`", error.message());
    context.Fail(std::move(error));
    return {};
  }
  if (fill_cache) cache_->Insert(cache_key_, handle.offset, *block);
  return *std::move(block);
}

Block StoreFile::ReadAndHold(BlockHandle handle, HeldBlock& held, ReadContext& context) const {
  HeldBlock::State state = held.state.load(std::memory_order_acquire);
  if (state == HeldBlock::State::kSet)
    return {{std::shared_ptr<void>(), held.block.memory.get()}, held.block.bytes};

  const bool has_room = cache_->TryPin(handle.size);
  Block block = Read(handle, !has_room, context);
  if (!has_room) return block;
  state = HeldBlock::State::kEmpty;
  if (block && held.state.compare_exchange_strong(state, HeldBlock::State::kBeingSet)) {
    held.block = block;
    held_bytes_ += handle.size;
    held.state.store(HeldBlock::State::kSet, std::memory_order_release);
  } else {
    cache_->Unpin(handle.size);
  }
  return block;
}

Block StoreFile::ReadPartition(size_t index, ReadContext& context) const {
  return ReadAndHold(top_index_[index].handle, held_[index].index, context);
}

bool StoreFile::MayContainRow(std::string_view row, uint64_t row_hash, ReadContext& context) const {
  const size_t index = top_index_.Find(row, {});
  if (index == top_index_.size()) return false;
  const IndexEntry partition = top_index_[index];
  if (partition.bloom_size == 0) return true;
  const Block filter = ReadAndHold({partition.handle.offset - partition.bloom_size, partition.bloom_size},
                                   held_[index].bloom_filter, context);
  return filter && BloomFilterMayContain(filter.bytes, row_hash);
}

Result<std::vector<RowSample>> StoreFile::SampleRows() const {
  std::vector<RowSample> samples;
  uint64_t covered = 0;
  const auto sample = [&](const IndexEntry& entry) {
    const uint64_t end = entry.handle.offset + entry.handle.size;
    samples.push_back({std::string(entry.row), end - std::exchange(covered, end)});
  };
  ReadContext context;
  for (size_t index = 0; index < top_index_.size(); ++index) {
    if (top_index_.size() >= kPartitionsForCoarseSamples) {
      sample(top_index_[index]);
      continue;
    }
    const IndexBlock partition(ReadPartition(index, context));
    BASALT_TRY(context.status);
    for (size_t block = 0; block < partition.size(); ++block) sample(partition[block]);
  }
  return samples;
}

Status StoreFile::VerifyBlocks() const {
  damage_is_reported_ = true;  // By the caller.
  ReadContext context;
  for (size_t index = 0; index < top_index_.size() && context.status.ok(); ++index) {
    const IndexEntry entry = top_index_[index];
    if (entry.bloom_size != 0)
      Read({entry.handle.offset - entry.bloom_size, entry.bloom_size}, false, context);
    const IndexBlock partition(Read(entry.handle, false, context));
    for (size_t block = 0; block < partition.size(); ++block) Read(partition[block].handle, false, context);
  }
  return context.status;
}

}  // namespace basalt::storage
