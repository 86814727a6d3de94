#include "gateway/scanners.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "client/on_loop.h"
#include "client/scan_cursor.h"
#include "common/errors.h"

namespace basalt::gateway {
namespace {

// With one more row on top, this stays under the 100 MiB that Thrift's own clients accept.
constexpr size_t kFullReplyBytes = size_t{64} << 20;
constexpr int kSweepsPerLifetime = 8;
// For the queries of all open scanners, each byte of which may swell as it is decoded.
constexpr size_t kMaxQueryBytes = size_t{128} << 20;
constexpr size_t kBytesPerByteOfQuery = 10;
// What a scan's first reply from the cluster is taken to need. Later ones are taken to be like the last.
constexpr size_t kFirstFetchBytes = 8 << 20;

}  // namespace

// It asks the cluster only for the rows that its client has asked for, so it holds next to none between
// calls.
struct Scanners::Scanner {
  std::shared_ptr<client::ScanCursor> cursor;
  bool sorted_columns = false;
  int32_t id = 0;
  size_t query_bytes = 0;
  size_t likely_fetch_bytes = kFirstFetchBytes;
  Instant last_use = client::Now();
  std::deque<Row> fetched;
  size_t fetched_bytes = 0;
  bool at_end = false;
  bool busy = false;
};

Result<int32_t> Scanners::Open(const Client& client, const Caller& caller, std::string_view table, Scan scan,
                               bool sorted_columns) {
  if (open_.size() >= options_.scanners.value) {
    return Error(ErrorCode::kCallQueueTooBig, "{} scanners are open, which is the limit ({})", open_.size(),
                 options_.scanners.key);
  }
  const size_t query_bytes = kBytesPerByteOfQuery * caller.call_bytes();
  if (held_bytes_ + query_bytes > kMaxQueryBytes) {
    return Error(ErrorCode::kCallQueueTooBig,
                 "the open scanners may hold {} MiB; close some, or ask for less", kMaxQueryBytes >> 20);
  }
  BASALT_ASSIGN(auto cursor, client::OnLoop::OpenCursor(client, table, std::move(scan)));
  int32_t id = 0;
  do {
    id = std::uniform_int_distribution<int32_t>(1, INT32_MAX)(random_);
  } while (open_.contains(id));
  open_.emplace(id, std::make_shared<Scanner>(Scanner{std::move(cursor), sorted_columns, id, query_bytes}));
  held_bytes_ += query_bytes;
  SweepLater();
  return id;
}

Result<std::shared_ptr<Scanners::Scanner>> Scanners::Find(int32_t id) const {
  if (const auto found = open_.find(id); found != open_.end()) return found->second;
  return Error(ErrorCode::kUnknownScanner,
               "scanner ID is invalid: it was never opened, has been closed, or was not used for {} ms",
               options_.scanner_lifetime.count());
}

Result<Future<Result<Rows>>> Scanners::Next(Caller& caller, int32_t id, int32_t count) {
  BASALT_ASSIGN(std::shared_ptr<Scanner> scanner, Find(id));
  if (count < 0) return Error(ErrorCode::kInvalidArgument, "a scanner cannot give {} rows", count);
  if (scanner->busy) return Status(ErrorCode::kInvalidArgument, "another call is reading from this scanner");
  return Gather(caller, std::move(scanner), count);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the scanner may be closed meanwhile.
Future<Result<Rows>> Scanners::Gather(Caller& caller, std::shared_ptr<Scanner> scanner, size_t count) {
  std::deque<Row>& fetched = scanner->fetched;
  Status outcome;
  scanner->busy = true;
  while (outcome.ok() && !scanner->at_end && fetched.size() < count &&
         scanner->fetched_bytes < kFullReplyBytes) {
    outcome = caller.CheckPresent();
    if (outcome.ok() && !caller.TryHold(scanner->fetched_bytes + scanner->likely_fetch_bytes)) {
      Future<Status> room = caller.Room();
      outcome = co_await room;
    }
    if (!outcome.ok()) continue;
    Result<client::ScanCursor::Chunk> chunk = co_await scanner->cursor->Fetch(count - fetched.size());
    outcome = chunk.status();
    if (!chunk.ok()) continue;
    scanner->at_end = chunk->is_last;
    const size_t bytes_before = scanner->fetched_bytes;
    for (Row& row : chunk->rows) {
      scanner->fetched_bytes += ReplyBytesOf(row);
      fetched.push_back(std::move(row));
    }
    scanner->likely_fetch_bytes = scanner->fetched_bytes - bytes_before;
    caller.HoldAtMost(scanner->fetched_bytes + scanner->likely_fetch_bytes);
  }
  scanner->busy = false;
  scanner->last_use = client::Now();
  if (!outcome.ok() && scanner->fetched_bytes > rpc::kSmallMessageBytes && Close(scanner->id).ok())
    co_return Error(ErrorCode::kUnknownScanner, "the scanner was closed: {}", outcome.message());
  BASALT_CO_TRY(outcome);

  const auto end = fetched.begin() + static_cast<ptrdiff_t>(std::min(count, fetched.size()));
  Rows rows;
  rows.sorted_columns = scanner->sorted_columns;
  rows.rows.assign(std::make_move_iterator(fetched.begin()), std::make_move_iterator(end));
  fetched.erase(fetched.begin(), end);
  scanner->fetched_bytes = 0;
  for (const Row& row : fetched) scanner->fetched_bytes += ReplyBytesOf(row);
  co_return std::move(rows);
}

Status Scanners::Close(int32_t id) {
  BASALT_ASSIGN(const std::shared_ptr<Scanner> scanner, Find(id));
  Retire(*scanner);
  open_.erase(id);
  return {};
}

void Scanners::Retire(Scanner& scanner) {
  if (!scanner.at_end) scanner.cursor->Close();
  held_bytes_ -= scanner.query_bytes;
}

void Scanners::SweepLater() {
  if (open_.empty() || std::exchange(sweep_is_due_, true)) return;
  loop_.RunAfter(std::chrono::microseconds(options_.scanner_lifetime) / kSweepsPerLifetime,
                 [this] { Sweep(); });
}

void Scanners::Sweep() {
  const Instant too_old = client::Now() - options_.scanner_lifetime;
  absl::erase_if(open_, [this, too_old](const auto& entry) {
    Scanner& scanner = *entry.second;
    if (scanner.busy || scanner.last_use > too_old) return false;
    Retire(scanner);
    return true;
  });
  sweep_is_due_ = false;
  SweepLater();
}

}  // namespace basalt::gateway
