#pragma once

#include <utility>

#include "basalt/status.h"
#include "common/clock.h"
#include "regionserver/online_regions.h"
#include "regionserver/receipts.h"
#include "regionserver/region_server_options.h"
#include "regionserver/row_meter.h"
#include "regionserver/scanner_leases.h"
#include "regionserver/stint.h"
#include "rpc/server_call.h"
#include "storage/engine.h"

namespace basalt::regionserver {

// What calls work with.
struct ServerState {
  const RegionServerOptions& options;
  const Clock& clock;
  storage::Engine& engine;
  OnlineRegions& regions;
  ScannerLeases& scanners;
  RowMeter& rows;
};

// The work of one client call. It begins on the call's event loop, and may go on on a worker.
class Operation {
 public:
  virtual ~Operation() = default;

  // Fills in the response. It may stop with kWouldBlock, and is then called again in a later lane.
  virtual Status Proceed(Stint& stint) = 0;
  virtual rpc::ServerCall& call() = 0;
  // What must be durable before the call is answered, however it ended.
  virtual Receipts TakeReceipts() { return {}; }
};

template <typename Request, typename Response>
class OperationOn : public Operation {
 public:
  using Call = rpc::Call<Request, Response>;

  OperationOn(const ServerState& server, Call call) : server_(server), call_(std::move(call)) {}
  Call& call() final { return call_; }

 protected:
  const ServerState& server() const { return server_; }
  const Request& request() const { return call_.request(); }
  Response& response() { return call_.response(); }
  rpc::ReplyBlock cell_block() { return call_.reply_block(); }
  Result<RegionPtr> FindRegion(std::string_view name) const {
    return server_.regions.Find(name, call_.loop_index());
  }

 private:
  const ServerState& server_;
  Call call_;
};

}  // namespace basalt::regionserver
