#pragma once

#include <initializer_list>
#include <string_view>

#include "basalt/configuration.h"
#include "basalt/status.h"
#include "server/server_options.h"

namespace basalt::server {

struct NamedAddress {
  std::string_view name;
  const Address& address;
};

// For a process that is about to listen: loads `options.tls`, and fails if that leaves one of `ports` open to
// strangers.
Status ProtectPorts(const Configuration& configuration, ServerOptions& options,
                    std::initializer_list<NamedAddress> ports);

}  // namespace basalt::server
