// How the client reacts to faults that a real server cannot be made to show on demand.

#include "common/mutex.h"
#include "rpc/data_conversion.h"
#include "rpc/meta_rows.h"
#include "rpc/proto/master.pb.h"
#include "rpc/proto/registry.pb.h"
#include "rpc/proto/snapshot.pb.h"
#include "rpc/schema_conversion.h"
#include "rpc/server.h"
#include "tests/client/cluster_test.h"

namespace basalt {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

// A scripted server that claims to hold hbase:meta, so that calls on that table come straight to it.
class FaultTest : public testing::Test {
 protected:
  FaultTest() {
    server_->HandleAtOnce<pb::EmptyMsg, pb::GetMetaRegionLocationsResponse>(
        rpc::kClientMetaService, "GetMetaRegionLocations", [this](const auto&, auto& response) {
          auto& location = *response.add_meta_locations();
          rpc::ToMessage(RegionInfo::Meta(), *location.mutable_region_info());
          rpc::ToMessage(ServerName{"127.0.0.1", server_->port(), 1}, *location.mutable_server_name());
          location.set_seq_num(0);
          return Status();
        });
  }
  ~FaultTest() override { server_->Stop(); }

  // `answer(call, n)` fills in the response to the n-th call, from 0.
  template <typename Request, typename Response, typename Answer>
  void Script(std::string_view method, Answer answer) {
    server_->Handle<Request, Response>(rpc::kClientService, method,
                                       [this, answer](rpc::Call<Request, Response> call) {
                                         const Status status = answer(call, calls_++);
                                         call.Finish(status);
                                       });
  }

  void Note(std::string event) {
    const MutexLock lock(mutex_);
    events_.push_back(std::move(event));
  }
  Strings Events() {
    const MutexLock lock(mutex_);
    return events_;
  }

  ClientOptions Options() const {
    return {.bootstrap_servers = "127.0.0.1:" + std::to_string(server_->port()), .retry_pause = 1ms};
  }
  Table Start() {
    server_->Start();
    return Client(Options()).OpenTable("hbase:meta");
  }

  const Status lost_{ErrorCode::kUnreachable, "the connection broke"};
  const Status busy_{ErrorCode::kRegionTooBusy, "too busy"};
  std::unique_ptr<rpc::Server> server_ = Must(rpc::Server::Bind(SystemClock(), {}));
  std::atomic<int> calls_ = 0;

