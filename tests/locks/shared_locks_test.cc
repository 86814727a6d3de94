// Which mutexes two event loops have in common. The linker passes every lock in this program through here.

#include <pthread.h>

#include <future>
#include <map>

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

constexpr int kRows = 400;

// Connections go to the two loops in turn, and each client writes to a region of its own.
class SharedLocksTest : public RegionServerTest {
 protected:
  void SetUp() override {
    StartOn(SystemClock(), {});
    const RegionInfo& second = regions_[1];
    const storage::RegionOpening opening{second, TableSchema().ChangedTo({second.table, {{"f"}}}), 1, true};
    ASSERT_OK(host_->OpenRegions({&opening, 1}).at(0));
    for (const size_t client : {0, 1}) {
      channels_[client] = client == 0 ? std::move(channel_) : Connect(rpc::kClientService);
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

  // Has both clients make a call for each row. Returns how often both loops took the mutex that they share
  // most.
  int MostSharedLocks(absl::FunctionRef<void(size_t client, int row)> call) {
    std::array<LockCounts, 2> counts;
    for (const size_t loop : {0, 1}) CountInto(loop, &counts[loop]);
    for (int row = 0; row < kRows; ++row) {
      for (const size_t client : {0, 1}) call(client, row);
    }
    for (const size_t loop : {0, 1}) {
      CountInto(loop, nullptr);
      EXPECT_TRUE(std::ranges::any_of(counts[loop], [](const auto& entry) { return entry.second >= kRows; }))
          << "the loop was not the one that served its client";
    }
    int most = 0;
    for (const auto& [mutex, count] : counts[0]) most = std::max(most, std::min(count, counts[1][mutex]));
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

  const std::array<RegionInfo, 2> regions_{region_, {region_.table, {"x", ""}, 2}};
  std::array<std::unique_ptr<rpc::Channel>, 2> channels_;
};

TEST_F(SharedLocksTest, WritesToDifferentRegionsShareNone) {
  for (const Durability durability : {Durability::kFsyncWal, Durability::kSyncWal, Durability::kAsyncWal}) {
    const auto write = [&](size_t client, int row) {
      Write(client, row, row % 100 == 0 ? 1'500'000 : (row % 10 == 0 ? 100'000 : 100), durability);
    };
    EXPECT_EQ(MostSharedLocks(write), 0);
  }
}

TEST_F(SharedLocksTest, WritesToOneRegionShareItsLock) {
  const auto write = [&](size_t client, int row) {
    pb::MutateResponse response;
    EXPECT_OK(CallAndWait(*channels_[client], "Mutate", Mutate(MutationKind::kPut, std::to_string(row), "v"),
                          response, kPatience));
  };
  EXPECT_GE(MostSharedLocks(write), kRows);
}

TEST_F(SharedLocksTest, ReadsOfOneRegionShareOnlyTheShardsOfTheCache) {
  const auto read = [&](size_t client, int row) { Read(client, row); };
  for (int row = 0; row < kRows; ++row) Write(0, row, 10'000, Durability::kAsyncWal);
  EXPECT_EQ(MostSharedLocks(read), 0);

  const std::string name = region_.EncodedName();
  ASSERT_OK(host_->FlushRegions({&name, 1}));
  for (int row = 0; row < kRows; ++row) Read(0, row);
  EXPECT_LT(MostSharedLocks(read), kRows / 4);
}

}  // namespace
}  // namespace basalt::regionserver
