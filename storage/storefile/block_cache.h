#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/mutex.h"
#include "common/striped.h"
#include "storage/storefile/block.h"

namespace basalt::storage {

// Names a block of a file by its place in the index. Unlike its offset, that is known before its index entry
// has come from memory, so the cache's entry can be on its way at the same time.
using BlockNumber = uint64_t;
inline BlockNumber NumberOfBlock(size_t partition, size_t index) {
  return (uint64_t{partition} << 32) + index;
}
inline BlockNumber NumberOfPartition(size_t partition) { return NumberOfBlock(partition, 0xFFFFFFFF); }
inline BlockNumber NumberOfBloomFilter(size_t partition) { return NumberOfBlock(partition, 0xFFFFFFFE); }

// Uncompressed blocks, evicted by CLOCK. A block starts unmarked, so one long scan pushes out mostly its own.
// Blocks of large values have a small shard of their own: a few hundred would otherwise fill the cache, to
// save one of the several copies that such a read makes. Thread-safe: a hit locks only its thread's stripe.
class BlockCache {
 public:
  // What a search needs of a block's start.
  static constexpr size_t kBytesOfFirstRow = 64;

  explicit BlockCache(uint64_t capacity_bytes) : shard_capacity_(capacity_bytes / kShards) {}

  // A number under which one open file keeps its blocks.
  uint64_t NewFileKey() { return next_file_key_++; }

  // An empty block on a miss.
  Block Find(uint64_t file_key, BlockNumber number);
  // These start to bring into the processor's cache what Find will read, and then the block's table and its
  // first bytes.
  void PrefetchEntry(uint64_t file_key, BlockNumber number);
  void PrefetchBlock(uint64_t file_key, BlockNumber number, size_t first_bytes);
  void Insert(uint64_t file_key, BlockNumber number, Block block);
  // For a block that nobody has asked for yet. It is copied.
  void InsertIfThereIsRoom(uint64_t file_key, BlockNumber number, std::string_view content);

  // Takes room for a block that its file holds itself, unless such blocks have an eighth of the cache.
  bool TryPin(uint64_t bytes);
  void Unpin(uint64_t bytes) { pinned_bytes_ -= bytes; }

  // Notes that a file has gone. Its blocks go at the next Trim, which serves many files in one pass.
  void Forget(uint64_t file_key);
  void Trim(uint64_t capacity_bytes);

  struct Counts {
    uint64_t hits = 0;
    uint64_t misses = 0;
  };
  Counts counts() const { return {hits_.value(), misses_.value()}; }
  uint64_t bytes();

 private:
  static constexpr size_t kShards = 16;
  using Key = std::pair<uint64_t, BlockNumber>;

  struct Entry {
    Block block;
    // Readers set it side by side, through std::atomic_ref.
    mutable bool used = false;
  };

  struct alignas(64) Shard {
    StripedMutex mutex;
    absl::flat_hash_map<Key, Entry> entries ABSL_GUARDED_BY(mutex);
    std::vector<Key> ring ABSL_GUARDED_BY(mutex);
    size_t hand ABSL_GUARDED_BY(mutex) = 0;
    uint64_t bytes ABSL_GUARDED_BY(mutex) = 0;

    Block Find(const Key& key) ABSL_LOCKS_EXCLUDED(mutex);
    void EvictDownTo(uint64_t capacity) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
    void EvictAt(size_t position) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  };

  Shard& ShardOf(const Key& key);
  Shard& large_shard() { return shards_.back(); }
  uint64_t CapacityOf(const Shard& shard) const;
  void NoteBytes(const Shard& shard) ABSL_EXCLUSIVE_LOCKS_REQUIRED(shard.mutex);

  std::array<Shard, kShards + 1> shards_;
  StripedCounter hits_;
  StripedCounter misses_;
  std::atomic<uint64_t> large_bytes_ = 0;
  std::atomic<uint64_t> shard_capacity_;
  std::atomic<uint64_t> pinned_bytes_ = 0;
  std::atomic<uint64_t> next_file_key_ = 0;
  Mutex forgotten_mutex_;
  std::vector<uint64_t> forgotten_ ABSL_GUARDED_BY(forgotten_mutex_);
};

}  // namespace basalt::storage
