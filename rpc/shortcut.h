#pragma once

// Streams whose two ends are on one loop, and so need no socket.

#include <memory>
#include <string>

#include "rpc/event_loop.h"
#include "rpc/stream.h"

namespace basalt::rpc {

// From any thread. Whoever later dials exactly `address` ("host:port") from this loop gets a handler from
// `factory` as its peer. No limit of a listener applies, so the caller must bound what it asks for.
void OfferShortcut(EventLoop& loop, std::string address, Listener::HandlerFactory factory);

// On the loop. False if no shortcut to `address` was offered.
bool TakeShortcut(EventLoop& loop, const std::string& address, const std::shared_ptr<StreamHandler>& handler);

}  // namespace basalt::rpc
