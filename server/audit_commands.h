#pragma once

#include <string>

#include "basalt/configuration.h"
#include "basalt/status.h"

namespace basalt::server {

// `basalt check`: prints a line for each problem and a summary, and fails if there is any problem.
Status RunCheck(const Configuration& configuration, const std::string& data_folder);

// `basalt repair`: mends a folder that nobody serves, prints a line for each change, and then checks it. Only
// with `accept_loss` does it give up what cannot be mended.
Status RunRepair(const Configuration& configuration, const std::string& data_folder, bool accept_loss);

}  // namespace basalt::server
