#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/cursor.h"
#include "storage/storefile/block_cache.h"
#include "storage/storefile/bloom_filter.h"
#include "storage/storefile/index_block.h"
#include "storage/storefile/store_file_summary.h"

namespace basalt::storage {

// A row, and how many bytes of a file lie between the sample before it and this one.
struct RowSample {
  std::string row;
  uint64_t bytes = 0;
};

// An open store file. It holds its summary and top index and, while the cache grants the room, the Bloom
// filters and partitions that have been read. All else goes through the cache. Every error names the file.
// Thread-safe.
class StoreFile {
 public:
  // `cache_key` is the one under which the file's writer has put blocks into the cache, if it has.
  static Result<std::shared_ptr<const StoreFile>> Open(FileSystem& file_system, const std::string& path,
                                                       std::shared_ptr<BlockCache> cache,
                                                       std::optional<uint64_t> cache_key = std::nullopt);
  ~StoreFile();

  const StoreFileSummary& summary() const { return summary_; }
  const IndexBlock& top_index() const { return top_index_; }

  // On a failure, which goes to the context, these three answer false or with nothing.
  BloomProbe ProbeRow(std::string_view row, uint64_t row_hash, ReadContext& context) const;
  // Valid for as long as the file is open.
  IndexBlock ReadPartition(size_t index, ReadContext& context) const;
  Block ReadUncached(BlockNumber number, BlockHandle handle, bool fill_cache, ReadContext& context) const;

  // Nothing if the cache lacks it.
  Block FindCached(BlockNumber number, ReadContext& context) const {
    Block cached = cache_->Find(cache_key_, number);
    context.cache_balance += std::ssize(cached.bytes);
    return cached;
  }
  // The two steps by which a reader announces a block that it will need.
  void PrefetchCacheEntry(BlockNumber number) const { cache_->PrefetchEntry(cache_key_, number); }
  void PrefetchBlock(BlockNumber number, size_t first_bytes) const {
    cache_->PrefetchBlock(cache_key_, number, first_bytes);
  }

  // For a block that passed its checksum and still makes no sense.
  Status Malformed() const;

  // Between one and a few thousand samples, in order, from the index alone.
  Result<std::vector<RowSample>> SampleRows() const;
  // Reads every block, and so checks every checksum.
  Status VerifyBlocks() const;

 private:
  // Set once, and then read with no lock and no count of references.
  template <typename Content>
  struct Held {
    enum class State : uint8_t { kEmpty, kBeingSet, kSet };
    const Content* get() const {
      return state.load(std::memory_order_acquire) == State::kSet ? &content : nullptr;
    }

    std::atomic<State> state = State::kEmpty;
    Content content;
  };
  struct BloomFilter {
    void Set(const Block& read) { block = read; }
    Block block;
  };
  struct Partition {
    void Set(const Block& read);
    IndexBlock index;  // It does not own its bytes, so that a copy counts no reference.
    RowGuide guide;
    Block block;
  };

  Block Read(BlockNumber number, BlockHandle handle, bool fill_cache, ReadContext& context) const;
  // `charge` is the memory that holding it takes.
  template <typename Content>
  Block ReadAndHold(BlockNumber number, BlockHandle handle, uint64_t charge, Held<Content>& held,
                    ReadContext& context) const;
  StoreFile(std::string path, std::shared_ptr<BlockCache> cache, uint64_t cache_key);
  Status Load(FileSystem& file_system);
  Status Named(const Status& error) const;

  const std::string path_;
  const std::shared_ptr<BlockCache> cache_;
  const uint64_t cache_key_;
  std::unique_ptr<ReadableFile> file_;
  StoreFileSummary summary_;
  RowGuide top_guide_;
  IndexBlock top_index_;
  mutable std::vector<Held<BloomFilter>> bloom_filters_;
  mutable std::vector<Held<Partition>> partitions_;
  mutable std::atomic<uint64_t> held_bytes_ = 0;
  mutable std::atomic<bool> damage_is_reported_ = false;
};

}  // namespace basalt::storage
