#pragma once

#include <atomic>
#include <cstdint>
#include <random>
#include <set>

#include "basalt/client.h"
#include "common/clock.h"
#include "rpc/event_loop.h"
#include "ycsb/latencies.h"
#include "ycsb/options.h"
#include "ycsb/workload.h"

namespace basalt::ycsb {

// Runs one connection's share of a workload, on that client's loop, and checks that each read finds its row.
// Its arguments must outlive it.
class Driver {
 public:
  Driver(const Client& client, uint32_t connection, const Options& options, const Records& records,
         const Workload& workload);

  // Ends, at the first failure or when the time is over, once no operation is under way. Call it once.
  Future<Status> Run(Instant start);

  // From any thread.
  uint64_t finished() const { return finished_.load(std::memory_order_relaxed); }
  // After the run. At a fixed rate they count from when an operation was due, so a stall shows in full.
  const Latencies& latencies() const { return latencies_; }

 private:
  void StartWhatIsDue();
  void Finish(Instant due, const Status& outcome);
  Future<Status> Operate();
  Future<Status> Read(uint64_t row_number, bool then_update);
  Future<Status> Insert();
  Future<Status> ScanFrom(uint64_t row_number);
  Status CheckFound(uint64_t row_number, const Row& row) const;

  double Uniform() { return std::uniform_real_distribution()(random_); }
  uint64_t ChooseRow();
  // A driver sees the loaded rows and then its own inserts, whose numbers no other takes.
  uint64_t RowNumberAt(uint64_t index) const;

  const Client& client_;
  const uint32_t connection_;
  const Options& options_;
  const Records& records_;
  const Workload& workload_;
  const Table table_;
  rpc::EventLoop& loop_;
  const Zipfian ranks_;
  const uint32_t most_under_way_;
  std::mt19937_64 random_;
  const uint64_t first_insert_;  // Random, so that no earlier run has taken the same.

  Instant start_;
  Instant end_;
  uint64_t started_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  rpc::EventLoop::TimerId timer_ = 0;
  uint64_t next_index_;
  std::set<uint64_t> inserting_;
  Latencies latencies_;
  Status failure_;
  Promise<Status> done_;
};

}  // namespace basalt::ycsb
