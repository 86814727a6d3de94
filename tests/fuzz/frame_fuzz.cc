// All that a client sends on an RPC connection: the preamble, the header, and frames with reads and writes.

#include <future>

#include "basalt/filter.h"
#include "common/errors.h"
#include "rpc/data_conversion.h"
#include "rpc/frame.h"
#include "rpc/server_connection.h"
#include "tests/fuzz/target.h"

namespace basalt::fuzz {
namespace {

class DiscardingStream final : public rpc::Stream {
 public:
  explicit DiscardingStream(rpc::EventLoop& loop) : loop_(loop) {}

  rpc::EventLoop& loop() override { return loop_; }
  const std::string& peer() const override { return peer_; }
  std::string PeerAddress() const override { return peer_; }
  void Send(std::string_view bytes) override { Touch(bytes); }
  void Send(ByteBuffer bytes) override { Touch(bytes.view()); }
  ByteBuffer& Output() override { return output_; }
  size_t unsent_bytes() const override { return 0; }
  std::shared_ptr<const void> PinInput() override { return nullptr; }
  Status AwaitRest(size_t /*arrived_bytes*/, size_t /*whole_bytes*/) override { return {}; }
  void EndAwaiting() override {}
  void HoldInput(bool /*held*/) override {}
  void Close() override { is_closed_ = true; }
  void Sever() override { Close(); }

  bool is_closed() const { return is_closed_; }

 private:
  rpc::EventLoop& loop_;
  const std::string peer_ = "fuzzer";
  ByteBuffer output_;
  bool is_closed_ = false;
};

Status Decode(const pb::Action& action, rpc::CellBlockReader& block) {
  if (action.has_get()) return rpc::FromMessage(action.get()).status();
  std::vector<CellView> cells;
  BASALT_TRY(rpc::FromMessage(action.mutation(), 0, block, cells).status());
  for (const CellView& cell : cells) Touch(cell);
  return {};
}

Status Decode(const pb::MultiRequest& request, std::string_view cells) {
  rpc::CellBlockReader block(cells);
  for (const pb::RegionAction& group : request.region_action()) {
    if (group.has_condition()) BASALT_TRY(rpc::FromMessage(group.condition()).status());
    for (const pb::Action& action : group.action()) BASALT_TRY(Decode(action, block));
  }
  return {};
}

Status Decode(const pb::ScanRequest& request, std::string_view /*cells*/) {
  return rpc::FromMessage(request.scan()).status();
}

// Its handler sets `outcome`.
template <typename Request>
void AddMethod(rpc::ServerContext& context, const std::string& name, Status& outcome) {
  const auto handle = [&outcome](rpc::ServerCall untyped) {
    rpc::Call<Request, pb::EmptyMsg> call(std::move(untyped));
    outcome = Decode(call.request(), call.request_cells());
    call.Finish(outcome);
  };
  context.services[std::string(rpc::kClientService)][name] = {
      &Request::default_instance(), &pb::EmptyMsg::default_instance(), handle,
      context.meter.AddMethod(rpc::kClientService, name)};
}

// The outcome of the last call.
Status Serve(rpc::EventLoop& loop, std::string_view input) {
  Status outcome(ErrorCode::kInvalidArgument, "no call has come through");
  rpc::ServerContext context(SystemClock(), {});
  AddMethod<pb::MultiRequest>(context, "Multi", outcome);
  AddMethod<pb::ScanRequest>(context, "Scan", outcome);
  DiscardingStream stream(loop);
  const auto connection = std::make_shared<rpc::ServerConnection>(context, loop, 0);
  connection->OnOpen(stream);
  size_t consumed = 0;
  for (const size_t arrived : {input.size() / 2, input.size()}) {
    for (size_t used = 1; used > 0 && consumed < arrived && !stream.is_closed(); consumed += used) {
      used = connection->OnBytes(input.substr(consumed, arrived - consumed));
      BASALT_CHECK(used <= arrived - consumed);
    }
  }
  connection->OnClosed({ErrorCode::kUnreachable, "the input has ended"});
  return outcome;
}

std::string Conversation(const std::string& method, const rpc::Message& request,
                         std::string_view cells = {}) {
  pb::ConnectionHeader greeting;
  greeting.set_service_name(std::string(rpc::kClientService));
  greeting.set_cell_block_codec_class(std::string(rpc::kKeyValueCodecWithTags));
  std::string bytes(rpc::kPreamble);
  AppendBigEndian(bytes, static_cast<uint32_t>(greeting.ByteSizeLong()));
  greeting.AppendToString(&bytes);

  pb::RequestHeader header;
  header.set_call_id(1);
  header.set_method_name(method);
  header.set_request_param(true);
  header.set_timeout(60'000);
  header.mutable_cell_block_meta()->set_length(cells.size());
  ByteBuffer frame;
  BASALT_CHECK(rpc::AppendFrameStart(header, &request, cells.size(), frame).ok());
  return bytes.append(frame.view()).append(cells);
}

}  // namespace

std::vector<std::string> Seeds() {
  const Filter filter = AllOf({PrefixFilter{"r"}, SkipFilter{Filter(PageFilter{3})},
                               ValueFilter{CompareOperator::kEqual, RegexStringComparator{"a+"}}});
  ScanQuery query;
  query.selection.filter = filter.Share();
  pb::ScanRequest scan;
  rpc::ToMessage(query, *scan.mutable_scan());

  pb::MultiRequest multi;
  pb::RegionAction& group = *multi.add_region_action();
  group.mutable_region()->set_type(pb::RegionSpecifier::REGION_NAME);
  group.mutable_region()->set_value("region");
  rpc::ToMessage(Condition{"row", nullptr, "f", "a", CompareOperator::kEqual, "v"},
                 *group.mutable_condition());
  rpc::ToMessage("row", query.selection, *group.add_action()->mutable_get());
  const std::vector<CellView> cells = {SampleCells().back()};
  const Mutation put{.kind = MutationKind::kPut, .row = "row", .cells = cells};
  ByteBuffer block;
  rpc::ToMessage(put, *group.add_action()->mutable_mutation(), &block);
  rpc::ToMessage(put, *group.add_action()->mutable_mutation(), nullptr);
  return {Conversation("Scan", scan), Conversation("Multi", multi, block.view())};
}

Status Parse(std::string_view input) {
  static rpc::EventLoop loop("fuzz");
  std::packaged_task<Status()> task([input] { return Serve(loop, input); });
  std::future<Status> outcome = task.get_future();
  loop.Post(std::move(task));
  return outcome.get();
}

}  // namespace basalt::fuzz
