#include "client/on_loop.h"

#include "client/scan_cursor.h"
#include "common/errors.h"

namespace basalt::client {

Client OnLoop::ClientOn(rpc::EventLoop& loop, ClientOptions options) {
  return Client(Cluster::Create(std::move(options), &loop));
}

rpc::EventLoop& OnLoop::LoopOf(const Client& client) { return client.cluster_->scheduler().loop(); }

void OnLoop::CancelCalls(const Client& client) {
  Cluster& cluster = *client.cluster_;
  cluster.scheduler().BeginStopping();
  cluster.scheduler().loop().Post([&cluster] { cluster.connections().CloseAll(); });
}

Result<std::shared_ptr<ScanCursor>> OnLoop::OpenCursor(const Client& client, std::string_view table,
                                                       Scan scan) {
  BASALT_ASSIGN(TableName name, TableName::Parse(table));
  BASALT_TRY(scan.Validate());
  TableCall call{*client.cluster_, std::make_shared<const TableRef>(TableRef{std::move(name)}),
                 client.options().operation_timeout};
  return std::make_shared<ScanCursor>(std::move(call), std::move(scan));
}

}  // namespace basalt::client
