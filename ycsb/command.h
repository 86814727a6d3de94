#pragma once

#include "basalt/configuration.h"
#include "basalt/status.h"
#include "ycsb/options.h"

namespace basalt::ycsb {

// `basalt bench`: runs the phases, and prints a line for each. It changes no table that it has not made.
Status RunBench(const Configuration& configuration, const Options& options);

}  // namespace basalt::ycsb
