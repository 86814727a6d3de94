#pragma once

#include <chrono>
#include <future>
#include <string>
#include <string_view>
#include <utility>

#include "rpc/channel.h"
#include "rpc/messages.h"

namespace basalt::rpc {

// `response_cells`, if given, receives the reply's cell block.
inline Status CallAndWait(Channel& channel, std::string_view method, const Message& request,
                          Message& response, std::chrono::milliseconds timeout, std::string_view cells = {},
                          std::string* response_cells = nullptr) {
  std::promise<Status> promise;
  std::future<Status> outcome = promise.get_future();
  channel.Call(method, request, cells, timeout,
               [&response, response_cells, promise = std::move(promise)](const Result<Reply>& reply) mutable {
                 if (reply.ok() && response_cells != nullptr) *response_cells = reply->cells;
                 promise.set_value(reply.ok() ? Parse(reply->message, response) : reply.status());
               });
  return outcome.get();
}

}  // namespace basalt::rpc
