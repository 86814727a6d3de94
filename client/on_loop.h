#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "basalt/client.h"
#include "rpc/event_loop.h"

namespace basalt::client {

class ScanCursor;

// For a server that runs on a client's own loop, and so must never wait. Neither a loop nor a cursor may be
// used once the client is gone.
class OnLoop {
 public:
  // A client that runs on a server's loop, so that calls to that server wake no other thread. The loop must
  // outlive it, and is stopped when it goes.
  static Client ClientOn(rpc::EventLoop& loop, ClientOptions options);
  static rpc::EventLoop& LoopOf(const Client& client);
  // From another thread: all calls, also blocking ones and later ones, end with kCancelled. The loop goes on.
  static void CancelCalls(const Client& client);
  // Table::BatchAsync for gets, which must outlive the call. `check` is told the size of each reply, and can
  // end the batch with an error.
  static Future<std::vector<Result<Row>>> GetAll(const Client& client, std::string_view table,
                                                 const std::vector<Get>& gets,
                                                 std::function<Status(size_t)> check);
  // A scan whose replies are awaited one by one.
  static Result<std::shared_ptr<ScanCursor>> OpenCursor(const Client& client, std::string_view table,
                                                        Scan scan);
};

}  // namespace basalt::client
