#pragma once

#include <string_view>

namespace basalt::rpc {

// Warns that `peer` and this process will not talk, and why. Whoever is refused tries again, often many times
// a second, so a repeat of the thread's last warning is left out for ten seconds, and so is a flood.
void LogRefusal(std::string_view peer, std::string_view reason);

}  // namespace basalt::rpc
