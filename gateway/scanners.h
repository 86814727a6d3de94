#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <random>
#include <string_view>

#include "basalt/client.h"
#include "gateway/caller.h"
#include "gateway/codec.h"
#include "gateway/options.h"
#include "rpc/event_loop.h"

namespace basalt::gateway {

// The scans that clients have opened. As in HBase they belong to no connection, and end when they are closed
// or left alone for too long. For the client's loop.
class Scanners {
 public:
  Scanners(const Options& options, rpc::EventLoop& loop) : options_(options), loop_(loop) {}

  // Sends nothing yet, so a missing table is reported by the first Next.
  Result<int32_t> Open(const Client& client, const Caller& caller, std::string_view table, Scan scan,
                       bool sorted_columns);
  // Up to `count` rows; fewer only at the end, or if they would make too large a reply. The outer error is
  // for a number that is not an open scanner's. After the inner one, another call misses no row; but the
  // scanner is closed if it would have to keep many.
  Result<Future<Result<Rows>>> Next(Caller& caller, int32_t id, int32_t count);
  Status Close(int32_t id);

 private:
  struct Scanner;

  Result<std::shared_ptr<Scanner>> Find(int32_t id) const;
  Future<Result<Rows>> Gather(Caller& caller, std::shared_ptr<Scanner> scanner, size_t count);
  void Retire(Scanner& scanner);
  void SweepLater();
  void Sweep();

  const Options& options_;
  rpc::EventLoop& loop_;
  absl::flat_hash_map<int32_t, std::shared_ptr<Scanner>> open_;
  // A number from before a restart should not lead to somebody else's rows.
  std::mt19937 random_{std::random_device{}()};
  size_t held_bytes_ = 0;
  bool sweep_is_due_ = false;
};

}  // namespace basalt::gateway
