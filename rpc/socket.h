#pragma once

// What streams and listeners share. Like reactor.h, it includes Asio.

#include <boost/asio/ip/tcp.hpp>
#include <memory>

#include "rpc/reactor.h"
#include "rpc/stream.h"

namespace basalt::rpc {

using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

// A listener on "::" sees the addresses of IPv4 in the form of IPv6.
inline asio::ip::address Unmapped(const asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address;
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
}

// On `loop`. The new stream holds `slot` for as long as it exists.
void ServeAccepted(EventLoop& loop, Socket socket, std::shared_ptr<StreamHandler> handler,
                   const ListenerLimits& limits, std::shared_ptr<const void> slot);

}  // namespace basalt::rpc
