#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "basalt/region_info.h"
#include "basalt/schema.h"
#include "basalt/status.h"

namespace basalt::master {

struct MasterOptions {
  // As clients are to dial it.
  ServerName name;
  // Of the web pages, for clients that ask; 0 if there are none.
  uint16_t info_port = 0;
  std::string root;
  // The site's values for those of HBase's keys that a table may also set for itself; see kTableRuleKeys.
  Attributes table_defaults;

  // For snapshots that are taken without one; zero is none.
  std::chrono::seconds snapshot_ttl{0};
  // How often expired snapshots are deleted.
  std::chrono::milliseconds snapshot_cleanup_period = std::chrono::minutes(30);

  std::chrono::milliseconds balancer_period = std::chrono::minutes(5);
  // The rest of this group is for a cluster. No region is assigned before this many servers have come.
  size_t servers_to_wait_for = 1;
  std::chrono::milliseconds max_clock_skew = std::chrono::seconds(30);
  // A server that keeps its session but does not answer the master for this long is told to stop.
  std::chrono::milliseconds max_silence = std::chrono::minutes(1);

  // If false, nothing is split by size, collected or tried again until Master::DoChores is called, which
  // makes tests repeatable.
  bool background_work = true;

  // The master can no longer write to its system tables, and the process should end. On any thread.
  std::function<void(const Status&)> on_fatal_error;
  // Whether the process has been asked to stop, after which it waits for no disk space.
  std::function<bool()> is_stopping = [] { return false; };
  // A client has asked for this process to stop. On any thread; it must not wait.
  std::function<void()> on_stop_request;
};

}  // namespace basalt::master
