#pragma once

#include <string_view>

namespace basalt::mapreduce {

// Set only in a task on Hadoop. Its value ends in the number of the attempt, from 0.
inline constexpr std::string_view kAttemptKey = "mapreduce.task.attempt.id";

}  // namespace basalt::mapreduce
