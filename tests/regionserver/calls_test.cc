#include <future>

#include "basalt/filter.h"
#include "rpc/proto/admin.pb.h"
#include "tests/regionserver/region_server_fixture.h"
#include "tests/support/call_and_wait.h"

namespace basalt::regionserver {
namespace {

using namespace std::chrono_literals;
using enum MutationKind;

class CallsTest : public RegionServerTest {
 protected:
  std::future<Status> StartCall(std::string_view method, const rpc::Message& request) {
    std::promise<Status> promise;
    auto future = promise.get_future();
    channel_->Call(method, request, {}, kPatience,
                   [promise = std::move(promise)](const Result<rpc::Reply>& reply) mutable {
                     promise.set_value(reply.status());
                   });
    return future;
  }

  pb::RegionAction& AddGroup() {
    pb::RegionAction& group = *batch_.add_region_action();
    Address(group);
    return group;
  }

  pb::Action& AddAction() {
    pb::RegionAction& group = *batch_.mutable_region_action()->rbegin();
    pb::Action& action = *group.add_action();
    if (!group.atomic()) action.set_index(100 + group.action_size());
    return action;
  }

  void AddWrite(MutationKind kind, std::string_view row, std::string_view value,
                std::string_view family = "f") {
    Fill(*AddAction().mutable_mutation(), kind, row, value, &batch_cells_, family);
  }
  void AddGet(std::string_view row) { rpc::ToMessage(row, {}, *AddAction().mutable_get()); }

  pb::MultiResponse SendBatch() {
    return Must(
        Call<pb::MultiResponse>("Multi", std::exchange(batch_, {}), std::exchange(batch_cells_, {}).view()));
  }

  // For each entry its values, or the last word of its exception's class.
  std::vector<std::string> Entries(const pb::RegionActionResult& result) {
    std::vector<std::string> entries;
    for (const pb::ResultOrException& entry : result.result_or_exception()) {
      EXPECT_NE(entry.has_result(), entry.has_exception());
      const std::string& name = entry.exception().name();
      entries.push_back(entry.has_result() ? ValuesOf(entry.result()) : name.substr(name.rfind('.') + 1));
    }
    return entries;
  }

  static void Require(std::string_view row, std::string_view value, pb::Condition& message) {
    rpc::ToMessage(Condition{.row = row, .family = "f", .qualifier = "q", .comparand = value}, message);
  }

