#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace basalt::rpc {

// Whether something takes a connection there in time. It sends nothing.
bool PortIsOpen(const std::string& host, uint16_t port, std::chrono::milliseconds timeout);

}  // namespace basalt::rpc
