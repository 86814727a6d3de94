#include <memory>
#include <utility>

#include "common/errors.h"
#include "regionserver/actions.h"
#include "regionserver/multi_operation.h"
#include "regionserver/scan_operation.h"
#include "regionserver/services.h"

namespace basalt::regionserver {
namespace {

class GetOperation final : public OperationOn<pb::GetRequest, pb::GetResponse> {
 public:
  using OperationOn::OperationOn;

  Status Proceed(Stint& stint) override {
    BASALT_ASSIGN(const RegionPtr region, FindRegion(request().region().value()));
    // Older clients do not look for a cell block after a get.
    ReplyCells reply(call().ClientIsAtLeast(1, 3) ? cell_block() : rpc::ReplyBlock());
    return RunGet(server().rows, *region, request().get(), stint, *response().mutable_result(), reply);
  }
};

class MutateOperation final : public OperationOn<pb::MutateRequest, pb::MutateResponse> {
 public:
  using OperationOn::OperationOn;

  Status Proceed(Stint& stint) override {
    BASALT_ASSIGN(const RegionPtr region, FindRegion(request().region().value()));
    const pb::Condition* const condition = request().has_condition() ? &request().condition() : nullptr;
    BASALT_ASSIGN(const storage::WriteOutcome outcome,
                  writer_.Apply(region, request().mutation(), condition, stint));
    const bool returns_cells = ReturnsCells(request().mutation());
    if (condition != nullptr || !returns_cells) response().set_processed(outcome.applied);
    if (returns_cells && outcome.applied) {
      ReplyCells reply(cell_block());
      AddToResult(outcome, *response().mutable_result(), reply);
    }
    return {};
  }

  Receipts TakeReceipts() override { return std::move(writer_.receipts()); }

 private:
  Writer writer_{server(), call().request_cells(), request().nonce_group()};
};

class EndpointOperation final
    : public OperationOn<pb::CoprocessorServiceRequest, pb::CoprocessorServiceResponse> {
 public:
  using OperationOn::OperationOn;

  Status Proceed(Stint& stint) override {
    BASALT_ASSIGN(const RegionPtr region, FindRegion(request().region().value()));
    *response().mutable_region() = request().region();
    return writer_.CallEndpoint(region, request().call(), stint, *response().mutable_value());
  }

  Receipts TakeReceipts() override { return std::move(writer_.receipts()); }

 private:
  Writer writer_{server(), {}, 0};
};

}  // namespace

void RegisterClientService(rpc::Server& server, const ServerState& state, Dispatcher& dispatcher) {
  using rpc::kClientService;
  server.Handle<pb::GetRequest, pb::GetResponse>(kClientService, "Get", [&](auto call) {
    dispatcher.Run(std::make_unique<GetOperation>(state, std::move(call)));
  });
  server.Handle<pb::ScanRequest, pb::ScanResponse>(
      kClientService, "Scan", [&](auto call) { dispatcher.Run(MakeScanOperation(state, std::move(call))); });
  server.Handle<pb::MutateRequest, pb::MutateResponse>(kClientService, "Mutate", [&](auto call) {
    dispatcher.RunWrite(std::make_unique<MutateOperation>(state, std::move(call)));
  });
  server.Handle<pb::MultiRequest, pb::MultiResponse>(kClientService, "Multi", [&](auto call) {
    if (HasWrites(call.request())) {
      dispatcher.RunWrite(MakeMultiOperation(state, std::move(call)));
    } else {
      dispatcher.Run(MakeMultiOperation(state, std::move(call)));
    }
  });
  server.Handle<pb::CoprocessorServiceRequest, pb::CoprocessorServiceResponse>(
      kClientService, "ExecService",
      [&](auto call) { dispatcher.RunWrite(std::make_unique<EndpointOperation>(state, std::move(call))); });
  server.HandleAtOnce<pb::CoprocessorServiceRequest, pb::EmptyMsg>(
      kClientService, "ExecRegionServerService", [](const auto& request, auto& /*response*/) {
        return Error(ErrorCode::kUnknownProtocol, "Basalt cannot run the coprocessor service {}",
                     request.call().service_name());
      });
}

}  // namespace basalt::regionserver
