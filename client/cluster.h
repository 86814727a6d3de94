#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "basalt/client.h"
#include "client/connections.h"
#include "client/discovery.h"
#include "client/locator.h"
#include "client/scheduler.h"

namespace basalt::client {

// All that the handles of one Client share. They own it; calls under way only borrow it, and are ended when
// it goes.
class Cluster {
 public:
  static std::shared_ptr<Cluster> Create(ClientOptions options, rpc::EventLoop* lent_loop = nullptr);

  // For any thread.
  const ClientOptions& options() const { return options_; }
  Scheduler& scheduler() { return scheduler_; }
  uint64_t nonce_group() const { return nonce_group_; }
  // The first of `count` consecutive nonces.
  uint64_t NewNonces(uint64_t count = 1) { return next_nonce_.fetch_add(count, std::memory_order_relaxed); }

  // For the loop.
  Connections& connections() { return connections_; }
  Discovery& discovery() { return discovery_; }
  Locator& LocatorOf(const TableName& table);
  std::optional<ServerName>& cached_master() { return master_; }

 private:
  Cluster(ClientOptions options, rpc::EventLoop* lent_loop);
  ~Cluster();

  const ClientOptions options_;
  const uint64_t nonce_group_;
  std::atomic<uint64_t> next_nonce_ = 1;
  Scheduler scheduler_;
  Connections connections_;
  Discovery discovery_;
  std::map<TableName, Locator> locators_;
  std::optional<ServerName> master_;
};

// A table's name, and what is wrong with it, if anything.
struct TableRef {
  TableName name;
  Status mistake;
};

std::shared_ptr<const TableRef> Refer(std::string_view name);

// What every call on a table starts from.
struct TableCall {
  Cluster& cluster;
  std::shared_ptr<const TableRef> table;
  std::chrono::milliseconds timeout;
};

}  // namespace basalt::client
