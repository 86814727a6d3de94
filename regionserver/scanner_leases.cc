#include "regionserver/scanner_leases.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "common/errors.h"

namespace basalt::regionserver {
namespace {

// A call on a scan that is no longer remembered only makes its client open it again, or is a late close.
constexpr size_t kMaxRememberedEnds = 16384;
// What a scanner takes beyond the parts that are counted.
constexpr size_t kOverheadBytes = 1 << 10;
// A scanner that was used more recently is not closed for the sake of another.
constexpr std::chrono::seconds kShortestIdleTime{1};
constexpr std::chrono::milliseconds kTimeBetweenSearches{100};

ScannerId FirstId() {
  std::random_device random;
  // Far from 2^64 - 1, which clients take for "no scanner".
  return std::uniform_int_distribution<ScannerId>(1, ScannerId{1} << 62)(random);
}

Status OutOfOrder(ScannerId id, uint64_t expected, uint64_t actual) {
  return Error(ErrorCode::kOutOfOrderScan, "scanner {} expected call number {} but got {}", id, expected,
               actual);
}

}  // namespace

// Below, sessions are moved to variables that outlive the lock: destroying one may close files.

ScannerLeases::ScannerLeases(const Clock& clock, const storage::Engine& engine,
                             const RegionServerOptions& options)
    : clock_(clock),
      engine_(engine),
      lease_(options.scanner_lease),
      max_open_(options.max_open_scanners),
      max_bytes_(options.max_scanner_bytes),
      next_id_(FirstId()) {}

ScannerId ScannerLeases::NewId() { return next_id_++; }

Status ScannerLeases::Add(ScannerId id, std::unique_ptr<ScanSession> session) {
  if (engine_.ScannersHoldTooMuch()) Sweep();
  Sessions released;
  const MutexLock lock(mutex_);
  CloseIdlest(released);
  if (held_bytes_ > max_bytes_) {
    return Error(ErrorCode::kCallQueueTooBig, "the scanners that are in use hold {} MiB, which is the limit",
                 max_bytes_ >> 20);
  }
  if (open_.size() >= max_open_) {
    return Error(ErrorCode::kCallQueueTooBig, "this server has {} scanners open, which is its limit",
                 open_.size());
  }
  const storage::Region* const region = session->region.get();
  Lease lease{.session = std::move(session), .region = region, .expiry = clock_.Steady() + lease_};
  Weigh(lease);
  open_.emplace(id, std::move(lease));
  return {};
}

void ScannerLeases::Weigh(Lease& lease) {
  const ScanSession* const session = lease.session.get();
  held_bytes_ -= lease.held_bytes;
  lease.held_bytes =
      session == nullptr ? 0 : kOverheadBytes + session->query_bytes + session->scanner->HeldBytes();
  held_bytes_ += lease.held_bytes;
}

// It frees a quarter of the limit, so that it is seldom needed.
void ScannerLeases::CloseIdlest(Sessions& released) {
  if (held_bytes_ <= max_bytes_) return;
  const Instant now = clock_.Steady();
  if (now < next_search_for_idle_) return;
  next_search_for_idle_ = now + kTimeBetweenSearches;
  std::vector<std::pair<Instant, ScannerId>> idle;
  for (const auto& [id, lease] : open_) {
    if (lease.session != nullptr && lease.expiry - lease_ + kShortestIdleTime <= now)
      idle.emplace_back(lease.expiry, id);
  }
  std::ranges::sort(idle);
  for (const auto& [expiry, id] : idle) {
    if (held_bytes_ <= max_bytes_ - (max_bytes_ / 4)) break;
    Lease lease = std::move(open_.extract(id).mapped());
    held_bytes_ -= lease.held_bytes;
    released.push_back(std::move(lease.session));
  }
}

Result<ScannerLeases::Lease*> ScannerLeases::CountCall(ScannerId id, std::optional<uint64_t> call_number) {
  const Instant now = clock_.Steady();
  if (const auto open = open_.find(id);
      open != open_.end() && (open->second.borrowed || now < open->second.expiry)) {
    Lease& lease = open->second;
    if (lease.region == nullptr)
      return Error(ErrorCode::kNotServingRegion, "the region of scanner {} has closed", id);
    if (call_number && *call_number != lease.next_call) return OutOfOrder(id, lease.next_call, *call_number);
    if (call_number) ++lease.next_call;
    lease.expiry = now + lease_;
    return &lease;
  }
  if (const auto ended = ended_.find(id); ended != ended_.end() && now < ended->second.expiry) {
    // A repeated call means that the reply with the last rows was lost.
    if (call_number && *call_number < ended->second.next_call)
      return OutOfOrder(id, ended->second.next_call, *call_number);
    return nullptr;
  }
  return Error(
      ErrorCode::kUnknownScanner,
      "Unknown scanner '{}': it got no call for {} ms (hbase.client.scanner.timeout.period), it failed, "
      "its memory was needed, or the server has restarted",
      id, lease_.count());
}

Status ScannerLeases::Renew(ScannerId id, std::optional<uint64_t> call_number) {
  const MutexLock lock(mutex_);
  return CountCall(id, call_number).status();
}

Status ScannerLeases::Close(ScannerId id, std::optional<uint64_t> call_number) {
  BASALT_TRY(Renew(id, call_number));
  End(id);
  return {};
}

Result<std::unique_ptr<ScanSession>> ScannerLeases::Borrow(ScannerId id,
                                                           std::optional<uint64_t> call_number) {
  const MutexLock lock(mutex_);
  BASALT_ASSIGN(Lease* const lease, CountCall(id, call_number));
  if (lease == nullptr) return nullptr;
  if (lease->borrowed)
    return Error(ErrorCode::kOutOfOrderScan, "scanner {} is still busy with an earlier call", id);
  lease->borrowed = true;
  return std::move(lease->session);
}

void ScannerLeases::Return(ScannerId id, std::unique_ptr<ScanSession> session) {
  const MutexLock lock(mutex_);
  const auto open = open_.find(id);
  if (open == open_.end()) return;
  Lease& lease = open->second;
  lease.borrowed = false;
  lease.expiry = clock_.Steady() + lease_;
  if (lease.region != nullptr) lease.session = std::move(session);
  Weigh(lease);
}

void ScannerLeases::End(ScannerId id) {
  Lease lease;
  const MutexLock lock(mutex_);
  if (auto open = open_.extract(id)) lease = std::move(open.mapped());
  held_bytes_ -= lease.held_bytes;
  if (!ended_.emplace(id, Ended{lease.next_call, clock_.Steady() + lease_}).second) return;
  order_of_ending_.push_back(id);
  if (order_of_ending_.size() > kMaxRememberedEnds) {
    ended_.erase(order_of_ending_.front());
    order_of_ending_.pop_front();
  }
}

void ScannerLeases::Forget(ScannerId id) {
  const MutexLock lock(mutex_);
  if (const auto open = open_.extract(id)) held_bytes_ -= open.mapped().held_bytes;
}

void ScannerLeases::ReleaseRegion(const storage::Region& region) {
  Sessions released;
  const MutexLock lock(mutex_);
  for (auto& [id, lease] : open_) {
    if (lease.region != &region) continue;
    lease.region = nullptr;
    released.push_back(std::move(lease.session));
    Weigh(lease);
  }
}

void ScannerLeases::Sweep() {
  const bool needs_memory = engine_.ScannersHoldTooMuch();
  Sessions released;
  const MutexLock lock(mutex_);
  const Instant now = clock_.Steady();
  size_t freed_bytes = 0;
  absl::erase_if(open_, [&](auto& entry) {
    Lease& lease = entry.second;
    const bool frees_memory =
        needs_memory && lease.session != nullptr && lease.session->scanner->HoldsFlushedMemory();
    if (lease.borrowed || (now < lease.expiry && !frees_memory)) return false;
    released.push_back(std::move(lease.session));
    freed_bytes += lease.held_bytes;
    return true;
  });
  held_bytes_ -= freed_bytes;
  CloseIdlest(released);
}

}  // namespace basalt::regionserver
