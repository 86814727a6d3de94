#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace basalt::storage {

// Shares one amount of memory out. Memstores may take half; calls, nonces and the flushed memstores that
// scanners still read take what they need; the block cache gets whatever is left. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t total_bytes) : total_(static_cast<int64_t>(total_bytes)) {}

  // A negative number gives memory back. ChargeMemstores returns the new total.
  uint64_t ChargeMemstores(int64_t bytes) { return memstores_ += bytes; }
  void ChargeCalls(int64_t bytes) { calls_ += bytes; }
  void ChargeNonces(int64_t bytes) { nonces_ += bytes; }
  void ChargeFlushed(int64_t bytes) { flushed_ += bytes; }

  uint64_t memstore_bytes() const { return memstores_; }
  uint64_t memstore_limit() const { return total_ / 2; }
  bool nonces_are_over_limit() const;
  bool flushed_is_over_limit() const { return flushed_ > total_ / 4; }
  // For records that the log has yet to write. Every writer that waits for the log waits for these too.
  uint64_t log_queue_limit() const { return std::min<int64_t>(total_ / 16, 8 << 20); }
  uint64_t cache_capacity() const;

  // The nonces above are those with their answers, and these are all. When answers are over their limit, the
  // regions that hold more than an equal share of it must give way.
  void ChargeSpentNonces(int64_t bytes) { spent_nonces_ += bytes; }
  bool spent_nonces_are_over_limit() const;
  bool spent_nonces_are_far_over_limit() const { return spent_nonces_ > total_ / 4; }
  void CountNonceHolders(int64_t change) { nonce_holders_ += change; }
  int64_t share_of_nonces() const;

 private:
  const int64_t total_;
  std::atomic<int64_t> memstores_ = 0;
  std::atomic<int64_t> calls_ = 0;
  std::atomic<int64_t> nonces_ = 0;
  std::atomic<int64_t> flushed_ = 0;
  std::atomic<int64_t> spent_nonces_ = 0;
  std::atomic<int64_t> nonce_holders_ = 0;
};

}  // namespace basalt::storage
