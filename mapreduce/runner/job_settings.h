#pragma once

// The settings with which Hadoop's users shape a Java job. Each is obeyed or refused, since to pass one over
// would give other output than was asked for.

#include <cstdint>

#include "basalt/configuration.h"
#include "basalt/status.h"

namespace basalt::mapreduce {

// 0 if it names no number.
Result<int64_t> ReducersIn(const Configuration& configuration);
Status CheckReducers(uint32_t reducers);
Status RefuseWhatShapesJavaJobs(const Configuration& configuration);

}  // namespace basalt::mapreduce
