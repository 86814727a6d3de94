#include "storage/storefile/block_cache.h"

#include <algorithm>

#include "common/prefetch.h"

namespace basalt::storage {
namespace {

constexpr uint64_t kLargeBlockBytes = 512 << 10;
constexpr uint64_t kShareOfLarge = 8;
constexpr uint64_t kMostLargeBytes = 64 << 20;

// The allocator rounds sizes up by an eighth on average, and the table has its own cost.
uint64_t ChargeOf(const Block& block) { return block.bytes.size() + (block.bytes.size() / 8) + 128; }

// A reader starts with the table at the block's end.
void PrefetchEnds(std::string_view block, size_t first_bytes) {
  constexpr size_t kUsualTableBytes = 160;
  Prefetch(block.substr(0, first_bytes));
  Prefetch(block.substr(block.size() - std::min(block.size(), kUsualTableBytes)));
}

}  // namespace

BlockCache::Shard& BlockCache::ShardOf(const Key& key) {
  return shards_[((key.first + key.second + (key.second >> 32)) * 0x9E3779B97F4A7C15U >> 32) % kShards];
}

Block BlockCache::Find(uint64_t file_key, BlockNumber number) {
  const Key key(file_key, number);
  Block block = ShardOf(key).Find(key);
  if (!block && large_bytes_.load(std::memory_order_relaxed) > 0) block = large_shard().Find(key);
  (block ? hits_ : misses_).Add(1);
  return block;
}

Block BlockCache::Shard::Find(const Key& key) {
  const ReaderLock lock(mutex);
  // The slot's miss then overlaps that of the table's control bytes.
  entries.prefetch(key);
  const auto found = entries.find(key);
  if (found == entries.end()) return {};
  // A store would take the entry's cache line from every other core.
  if (const std::atomic_ref used(found->second.used); !used.load(std::memory_order_relaxed))
    used.store(true, std::memory_order_relaxed);
  // Asking now lets these misses overlap the one on the count of references.
  PrefetchEnds(found->second.block.bytes, kBytesOfFirstRow);
  return found->second.block;
}

void BlockCache::PrefetchEntry(uint64_t file_key, BlockNumber number) {
  const Key key(file_key, number);
  Shard& shard = ShardOf(key);
  const ReaderLock lock(shard.mutex);
  shard.entries.prefetch(key);
}

void BlockCache::PrefetchBlock(uint64_t file_key, BlockNumber number, size_t first_bytes) {
  const Key key(file_key, number);
  Shard& shard = ShardOf(key);
  const ReaderLock lock(shard.mutex);
  const auto found = shard.entries.find(key);
  if (found == shard.entries.end()) return;
  PrefetchEnds(found->second.block.bytes, first_bytes);
}

void BlockCache::Insert(uint64_t file_key, BlockNumber number, Block block) {
  const uint64_t charge = ChargeOf(block);
  const Key key(file_key, number);
  Shard& shard = block.bytes.size() >= kLargeBlockBytes ? large_shard() : ShardOf(key);
  const uint64_t capacity = CapacityOf(shard);
  if (charge > capacity) return;
  const WriterLock lock(shard.mutex);
  shard.EvictDownTo(capacity - charge);
  if (!shard.entries.try_emplace(key, Entry{std::move(block)}).second) return;
  shard.bytes += charge;
  NoteBytes(shard);
  // It goes just behind the hand, which therefore reaches it last.
  shard.ring.push_back(key);
  shard.hand = std::min(shard.hand, shard.ring.size() - 1);
  std::swap(shard.ring.back(), shard.ring[shard.hand++]);
}

void BlockCache::InsertIfThereIsRoom(uint64_t file_key, BlockNumber number, std::string_view content) {
  if (content.size() >= kLargeBlockBytes) return;
  Shard& shard = ShardOf({file_key, number});
  {
    const ReaderLock lock(shard.mutex);
    if (shard.bytes + ChargeOf({.bytes = content}) > CapacityOf(shard)) return;
  }
  auto memory = std::make_shared_for_overwrite<char[]>(content.size());
  const std::string_view bytes(memory.get(), content.copy(memory.get(), content.size()));
  Insert(file_key, number, {std::move(memory), bytes});
}

bool BlockCache::TryPin(uint64_t bytes) {
  constexpr uint64_t kShareOfPinned = 8;
  if (pinned_bytes_ + bytes > shard_capacity_ * kShards / kShareOfPinned) return false;
  pinned_bytes_ += bytes;
  return true;
}

uint64_t BlockCache::CapacityOf(const Shard& shard) const {
  const uint64_t capacity = shard_capacity_;
  if (&shard == &shards_.back()) return std::min(capacity * kShards / kShareOfLarge, kMostLargeBytes);
  return capacity - std::min(capacity, (pinned_bytes_ + large_bytes_) / kShards);
}

void BlockCache::NoteBytes(const Shard& shard) {
  if (&shard == &large_shard()) large_bytes_ = shard.bytes;
}

void BlockCache::Forget(uint64_t file_key) {
  const MutexLock lock(forgotten_mutex_);
  forgotten_.push_back(file_key);
}

void BlockCache::Trim(uint64_t capacity_bytes) {
  shard_capacity_ = capacity_bytes / kShards;
  std::vector<uint64_t> forgotten;
  {
    const MutexLock lock(forgotten_mutex_);
    forgotten.swap(forgotten_);
  }
  std::ranges::sort(forgotten);
  for (Shard& shard : shards_) {
    const WriterLock lock(shard.mutex);
    for (size_t position = forgotten.empty() ? 0 : shard.ring.size(); position-- > 0;) {
      if (std::ranges::binary_search(forgotten, shard.ring[position].first)) shard.EvictAt(position);
    }
    shard.EvictDownTo(CapacityOf(shard));
    NoteBytes(shard);
  }
}

uint64_t BlockCache::bytes() {
  uint64_t total = pinned_bytes_;
  for (Shard& shard : shards_) {
    const ReaderLock lock(shard.mutex);
    total += shard.bytes;
  }
  return total;
}

void BlockCache::Shard::EvictDownTo(uint64_t capacity) {
  while (bytes > capacity) {
    if (hand >= ring.size()) hand = 0;
    if (std::exchange(entries.at(ring[hand]).used, false)) {
      ++hand;
    } else {
      EvictAt(hand);
    }
  }
}

void BlockCache::Shard::EvictAt(size_t position) {
  bytes -= ChargeOf(entries.extract(ring[position]).mapped().block);
  ring[position] = ring.back();
  ring.pop_back();
}

}  // namespace basalt::storage