 private:
  Mutex mutex_;
  Strings events_;
};

TEST_F(FaultTest, RepeatsAnIncrementUnderItsNonce) {
  Script<pb::MutateRequest, pb::MutateResponse>("Mutate", [this](auto& call, int n) {
    EXPECT_NE(call.request().nonce_group(), 0U);
    Note(std::to_string(call.request().mutation().nonce()));
    return n == 0 ? lost_ : Status();
  });
  const Table table = Start();
  ASSERT_OK(table.Increment(Increment("r").Add("f", "n")));
  ASSERT_OK(table.Increment(Increment("r").Add("f", "n")));
  EXPECT_THAT(Events(), ElementsAre("1", "1", "2"));
}

TEST_F(FaultTest, RepeatsAnUnrepeatableWriteOnlyIfItWasRefused) {
  const auto refuse_then_lose = [this](auto&, int n) { return n % 2 == 0 ? busy_ : lost_; };
  Script<pb::MultiRequest, pb::MultiResponse>("Multi", refuse_then_lose);
  Script<pb::MutateRequest, pb::MutateResponse>("Mutate", refuse_then_lose);
  const Table table = Start();
  EXPECT_TRUE(Fails(table.CheckAndMutate(Check::Absent("f", "v"), Put("r").Add("f", "v", "1")),
                    ErrorCode::kOutcomeUnknown));
  EXPECT_TRUE(Fails(table.Delete(Delete("r").Version("f", "v")), ErrorCode::kOutcomeUnknown));
  EXPECT_TRUE(Fails(table.Batch({Delete("r").Version("f", "v")}).front(), ErrorCode::kOutcomeUnknown));
  EXPECT_EQ(calls_, 6);
}

TEST_F(FaultTest, RetriesPartOfABatchInOrder) {
  Script<pb::MultiRequest, pb::MultiResponse>("Multi", [this](auto& call, int n) {
    pb::RegionActionResult& results = *call.response().add_region_action_result();
    std::string indexes;
    for (const pb::Action& action : call.request().region_action(0).action()) {
      indexes += std::to_string(action.index());
      pb::ResultOrException& entry = *results.add_result_or_exception();
      entry.set_index(action.index());
      if (n == 0 && action.index() == 0) rpc::ToMessage(busy_, *entry.mutable_exception());
    }
    Note(indexes);
    return Status();
  });
  for (const Result<Row>& result : Start().Batch({Put("a").Add("f", "v", "1"), Put("b").Add("f", "v", "1"),
                                                  Put("a").Add("f", "v", "2"), Get("a")})) {
    EXPECT_OK(result);
  }
  EXPECT_THAT(Events(), ElementsAre("012", "02", "3"));
}

TEST_F(FaultTest, ScanOutlastsHeartbeatsAndALostScanner) {
  Script<pb::ScanRequest, pb::ScanResponse>("Scan", [this](auto& call, int /*n*/) {
    const pb::ScanRequest& request = call.request();
    pb::ScanResponse& response = call.response();
    const auto send = [&](std::string_view row, std::string_view qualifier, bool partial) {
      const CellView cell{row, "f", qualifier, 1, CellType::kPut, "v"};
      rpc::AppendToCellBlock({&cell, 1}, call.response_cells());
      response.add_cells_per_result(1);
      response.add_partial_flag_per_result(partial);
    };
    response.set_scanner_id(7);
    response.set_more_results_in_region(true);
    if (request.close_scanner()) return Status();
    if (!request.has_scan()) {
      response.set_heartbeat_message(true);
      return request.next_call_seq() == 0 ? Status()
                                          : Status(ErrorCode::kUnknownScanner, "the lease ran out");
    }
    Note(request.scan().start_row());
    if (request.scan().start_row().empty()) send("a", "1", false);
    send("b", "1", true);
    if (request.scan().start_row() == "b" && request.scan().include_start_row()) {
      send("b", "2", false);
      response.set_more_results_in_region(false);
    }
    return Status();
  });
  Strings rows;
  for (const Result<Row>& row : Start().Scan()) rows.push_back(Show(Must(row)));
  EXPECT_THAT(rows, ElementsAre("f:1=v", "f:1=v f:2=v"));
  EXPECT_THAT(Events(), ElementsAre("", "b"));
}

TEST_F(FaultTest, DoesNotRepeatWhatHBaseRefusesForGoodWithinABatch) {
  Script<pb::MultiRequest, pb::MultiResponse>("Multi", [](auto& call, int) {
    auto& exception = *call.response().add_region_action_result()->mutable_exception();
    exception.set_name("org.apache.hadoop.hbase.security.AccessDeniedException");
    exception.set_value("not yours");
    return Status();
  });
  EXPECT_TRUE(Fails(Start().CheckAndMutate(Check::Absent("f", "q"), Put("r").Add("f", "q", "v")),
                    ErrorCode::kInvalidArgument, "not yours"));
  EXPECT_EQ(calls_, 1);
}

TEST_F(FaultTest, ARenameNeverLeavesBothTablesInService) {
  server_->HandleAtOnce<pb::EmptyMsg, pb::ActiveMaster>(
      rpc::kClientMetaService, "GetActiveMaster", [this](const auto&, auto& response) {
        rpc::ToMessage(ServerName{"127.0.0.1", server_->port(), 1}, *response.mutable_server());
        return Status();
      });
  std::atomic<bool> clone_is_begun = false;
  Script<pb::GetRequest, pb::GetResponse>("Get", [&](auto& call, int) {
    const std::string& table = call.request().get().row();
    const std::string state = rpc::EncodeTableState(rpc::TableState::kEnabled);
    const CellView cell{.row = table, .family = "table", .value = state};
    if (table == "old" || clone_is_begun) rpc::AddToResult({&cell, 1}, *call.response().mutable_result(), {});
    return Status();
  });
  server_->HandleAtOnce<pb::EmptyMsg, pb::NamespaceMessage>(
      rpc::kMasterService, "GetNamespaceDescriptor", [](const auto&, auto& response) {
        response.mutable_name_space()->set_name("default");
        return Status();
      });
  server_->HandleAtOnce<pb::EmptyMsg, pb::SnapshotResponse>(rpc::kMasterService, "Snapshot",
                                                            [](const auto&, auto& response) {
                                                              response.set_expected_timeout(0);
                                                              return Status();
                                                            });
  server_->HandleAtOnce<pb::EmptyMsg, pb::Flag>(rpc::kMasterService, "IsSnapshotDone",
                                                [](const auto&, auto& response) {
                                                  response.set_value(true);
                                                  return Status();
                                                });
  for (const char* method : {"DisableTable", "RestoreSnapshot", "DeleteSnapshot", "EnableTable"}) {
    server_->HandleAtOnce<pb::EmptyMsg, pb::EmptyMsg>(
        rpc::kMasterService, method, [&, method](const auto&, auto&) {
          Note(method);
          if (std::string_view(method) != "RestoreSnapshot") return Status();
          clone_is_begun = true;
          return Status(ErrorCode::kNoSpace, "the master will try again");
        });
  }
  server_->Start();
  EXPECT_TRUE(Fails(Client(Options()).admin().RenameTable("old", "new"), ErrorCode::kInvalidArgument,
                    "old stays disabled"));
  EXPECT_THAT(Events(), ElementsAre("DisableTable", "RestoreSnapshot"));
}

TEST_F(FaultTest, GivesUpAtTheDeadlineOrWhenClosed) {
  Script<pb::GetRequest, pb::GetResponse>("Get", [this](auto&, int) { return busy_; });
  std::optional<Table> table = Start();
  Future<Result<Row>> patient = table->GetAsync(Get("r"));
  ASSERT_TRUE(Eventually([&] { return calls_ > 1; }));
  EXPECT_TRUE(Fails(table->WithTimeout(50ms).Get("r"), ErrorCode::kTimedOut, "gave up after 50 ms"));
  table.reset();
  EXPECT_TRUE(Fails(patient.Get(), ErrorCode::kCancelled));
}

TEST_F(FaultTest, NamesTheAddressOfAClusterThatIsNotThere) {
  ClientOptions options = Options();
  options.connect_timeout = 50ms;
  const std::string address = options.bootstrap_servers;
  server_->Stop();
  EXPECT_TRUE(Fails(Client(options).OpenTable("t").Get("r"), ErrorCode::kUnreachable, address));
  options.quorum = std::exchange(options.bootstrap_servers, "");
  EXPECT_TRUE(Fails(Client(options).admin().ListTables(), ErrorCode::kUnreachable, address));
  EXPECT_TRUE(Fails(Client(options).OpenTable("bad name").Scan().Collect(), ErrorCode::kInvalidArgument));
}

}  // namespace
}  // namespace basalt
