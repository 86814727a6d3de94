#pragma once

// The processes that a configuration folder describes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/cluster/member.h"

namespace basalt::server {

inline constexpr std::string_view kZooKeeperRole = "zookeeper";
inline constexpr std::string_view kMasterRole = "master";
inline constexpr std::string_view kRegionServerRole = "regionserver";

// Those that are configured for the role. ZooKeeper has only a port.
const Address& AddressOf(std::string_view role, const ClusterOptions& options);
uint16_t DefaultPort(std::string_view role, const ClusterOptions& options);

struct SiteProcess {
  std::string role;
  std::string host;
  uint16_t port = 0;

  // `address` is "host" or "host:port"; the port is by default the one that is configured for the role.
  static Result<SiteProcess> Parse(std::string_view role, const std::string& address,
                                   const ClusterOptions& options);

  std::string Address() const;
  // By the name alone.
  bool IsLoopback() const;
  bool IsLocal() const;
};

// In the order in which they start: ZooKeeper, if the quorum is one process on this machine; those in the
// file regionservers; the master, on this machine; and those in the file backup-masters. The master then
// finds all servers there, and spreads the regions from the first.
Result<std::vector<SiteProcess>> ReadSite(const std::string& config_folder, const ClusterOptions& options);

}  // namespace basalt::server
