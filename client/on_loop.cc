#include "client/on_loop.h"

#include "client/batch.h"
#include "client/scan_cursor.h"
#include "common/errors.h"

namespace basalt::client {
namespace {

TableCall CallOn(Cluster& cluster, std::string_view table) {
  return {cluster, Refer(table), cluster.options().operation_timeout};
}

}  // namespace

Client OnLoop::ClientOn(rpc::EventLoop& loop, ClientOptions options) {
  return Client(Cluster::Create(std::move(options), &loop));
}

rpc::EventLoop& OnLoop::LoopOf(const Client& client) { return client.cluster_->scheduler().loop(); }

void OnLoop::CancelCalls(const Client& client) {
  Cluster& cluster = *client.cluster_;
  cluster.scheduler().BeginStopping();
  cluster.scheduler().loop().Post([&cluster] { cluster.connections().CloseAll(); });
}

Future<std::vector<Result<Row>>> OnLoop::GetAll(const Client& client, std::string_view table,
                                                const std::vector<Get>& gets,
                                                std::function<Status(size_t)> check) {
  std::vector<Action> actions;
  actions.reserve(gets.size());
  for (const Get& get : gets) actions.push_back({.get = &get});
  return RunBatch(CallOn(*client.cluster_, table), std::move(actions), std::move(check));
}

Result<std::shared_ptr<ScanCursor>> OnLoop::OpenCursor(const Client& client, std::string_view table,
                                                       Scan scan) {
  TableCall call = CallOn(*client.cluster_, table);
  BASALT_TRY(call.table->mistake);
  BASALT_TRY(scan.Validate());
  return std::make_shared<ScanCursor>(std::move(call), std::move(scan));
}

}  // namespace basalt::client
