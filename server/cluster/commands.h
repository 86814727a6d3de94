#pragma once

#include <string>
#include <vector>

#include "basalt/configuration.h"
#include "basalt/status.h"

namespace basalt::server {

// `basalt master` and `basalt regionserver`. Each serves until a signal, a client or the master asks it to
// stop. Call them before any thread has started. The loss of the ZooKeeper session ends the process.
Status RunMaster(const Configuration& configuration, const std::string& data_folder);
Status RunRegionServer(const Configuration& configuration, const std::string& data_folder);

struct ClusterCommand {
  std::string action;  // start, stop, restart or status.
  // Empty for all.
  std::string role;
  std::string address;
  // Acts on this machine whatever the address says, which is what the far end of ssh is asked to do.
  bool here = false;

  // As they were given, to be passed on.
  std::string config_folder;
  std::vector<std::string> settings;
  std::string data_folder;
};

// `basalt cluster`. It prints a line for each process.
// Returns the exit status, unless there is an error to show.
Result<int> RunCluster(const Configuration& configuration, const ClusterCommand& command);

}  // namespace basalt::server