  pb::MultiRequest batch_;
  ByteBuffer batch_cells_;
};

using testing::ElementsAre;

TEST_F(CallsTest, ReadsWhatWasWrittenFromMemoryOrDisk) {
  Start();
  Put("a", "1");
  Put("b", "2");
  EXPECT_EQ(Must(Get("a")), "1");
  EXPECT_EQ(Must(Get("missing")), "");
  EXPECT_EQ(
      Must(Get("a", {.filter =
                         Filter(ValueFilter{CompareOperator::kEqual, RegexStringComparator{"^1"}}).Share()})),
      "1");
  MakeReadsBlock();
  EXPECT_EQ(Must(Get("b")), "2");
  EXPECT_TRUE(Fails(Get("y"), ErrorCode::kWrongRegion));
  EXPECT_TRUE(Fails(Get("a", {.columns = {{"nope", {}}}}), ErrorCode::kNoSuchColumnFamily));
}

TEST_F(CallsTest, AWriteIsNeitherAnsweredNorSeenBeforeItIsSynced) {
  Start();
  Put("a", "old");
  files_.SetSyncsHeld(true);
  auto put = StartCall("Mutate", Mutate(kPut, "a", "new"));
  EXPECT_EQ(Must(Get("a")), "old");
  EXPECT_EQ(put.wait_for(0s), std::future_status::timeout);
  files_.SetSyncsHeld(false);
  EXPECT_OK(put.get());
  EXPECT_EQ(Must(Get("a")), "new");
}

TEST_F(CallsTest, AWriteThatTheLogLosesIsNotAcknowledged) {
  Start();
  Put("a", "old");
  files_.SetSyncsHeld(true);
  auto first = StartCall("Mutate", Mutate(kPut, "b", "1"));
  auto second = StartCall("Mutate", Mutate(kPut, "a", "new"));
  ASSERT_OK(Get("a"));
  ASSERT_OK(storage::FenceServer(files_, storage::Layout("/data"), "server"));
  files_.SetSyncsHeld(false);
  EXPECT_FALSE(first.get().ok());
  EXPECT_FALSE(second.get().ok());
}

TEST_F(CallsTest, IncrementsFromManyConnectionsAddUp) {
  Start();
  constexpr int kClients = 4;
  constexpr int kEach = 100;
  ParallelFor(kClients, kClients, [&](size_t /*client*/) {
    const auto channel = Connect(rpc::kClientService);
    pb::MutateResponse response;
    for (int round = 0; round < kEach; ++round) {
      EXPECT_OK(
          CallAndWait(*channel, "Mutate", Mutate(kIncrement, "n", EncodeCounter(1)), response, kPatience));
    }
  });
  EXPECT_EQ(Must(Get("n")), EncodeCounter(kClients * kEach));
}

TEST_F(CallsTest, ARepeatedNonceAppendsOnce) {
  Start();
  pb::MutateRequest append = Mutate(kAppend, "a", "+");
  append.set_nonce_group(1);
  append.mutable_mutation()->set_nonce(2);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(ValuesOf(Must(Call<pb::MutateResponse>("Mutate", append)).result()), "+");
  }
}

TEST_F(CallsTest, AConditionDecidesAndMustBeAboutTheRow) {
  Start();
  Put("a", "1");
  MakeReadsBlock();
  pb::MutateRequest request = Mutate(kPut, "a", "2");
  Require("a", "1", *request.mutable_condition());
  EXPECT_TRUE(Must(Call<pb::MutateResponse>("Mutate", request)).processed());
  EXPECT_FALSE(Must(Call<pb::MutateResponse>("Mutate", request)).processed());
  request.mutable_condition()->set_row("b");
  EXPECT_TRUE(
      Fails(Call<pb::MutateResponse>("Mutate", request), ErrorCode::kInvalidArgument, "doesn't match"));
}

TEST_F(CallsTest, FailedActionsAndRegionsLeaveTheOthersTheirCells) {
  Start();
  AddGroup().mutable_region()->set_value("gone");
  AddWrite(kPut, "a", "lost");
  AddGroup();
  AddWrite(kPut, "b", "refused", "nope");
  AddWrite(kPut, "c", "kept");
  AddAction();
  const pb::MultiResponse response = SendBatch();
  EXPECT_TRUE(Fails(rpc::ErrorFromMessage(response.region_action_result(0).exception()),
                    ErrorCode::kNotServingRegion));
  const pb::RegionActionResult& result = response.region_action_result(1);
  EXPECT_THAT(Entries(result), ElementsAre("NoSuchColumnFamilyException", "", "DoNotRetryIOException"));
  EXPECT_EQ(result.result_or_exception(1).index(), 102);
  EXPECT_FALSE(result.has_processed());
  EXPECT_EQ(Must(Get("c")), "kept");
}

TEST_F(CallsTest, AGetInABatchSeesWritesUpToTheLatestAppend) {
  Start();
  Put("cold", "disk");
  MakeReadsBlock();
  AddGroup();
  AddWrite(kPut, "a", "1");
  AddGet("a");
  AddWrite(kAppend, "cold", "+");
  AddWrite(kPut, "b", "2");
  AddGet("a");
  AddGet("b");
  AddGet("cold");
  AddGroup();
  AddGet("b");
  const pb::MultiResponse response = SendBatch();
  EXPECT_THAT(Entries(response.region_action_result(0)), ElementsAre("", "", "disk+", "", "1", "", "disk+"));
  EXPECT_THAT(Entries(response.region_action_result(1)), ElementsAre("2"));
}

TEST_F(CallsTest, AFullReplyLeavesTheRestOfTheBatchForLater) {
  Start({.max_result_bytes = 10});
  Put("a", "1");
  AddGroup();
  AddGet("a");
  AddGet("a");
  EXPECT_THAT(Entries(SendBatch().region_action_result(0)), ElementsAre("1", "MultiActionResultTooLarge"));
}

TEST_F(CallsTest, AnAtomicGroupIsAllOrNothing) {
  Start();
  for (const std::string_view family : {"nope", "f"}) {
    AddGroup().set_atomic(true);
    AddWrite(kAppend, "a", "+");
    AddWrite(kPut, "b", "1", family);
  }
  const pb::MultiResponse response = SendBatch();
  EXPECT_TRUE(response.region_action_result(0).has_exception());
  EXPECT_TRUE(response.processed() && response.region_action_result(1).processed());
  EXPECT_THAT(Entries(response.region_action_result(1)), ElementsAre("+", ""));
  EXPECT_EQ(Must(Get("a")), "+");
}

TEST_F(CallsTest, ConditionalGroupsAnswerNewAndOldClientsInTheirOwnForm) {
  Start();
  Require("a", "", *AddGroup().mutable_condition());
  AddWrite(kPut, "a", "1");
  Require("a", "", *AddGroup().mutable_condition());
  AddWrite(kPut, "a", "2");
  const pb::MultiResponse response = SendBatch();
  EXPECT_TRUE(response.region_action_result(0).processed());
  EXPECT_TRUE(response.region_action_result(1).has_processed() &&
              !response.region_action_result(1).processed());
  EXPECT_EQ(response.region_action_result(1).result_or_exception_size(), 1);

  Require("a", "1", *batch_.mutable_condition());
  AddGroup().set_atomic(true);
  AddWrite(kPut, "a", "3");
  const pb::MultiResponse old = SendBatch();
  EXPECT_TRUE(old.processed());
  EXPECT_FALSE(old.region_action_result(0).result_or_exception(0).has_result());
  EXPECT_EQ(Must(Get("a")), "3");
}

TEST_F(CallsTest, TheEndpointChangesSeveralRowsOfOneRegion) {
  Start();
  const auto mutate_rows = [&](std::string service, std::initializer_list<std::string_view> rows) {
    pb::MutateRowsRequest mutations;
    for (const std::string_view row : rows) Fill(*mutations.add_mutation_request(), kPut, row, "v");
    pb::CoprocessorServiceRequest request;
    Address(request);
    request.mutable_call()->set_row("");
    request.mutable_call()->set_service_name(std::move(service));
    request.mutable_call()->set_method_name("MutateRows");
    request.mutable_call()->set_request(mutations.SerializeAsString());
    return Call<pb::CoprocessorServiceResponse>("ExecService", request).status();
  };
  EXPECT_OK(mutate_rows("MultiRowMutationService", {"a", "b"}));
  EXPECT_TRUE(Fails(mutate_rows("MultiRowMutationService", {"c", "y"}), ErrorCode::kInvalidArgument,
                    "'y' is outside"));
  EXPECT_TRUE(Fails(mutate_rows("MultiRowMutationService", {"y", "c"}), ErrorCode::kWrongRegion));
  EXPECT_TRUE(Fails(mutate_rows("AggregateService", {}), ErrorCode::kUnknownProtocol, "AggregateService"));
  EXPECT_EQ(Must(Get("a")) + Must(Get("b")) + Must(Get("c")), "vv");
}

TEST_F(CallsTest, AdminCallsFlushAndDescribeRegions) {
  Start();
  Put("a", "1");
  channel_ = Connect(rpc::kAdminService);
  pb::FlushRegionRequest flush;
  Address(flush);
  EXPECT_TRUE(Must(Call<pb::FlushRegionResponse>("FlushRegion", flush)).flushed());
  flush.set_family("nope");
  EXPECT_TRUE(Fails(Call<pb::FlushRegionResponse>("FlushRegion", flush), ErrorCode::kNoSuchColumnFamily));

  const pb::RegionLoad load =
      Must(Call<pb::GetRegionLoadResponse>("GetRegionLoad", pb::EmptyMsg())).region_loads(0);
  EXPECT_EQ(load.region_specifier().value(), region_.Name());
  EXPECT_EQ(load.storefile_size_mb(), 1);
  EXPECT_EQ(load.store_uncompressed_size_mb(), 1);
  EXPECT_EQ(rpc::FromMessage(
                Must(Call<pb::GetOnlineRegionResponse>("GetOnlineRegion", pb::EmptyMsg())).region_info(0)),
            region_);

  pb::CompactRegionRequest compact;
  Address(compact);
  compact.set_major(true);
  ASSERT_OK(Call<pb::EmptyMsg>("CompactRegion", compact));
  pb::GetRegionInfoRequest info;
  Address(info);
  info.set_compaction_state(true);
  EXPECT_EQ(Must(Call<pb::GetRegionInfoResponse>("GetRegionInfo", info)).compaction_state(), pb::MAJOR);
  info.mutable_region()->set_value("t,,1_0001.0123456789abcdef0123456789abcdef.");
  EXPECT_TRUE(
      Fails(Call<pb::GetRegionInfoResponse>("GetRegionInfo", info), ErrorCode::kInvalidArgument, "replicas"));
}

// The engine's clock stands still, so nothing but the flush can end the wait.
TEST_F(CallsTest, AWriteThatIsHeldBackGoesOnceAFlushHasMadeRoom) {
  Start({.engine = {.memory_budget_bytes = 1 << 20}});
  Put("a", std::string(300'000, 'v'));
  const std::string value(100'000, 'w');
  std::future<Status> held = StartCall("Mutate", Mutate(kPut, "b", value));
  EXPECT_EQ(Must(Get("b")), "");
  EXPECT_EQ(host_->engine().Stats().delayed_writes, 1);

  const std::string name = region_.EncodedName();
  ASSERT_OK(host_->FlushRegions({&name, 1}));
  ASSERT_OK(held.get());
  EXPECT_EQ(Must(Get("b")), value);
}

}  // namespace
}  // namespace basalt::regionserver
