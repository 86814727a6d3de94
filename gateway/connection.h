#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "gateway/service.h"
#include "rpc/allowance.h"
#include "rpc/stream.h"

namespace basalt::gateway {

// What all connections of a gateway have under way. For its loop.
struct Load {
  explicit Load(const Options& options)
      : requests(std::make_shared<rpc::Allowance>(options.pending_bytes.key, options.pending_bytes.value)),
        replies(std::make_shared<rpc::Allowance>(options.unsent_bytes.key, options.unsent_bytes.value)) {}

  const std::shared_ptr<rpc::Allowance> requests;
  const std::shared_ptr<rpc::Allowance> replies;
  size_t connections = 0;
  size_t decoded_bytes = 0;  // Of the calls that are waiting or running.
  size_t running_calls = 0;
  // Once this is set no call starts, and it is called when the last one has been answered.
  std::function<void()> on_drained;
};

// Serves one client, whose calls run one after the other.
std::shared_ptr<rpc::StreamHandler> NewConnection(Service& service, Load& load);

}  // namespace basalt::gateway
