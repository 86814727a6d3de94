#include "ycsb/driver.h"

#include <algorithm>
#include <utility>

#include "client/on_loop.h"
#include "client/scan_cursor.h"
#include "common/errors.h"

namespace basalt::ycsb {
namespace {

constexpr uint64_t kLongestScan = 100;
// YCSB folds this many ranks onto the table, so the hottest row's share does not depend on the table's size.
constexpr uint64_t kFoldedRanks = 10'000'000'000;

Instant After(Instant start, double seconds) {
  return start + std::chrono::duration_cast<Instant::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

Driver::Driver(const Client& client, uint32_t connection, const Options& options, const Records& records,
               const Workload& workload)
    : client_(client),
      connection_(connection),
      options_(options),
      records_(records),
      workload_(workload),
      table_(client.OpenTable(options.table)),
      loop_(client::OnLoop::LoopOf(client)),
      ranks_(workload.prefers_latest ? options.rows : kFoldedRanks),
      most_under_way_((options.concurrency + connection) / options.connections),
      random_(std::random_device()()),
      first_insert_((random_() >> 2) + options.rows),
      next_index_(options.rows) {}

Future<Status> Driver::Run(Instant start) {
  start_ = start;
  end_ = After(start, options_.seconds);
  loop_.Post([this] { StartWhatIsDue(); });
  return done_.future();
}

void Driver::StartWhatIsDue() {
  const Instant now = client::Now();
  if (!failure_.ok() || now >= end_) {
    if (started_ > finished()) return;
    loop_.Cancel(timer_);
    // The driver may be gone as soon as this is known.
    return loop_.Defer([done = done_, failure = failure_] { done.Set(failure); });
  }
  while (started_ - finished() < most_under_way_) {
    const auto place = static_cast<double>((started_ * options_.connections) + connection_);
    const Instant due =
        options_.rate > 0 ? After(start_, std::min(place / options_.rate, options_.seconds)) : now;
    if (due > now) {
      if (timer_ != 0) return;
      timer_ = loop_.RunAfter(std::chrono::ceil<std::chrono::microseconds>(due - now), [this] {
        timer_ = 0;
        StartWhatIsDue();
      });
      return;
    }
    ++started_;
    // Deferred, because a call that is refused at once would end inside this loop.
    Operate().Then(
        [this, due](const Status& outcome) { loop_.Defer([this, due, outcome] { Finish(due, outcome); }); });
  }
}

void Driver::Finish(Instant due, const Status& outcome) {
  finished_.store(finished() + 1, std::memory_order_relaxed);
  latencies_.Add(client::Now() - due);
  if (failure_.ok()) failure_ = outcome;
  StartWhatIsDue();
}

Future<Status> Driver::Operate() {
  double choice = Uniform();
  const auto is_chosen = [&choice](double share) {
    choice -= share;
    return choice < 0;
  };
  if (is_chosen(workload_.inserts)) return Insert();
  const uint64_t row_number = ChooseRow();
  if (is_chosen(workload_.updates)) return table_.PutAsync(records_.OneField(row_number, random_()));
  if (is_chosen(workload_.scans)) return ScanFrom(row_number);
  return Read(row_number, is_chosen(workload_.reads_with_update));
}

uint64_t Driver::ChooseRow() {
  const uint64_t readable = inserting_.empty() ? next_index_ : *inserting_.begin();
  if (options_.uniform) return RowNumberAt(random_() % readable);
  const uint64_t rank = ranks_.RankAt(Uniform());
  return workload_.prefers_latest ? RowNumberAt(readable - 1 - rank) : Scatter(rank) % options_.rows;
}

uint64_t Driver::RowNumberAt(uint64_t index) const {
  if (index < options_.rows) return index;
  return first_insert_ + index;
}

Future<Status> Driver::Read(uint64_t row_number, bool then_update) {
  Future<Result<Row>> read = table_.GetAsync(Get(KeyOf(row_number)));
  const Result<Row> row = co_await read;
  BASALT_CO_TRY(row.ok() ? CheckFound(row_number, *row) : row.status());
  if (!then_update) co_return Status();
  Future<Status> update = table_.PutAsync(records_.OneField(row_number, random_()));
  co_return co_await update;
}

Future<Status> Driver::Insert() {
  const uint64_t index = next_index_++;
  inserting_.insert(index);
  Future<Status> put = table_.PutAsync(records_.WholeRow(RowNumberAt(index)));
  BASALT_CO_TRY(co_await put);
  inserting_.erase(index);
  co_return Status();
}

Future<Status> Driver::ScanFrom(uint64_t row_number) {
  const auto cursor = client::OnLoop::OpenCursor(
      client_, options_.table, Scan().From(KeyOf(row_number)).Limit(1 + (random_() % kLongestScan)));
  BASALT_CO_TRY(cursor.status());
  Row first;
  for (bool is_last = false; !is_last;) {
    const Result<client::ScanCursor::Chunk> chunk = co_await (*cursor)->Fetch();
    BASALT_CO_TRY(chunk.status());
    if (first.empty() && !chunk->rows.empty()) first = chunk->rows.front();
    is_last = chunk->is_last;
  }
  co_return CheckFound(row_number, first.key() == KeyOf(row_number) ? first : Row());
}

Status Driver::CheckFound(uint64_t row_number, const Row& row) const {
  if (row.size() == records_.fields()) return {};
  return Error(ErrorCode::kNotFound, "the row {} has {} fields and not {}; did its load finish?",
               KeyOf(row_number), row.size(), records_.fields());
}

}  // namespace basalt::ycsb
