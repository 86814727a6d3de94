#pragma once

// The C++ client for Basalt and HBase 2. This header brings in the whole API; docs/client.md is the manual.

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "basalt/admin.h"
#include "basalt/buffered_writer.h"
#include "basalt/bytes.h"
#include "basalt/row_keys.h"
#include "basalt/status.h"
#include "basalt/table.h"
#include "basalt/tls_options.h"

namespace basalt {

class Configuration;  // basalt/configuration.h

namespace client {
class OnLoop;
}

struct ClientOptions {
  // ZooKeeper servers, or a standalone Basalt: "host" or "host:port", separated by commas.
  std::string quorum = "127.0.0.1:2181";
  std::string znode_parent = "/hbase";
  // If set, these masters or region servers ("host:port,...") are asked instead of ZooKeeper.
  std::string bootstrap_servers;
  // Where to dial a server in place of the "host:port" that it advertises, as from behind a port mapping.
  std::map<std::string, ServerName> routes;

  // For a read or write with all its retries; for a call of Admin; for one attempt at either.
  std::chrono::milliseconds operation_timeout = std::chrono::minutes(2);
  std::chrono::milliseconds admin_timeout = std::chrono::minutes(10);
  std::chrono::milliseconds rpc_timeout = std::chrono::seconds(60);
  // For reaching one server. A cluster that has never answered is given up after this long too.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(3);
  // A cluster that once answered is given up when no part of it, ZooKeeper included, can be reached for this
  // long.
  std::chrono::milliseconds outage_timeout = std::chrono::seconds(30);
  // The first pause between attempts. It doubles up to a hundred times this.
  std::chrono::milliseconds retry_pause = std::chrono::milliseconds(10);

  // Unset for plaintext. Stores that cannot be read fail every call.
  std::optional<TlsOptions> tls;

  // Reads HBase's client keys, such as hbase.zookeeper.quorum.
  static Result<ClientOptions> From(const Configuration& configuration);
};

// The way to one cluster: its connections and the cached locations of its regions. Make one and share it.
//
// Thread-safe, and cheap to copy. It connects when first used. When the last copy and the last handle taken
// from it are gone, calls that are still under way end with kCancelled.
class Client {
 public:
  explicit Client(ClientOptions options = {});
  explicit Client(std::string_view quorum);

  // "table" or "namespace:table". Nothing is sent: a missing table or a bad name is reported by the first
  // call.
  Table OpenTable(std::string_view name) const;
  Table OpenTable(const TableName& name) const;
  Admin admin() const;
  const ClientOptions& options() const;

 private:
  friend class client::OnLoop;

  explicit Client(std::shared_ptr<client::Cluster> cluster);

  std::shared_ptr<client::Cluster> cluster_;
};

}  // namespace basalt
