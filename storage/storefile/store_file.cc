#include "storage/storefile/store_file.h"

#include <array>

#include "common/errors.h"
#include "common/log.h"
#include "common/work_watch.h"
#include "storage/storefile/footer.h"
#include "storage/storefile/rationed_file.h"

namespace basalt::storage {
namespace {

// With this many partitions, the top index is a fine enough sample.
constexpr size_t kPartitionsForCoarseSamples = 32;
// Of a full partition.
constexpr uint64_t kBytesOfGuide = 512;

}  // namespace

StoreFile::StoreFile(std::string path, std::shared_ptr<BlockCache> cache, uint64_t cache_key)
    : path_(std::move(path)), cache_(std::move(cache)), cache_key_(cache_key) {}

StoreFile::~StoreFile() {
  cache_->Unpin(held_bytes_);
  cache_->Forget(cache_key_);
}

Result<std::shared_ptr<const StoreFile>> StoreFile::Open(FileSystem& file_system, const std::string& path,
                                                         std::shared_ptr<BlockCache> cache,
                                                         std::optional<uint64_t> cache_key) {
  const uint64_t key = cache_key ? *cache_key : cache->NewFileKey();
  std::shared_ptr<StoreFile> file(new StoreFile(path, std::move(cache), key));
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
  top_guide_ = IndexBlock(top_index).MakeGuide();
  top_index_ = IndexBlock(std::move(top_index), &top_guide_);
  bloom_filters_ = std::vector<Held<BloomFilter>>(top_index_.size());
  partitions_ = std::vector<Held<Partition>>(top_index_.size());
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

Block StoreFile::Read(BlockNumber number, BlockHandle handle, bool fill_cache, ReadContext& context) const {
  if (Block cached = FindCached(number, context)) return cached;
  return ReadUncached(number, handle, fill_cache, context);
}

Block StoreFile::ReadUncached(BlockNumber number, BlockHandle handle, bool fill_cache,
                              ReadContext& context) const {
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
  context.cache_balance -= std::ssize(block->bytes);
  if (fill_cache) cache_->Insert(cache_key_, number, *block);
  return *std::move(block);
}

template <typename Content>
Block StoreFile::ReadAndHold(BlockNumber number, BlockHandle handle, uint64_t charge, Held<Content>& held,
                             ReadContext& context) const {
  using State = Held<Content>::State;
  const bool has_room = cache_->TryPin(charge);
  Block block = Read(number, handle, !has_room, context);
  if (!has_room) return block;
  State state = State::kEmpty;
  if (block && held.state.compare_exchange_strong(state, State::kBeingSet)) {
    held.content.Set(block);
    held_bytes_ += charge;
    held.state.store(State::kSet, std::memory_order_release);
  } else {
    cache_->Unpin(charge);
  }
  return block;
}

void StoreFile::Partition::Set(const Block& read) {
  block = read;
  guide = IndexBlock(read).MakeGuide();
  index = IndexBlock({{std::shared_ptr<void>(), read.memory.get()}, read.bytes}, &guide);
}

IndexBlock StoreFile::ReadPartition(size_t index, ReadContext& context) const {
  if (const Partition* held = partitions_[index].get()) return held->index;
  const BlockHandle handle = top_index_[index].handle;
  return IndexBlock(ReadAndHold(NumberOfPartition(index), handle, handle.size + kBytesOfGuide,
                                partitions_[index], context));
}

BloomProbe StoreFile::ProbeRow(std::string_view row, uint64_t row_hash, ReadContext& context) const {
  const size_t index = top_index_.Find(row, {});
  if (index == top_index_.size()) return BloomProbe(false);
  Prefetch({reinterpret_cast<const char*>(&partitions_[index]), sizeof(Partition)});
  if (const BloomFilter* held = bloom_filters_[index].get()) return {held->block.bytes, row_hash};
  const IndexEntry partition = top_index_[index];
  if (partition.bloom_size == 0) return BloomProbe(true);
  const Block filter = ReadAndHold(NumberOfBloomFilter(index),
                                   {partition.handle.offset - partition.bloom_size, partition.bloom_size},
                                   partition.bloom_size, bloom_filters_[index], context);
  return BloomProbe(filter && BloomProbe(filter.bytes, row_hash).MayContain());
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
    const IndexBlock partition = ReadPartition(index, context);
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
      Read(NumberOfBloomFilter(index), {entry.handle.offset - entry.bloom_size, entry.bloom_size}, false,
           context);
    const IndexBlock partition(Read(NumberOfPartition(index), entry.handle, false, context));
    for (size_t block = 0; block < partition.size(); ++block)
      Read(NumberOfBlock(index, block), partition[block].handle, false, context);
  }
  return context.status;
}

}  // namespace basalt::storage
