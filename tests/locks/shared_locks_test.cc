// Which mutexes event loops have in common. The linker passes those of Basalt and of Asio through here.

#include <pthread.h>

#include <future>
#include <map>

#include "common/striped.h"
#include "tests/regionserver/region_server_fixture.h"

namespace {

using LockCounts = std::map<const void*, int>;
thread_local LockCounts* counts_of_this_thread = nullptr;

}  // namespace

int RealLock(pthread_mutex_t* mutex) asm("__real_pthread_mutex_lock");
int CountedLock(pthread_mutex_t* mutex) asm("__wrap_pthread_mutex_lock");
int CountedLock(pthread_mutex_t* mutex) {
  if (counts_of_this_thread != nullptr) ++(*counts_of_this_thread)[mutex];
  return RealLock(mutex);
}

namespace basalt::regionserver {
namespace {

constexpr int kRows = 200;
// More than there are stripes for threads.
constexpr size_t kLoops = kStripes + 1;

// Connections go to the loops in turn, so each client has a loop of its own, and a region.
class SharedLocksTest : public RegionServerTest {
 protected:
  void SetUp() override {
    StartOn(SystemClock(), {}, kLoops);
    regions_.push_back(region_);
    channels_.push_back(std::move(channel_));
    Write(0, 0, 1, Durability::kFsyncWal);
    for (size_t client = 1; client < kLoops; ++client) {
      regions_.push_back({region_.table, {fmt::format("x{}", client), fmt::format("x{}", client + 1)}, 1});
      const storage::RegionOpening opening{regions_.back(), TableSchema().ChangedTo({region_.table, {{"f"}}}),
                                           1, true};
      ASSERT_OK(host_->OpenRegions({&opening, 1}).at(0));
      channels_.push_back(Connect(rpc::kClientService));
      Write(client, 0, 1, Durability::kFsyncWal);
    }
  }

  void Write(size_t client, int row, size_t bytes, Durability durability) {
    const std::string key = regions_[client].rows.start + std::to_string(row);
    const std::string value(bytes, 'v');
    const CellView cell{.row = key, .family = "f", .qualifier = "q", .value = value};
    Mutation mutation{MutationKind::kPut, key, {&cell, 1}};
    mutation.durability = durability;
    pb::MutateRequest request;
    rpc::SpecifyRegion(regions_[client].Name(), *request.mutable_region());
    rpc::ToMessage(mutation, *request.mutable_mutation(), nullptr);
    pb::MutateResponse response;
    EXPECT_OK(CallAndWait(*channels_[client], "Mutate", request, response, kPatience));
  }

  void Read(size_t client, int row) {
    pb::GetRequest request;
    Address(request);
    rpc::ToMessage(std::to_string(row), Selection(), *request.mutable_get());
    pb::GetResponse response;
    EXPECT_OK(CallAndWait(*channels_[client], "Get", request, response, kPatience, {}, &reply_block_));
    EXPECT_GT(response.result().associated_cell_count(), 0);
  }

  // Has every client make a call for each row. Returns the most times that `sharers` loops each took one
  // mutex.
  int MostLocksSharedBy(size_t sharers, absl::FunctionRef<void(size_t client, int row)> call) {
    std::array<LockCounts, kLoops> counts;
    for (size_t loop = 0; loop < kLoops; ++loop) CountInto(loop, &counts[loop]);
    for (int row = 0; row < kRows; ++row) {
      for (size_t client = 0; client < kLoops; ++client) call(client, row);
    }
    std::map<const void*, std::vector<int>> by_mutex;
    for (size_t loop = 0; loop < kLoops; ++loop) {
      CountInto(loop, nullptr);
      EXPECT_TRUE(std::ranges::any_of(counts[loop], [](const auto& entry) { return entry.second >= kRows; }))
          << "the loop has served no client";
      for (const auto& [mutex, count] : counts[loop]) by_mutex[mutex].push_back(count);
    }
    int most = 0;
    for (auto& [mutex, of_loops] : by_mutex) {
      std::ranges::sort(of_loops, std::greater());
      if (of_loops.size() >= sharers) most = std::max(most, of_loops[sharers - 1]);
    }
    return most;
  }

  void CountInto(size_t loop, LockCounts* counts) {
    std::promise<void> done;
    const std::future<void> outcome = done.get_future();
    server_->loop(loop).Post([counts, done = std::move(done)]() mutable {
      counts_of_this_thread = counts;
      done.set_value();
    });
    outcome.wait();
  }

  std::vector<RegionInfo> regions_;
  std::vector<std::unique_ptr<rpc::Channel>> channels_;
};

TEST_F(SharedLocksTest, WritesToDifferentRegionsShareNone) {
  for (const Durability durability : {Durability::kFsyncWal, Durability::kSyncWal, Durability::kAsyncWal}) {
    const auto write = [&](size_t client, int row) {
      Write(client, row, row == 0 ? 1'500'000 : (row % 20 == 0 ? 100'000 : 100), durability);
    };
    EXPECT_EQ(MostLocksSharedBy(2, write), 0);
  }
}

TEST_F(SharedLocksTest, WritesToOneRegionShareItsLock) {
  const auto write = [&](size_t client, int row) {
    pb::MutateResponse response;
    EXPECT_OK(CallAndWait(*channels_[client], "Mutate", Mutate(MutationKind::kPut, std::to_string(row), "v"),
                          response, kPatience));
  };
  EXPECT_GE(MostLocksSharedBy(kLoops, write), kRows);
}

TEST_F(SharedLocksTest, NoneIsTakenByAllReadsOfARegion) {
  const auto read = [&](size_t client, int row) { Read(client, row); };
  for (int row = 0; row < kRows; ++row) Write(0, row, 10'000, Durability::kAsyncWal);
  // Threads that have one stripe share the locks of a region's snapshot and of the cache.
  EXPECT_EQ(MostLocksSharedBy(kLoops / 2, read), 0);

  const std::string name = region_.EncodedName();
  ASSERT_OK(host_->FlushRegions({&name, 1}));
  for (int row = 0; row < kRows; ++row) Read(0, row);
  EXPECT_EQ(MostLocksSharedBy(kLoops / 2, read), 0);
}

}  // namespace
}  // namespace basalt::regionserver
