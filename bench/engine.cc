// engine_bench FOLDER KEYS READS CACHE_BYTES
//
// The engine alone, on the keys, values and steps of RocksDB's db_bench. Prints each step's name and its
// microseconds for an operation.

#include "storage/engine.h"

#include <array>
#include <future>
#include <random>

#include "common/coding.h"
#include "common/errors.h"
#include "common/log.h"
#include "filesystem/posix_file_system.h"

namespace basalt::storage {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr size_t kValueBytes = 100;
constexpr size_t kBatchKeys = 100;
constexpr size_t kRowsOfSeek = 10;

class CountingSink final : public RowSink {
 public:
  void Add(std::span<const CellView> cells, bool /*more_in_row*/) override { cells_ += cells.size(); }
  uint64_t cells() const { return cells_; }

 private:
  uint64_t cells_ = 0;
};

// A big-endian number, padded with '0'. They are drawn with repeats, so a fill leaves out about a third.
class RandomKeys {
 public:
  RandomKeys(uint64_t count, uint64_t seed) : count_(count), random_(seed) { key_.fill('0'); }

  std::string_view Next() {
    PutBigEndian(key_.data(), static_cast<uint64_t>(random_() % count_));
    return {key_.data(), key_.size()};
  }

 private:
  const uint64_t count_;
  std::mt19937_64 random_;
  std::array<char, kKeyBytes> key_;
};

// Values that compress to half of their size.
std::vector<std::string> MakeValues() {
  std::mt19937 random(1);
  std::vector<std::string> values((size_t{1} << 20) / kValueBytes);
  for (std::string& value : values) {
    while (value.size() < kValueBytes / 2) value += static_cast<char>(' ' + (random() % 95));
    value += value;
  }
  return values;
}

Result<uint64_t> Fill(Engine& engine, Region& region, uint64_t count) {
  const std::vector<std::string> values = MakeValues();
  RandomKeys random(count, 1);
  std::array<std::string, kBatchKeys> keys;
  std::array<CellView, kBatchKeys> cells;
  std::array<Mutation, kBatchKeys> puts;
  uint64_t written = 0;
  while (written < count) {
    for (size_t at = 0; at < kBatchKeys; ++at) {
      keys[at] = random.Next();
      cells[at] = {keys[at], "f", "", kLatestTimestamp, CellType::kPut, values[written++ % values.size()]};
      puts[at] = {.row = keys[at], .cells = {&cells[at], 1}, .durability = Durability::kSyncWal};
    }
    if (const auto turn = engine.BookWrite(kBatchKeys * (kKeyBytes + kValueBytes))) {
      for (std::chrono::microseconds pause; (pause = engine.PauseBefore(*turn)).count() > 0;)
        SystemClock().Sleep(pause);
    }
    BASALT_TRY(region.ApplyAndWait({.mutations = puts}).status());
  }
  return written;
}

Result<uint64_t> Read(Region& region, RandomKeys keys, uint64_t reads) {
  const Selection whole_row;
  CountingSink sink;
  for (uint64_t read = 0; read < reads; ++read)
    BASALT_TRY(region.Get(keys.Next(), whole_row, IoMode::kMayWait, sink));
  BASALT_CHECK(sink.cells() > reads / 2);
  return reads;
}

Result<uint64_t> ScanRows(Region& region, std::string_view first, uint64_t rows) {
  BASALT_ASSIGN(const auto scanner, region.Scan({.start_row = std::string(first)}, std::nullopt));
  CountingSink sink;
  BASALT_TRY(scanner->Next({.max_rows = rows}, IoMode::kMayWait, sink).status());
  return sink.cells();
}

Result<uint64_t> Seek(Region& region, RandomKeys keys, uint64_t seeks) {
  for (uint64_t seek = 0; seek < seeks; ++seek)
    BASALT_TRY(ScanRows(region, keys.Next(), kRowsOfSeek).status());
  return seeks;
}

// Returns how many operations it has done.
using Work = absl::FunctionRef<Result<uint64_t>()>;

Status Timed(std::string_view name, Work step) {
  const Instant start = SystemClock().Steady();
  BASALT_ASSIGN(const uint64_t operations, step(), name);
  const std::chrono::duration<double, std::micro> time = SystemClock().Steady() - start;
  fmt::print("{} {:.3f}\n", name, time.count() / static_cast<double>(operations));
  return {};
}

auto NewRegion(Engine& engine, std::string name) {
  const TableDescriptor table{.name = {.qualifier = std::move(name)}, .families = {{.name = "f"}}};
  const RegionOpening opening{{.table = table.name, .id = 1}, TableSchema().ChangedTo(table), 1, true};
  return std::move(engine.OpenRegions({&opening, 1}).front());
}

Result<uint64_t> OnTwoThreads(Work first, Work second) {
  auto other = std::async(std::launch::async, first);
  BASALT_ASSIGN(const uint64_t here, second());
  BASALT_ASSIGN(const uint64_t there, other.get());
  return here + there;
}

// Each thread has a region of its own, and too few keys to start a flush.
Status TimeWriters(Engine& engine) {
  constexpr uint64_t kKeys = 400'000;
  const auto fill = [&](std::string name) -> Result<uint64_t> {
    BASALT_ASSIGN(const auto region, NewRegion(engine, std::move(name)));
    return Fill(engine, *region, kKeys);
  };
  BASALT_TRY(Timed("fill-1-thread", [&] { return fill("a"); }));
  return Timed("fill-2-threads",
               [&] { return OnTwoThreads([&] { return fill("b"); }, [&] { return fill("c"); }); });
}

Status Run(const std::string& root, uint64_t keys, uint64_t reads, uint64_t cache_bytes) {
  BASALT_ASSIGN(const auto engine,
                Engine::Start(PosixFileSystem(), SystemClock(),
                              {.root = root, .server = "bench", .memory_budget_bytes = cache_bytes}));
  BASALT_ASSIGN(const auto region, NewRegion(*engine, "t"));

  BASALT_TRY(Timed("fillrandom", [&] { return Fill(*engine, *region, keys); }));
  BASALT_TRY(engine->Maintain());
  BASALT_TRY(Timed("readrandom", [&] { return Read(*region, {keys, 2}, reads); }));
  BASALT_TRY(Timed("seekrandom", [&] { return Seek(*region, {keys, 3}, reads); }));
  BASALT_TRY(Timed("readseq", [&] { return ScanRows(*region, "", reads); }));
  BASALT_TRY(Timed("cached-1-thread", [&] { return Read(*region, {keys, 4}, reads); }));
  BASALT_TRY(Timed("cached-2-threads", [&] {
    return OnTwoThreads([&] { return Read(*region, {keys, 5}, reads); },
                        [&] { return Read(*region, {keys, 6}, reads); });
  }));
  BASALT_TRY(region->Flush());
  return TimeWriters(*engine);
}

}  // namespace
}  // namespace basalt::storage

int main(int argc, char** argv) {
  if (argc != 5) {
    fmt::print(stderr, "engine_bench FOLDER KEYS READS CACHE_BYTES\n");
    return 2;
  }
  basalt::SetLogLevel(basalt::LogLevel::kWarning);
  const basalt::Status status =
      basalt::storage::Run(argv[1], std::stoull(argv[2]), std::stoull(argv[3]), std::stoull(argv[4]));
  if (!status.ok()) fmt::print(stderr, "{}\n", status.message());
  return status.ok() ? 0 : 1;
}
