#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

#include "common/byte_buffer.h"
#include "storage/wal/log.h"

namespace basalt::storage {

// The end of a log, and the group that records are being added to, if there is one. Any number of threads may
// call TryAdd and end(), which take no lock, while one at a time calls the rest.
class OpenGroup {
 public:
  // It counts records that are still being copied in.
  LogPosition end() const { return state_.load(std::memory_order_acquire) / 2; }
  bool is_open() const { return (state_.load(std::memory_order_relaxed) & kIsOpen) != 0; }

  // The record's position; none if no group is open or it has no room.
  std::optional<LogPosition> TryAdd(std::string_view record) {
    uint64_t state = state_.load(std::memory_order_acquire);
    // A group begins with a record, so no state occurs twice, and the limit is that of the state's group.
    do {
      if ((state & kIsOpen) == 0 || (state / 2) + record.size() > limit_.load(std::memory_order_relaxed))
        return std::nullopt;
    } while (!state_.compare_exchange_weak(state, state + (2 * record.size()), std::memory_order_acquire));
    PutBytes(bytes_.data() + bytes_.size() + ((state / 2) - start_), record);
    added_bytes_.fetch_add(record.size(), std::memory_order_release);
    return (state / 2) + record.size();
  }

  // No group may be open. The last `record_bytes` of `bytes` are its first record, whose position is
  // returned. Others may follow until it has `most_bytes`, or its buffer is full.
  LogPosition Open(ByteBuffer bytes, size_t record_bytes, size_t most_bytes) {
    bytes_ = std::move(bytes);
    start_ = end() + record_bytes;
    const size_t full = std::min(most_bytes, bytes_.capacity());
    limit_.store(start_ + full - std::min(full, bytes_.size()), std::memory_order_relaxed);
    added_bytes_.store(0, std::memory_order_relaxed);
    state_.store((2 * start_) | kIsOpen, std::memory_order_release);
    return start_;
  }

  // A group must be open. It waits for the records that are being copied in.
  ByteBuffer Close() {
    const uint64_t added = (state_.fetch_and(~kIsOpen, std::memory_order_relaxed) / 2) - start_;
    while (added_bytes_.load(std::memory_order_acquire) != added) std::this_thread::yield();
    bytes_.CommitUpTo(bytes_.data() + bytes_.size() + added);
    return std::move(bytes_);
  }

 private:
  static constexpr uint64_t kIsOpen = 1;

  std::atomic<uint64_t> state_ = 0;  // Twice the end, and kIsOpen.
  std::atomic<LogPosition> limit_ = 0;
  std::atomic<uint64_t> added_bytes_ = 0;
  // These stay as they are while the group is open. The bytes end at `start_`, and records go behind them.
  ByteBuffer bytes_;
  LogPosition start_ = 0;
};

}  // namespace basalt::storage
