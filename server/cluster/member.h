#pragma once

// What a master and a region server both do to become part of a cluster.

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "coordination/zookeeper_coordinator.h"
#include "filesystem/file_system.h"
#include "filesystem/folder_lock.h"
#include "rpc/server.h"
#include "server/server_options.h"
#include "server/web/monitor.h"

namespace basalt::server {

struct ClusterOptions {
  // A role takes the keys of the standalone server that concern it.
  ServerOptions server;
  coordination::Quorum quorum;
  std::string zookeeper_secret;
  std::chrono::milliseconds session_timeout;
  // How long a region server that is to stop waits for the master to move its regions.
  std::chrono::milliseconds drain_timeout;
  // For calls to other servers. Null for plaintext.
  std::shared_ptr<rpc::TlsContext> peer_tls;

  static Result<ClusterOptions> From(const Configuration& configuration, const std::string& data_folder);
  // For a process that is to take the role: also loads its certificates, and refuses an unprotected port.
  static Result<ClusterOptions> ForRole(const Configuration& configuration, const std::string& data_folder,
                                        coordination::Role role);
};

struct Member {
  ServerName name;
  std::shared_ptr<FileSystem> file_system;
  // Keeps a standalone server out of a local root.
  std::optional<FolderLock> root_lock;
  // Null if a stop was requested before ZooKeeper answered.
  std::unique_ptr<coordination::ZooKeeperCoordinator> coordinator;
  // Bound, and not started.
  std::unique_ptr<rpc::Server> rpc;
  std::unique_ptr<web::Monitor> monitor;

  // With the fields that both roles have.
  web::Roles Roles(const std::string& root) const {
    return {.name = name, .root = root, .coordinator = coordinator.get(), .membership = coordinator.get()};
  }

  // Takes over the process, claims the role's port and the root, and waits for HDFS and ZooKeeper for as long
  // as it takes.
  static Result<Member> Join(const Configuration& configuration, const ClusterOptions& options,
                             coordination::Role role);
};

}  // namespace basalt::server
