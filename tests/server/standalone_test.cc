#include <gmock/gmock.h>

#include <map>

#include "coordination/discovery_client.h"
#include "rpc/channel.h"
#include "rpc/proto/master.pb.h"
#include "rpc/proto/registry.pb.h"
#include "rpc/schema_conversion.h"
#include "tests/support/call_and_wait.h"
#include "tests/support/test_server.h"

namespace basalt::server {
namespace {

using testing::ElementsAre;

constexpr std::chrono::seconds kPatience(30);

// Every path below a folder, with the contents of the files.
std::map<std::string, std::string> Contents(FileSystem& file_system, const std::string& folder) {
  std::map<std::string, std::string> contents;
  for (const FolderEntry& entry : Must(file_system.List(folder))) {
    const std::string path = folder + "/" + entry.name;
    contents[path] = entry.is_folder ? "" : Must(ReadWholeFile(file_system, path));
    if (entry.is_folder) contents.merge(Contents(file_system, path));
  }
  return contents;
}

void ExpectRefusal(FileSystem& file_system, ErrorCode code, std::string_view text) {
  const auto before = Contents(file_system, "/data");
  EXPECT_TRUE(Fails(Standalone::Start(file_system, SystemClock(), TestServer::Options()), code, text));
  EXPECT_TRUE(Contents(file_system, "/data") == before);
}

TEST(StartTest, LeavesSomeoneElsesFolderAlone) {
  for (const char* stranger : {"/data/MasterData", "/data/logs/nginx", "/data/regions/europe"}) {
    MemoryFileSystem file_system;
    ASSERT_OK(file_system.CreateFolder(stranger));
    ExpectRefusal(file_system, ErrorCode::kAlreadyExists, stranger);
  }
}

TEST(StartTest, NamesADamagedFileAndChangesNothing) {
  TestServer server;
  ASSERT_OK(server->Stop());
  server.Crash();
  int damaged = 0;
  for (const auto& [path, bytes] : Contents(server.file_system(), "/data")) {
    if (!path.ends_with("BASALT") && !path.ends_with(".manifest")) continue;
    server.file_system().FlipBit(path, bytes.size() * 4);
    ExpectRefusal(server.file_system(), ErrorCode::kCorruption, path);
    server.file_system().FlipBit(path, bytes.size() * 4);
    ++damaged;
  }
  EXPECT_EQ(damaged, 3);
}

TEST(StartTest, NeverTakesALostMetaForAnEmptyOne) {
  TestServer server;
  server.Crash();
  ASSERT_OK(server.file_system().Remove("/data/regions/1588230740"));
  ExpectRefusal(server.file_system(), ErrorCode::kCorruption, "1588230740");
}

TEST(StartTest, WritesNothingIfAPortIsTaken) {
  TestServer first;
  ServerOptions options = TestServer::Options();
  options.region_server_address.port = first->discovery_port();
  MemoryFileSystem file_system;
  const auto second = Standalone::Start(file_system, SystemClock(), options);
  EXPECT_THAT(second.status().message(), testing::HasSubstr(std::to_string(first->discovery_port())));
  EXPECT_FALSE(Must(file_system.Exists("/data")));
}

class ServingTest : public testing::Test {
 protected:
  template <typename Response>
  Result<Response> Call(const ServerName& server, std::string_view service, std::string_view method,
                        const rpc::Message& request = pb::EmptyMsg()) {
    Response response;
    const auto channel = rpc::Channel::Open(loop_, {server.host, server.port, std::string(service)});
    const Status status = CallAndWait(*channel, method, request, response, kPatience);
    return status.ok() ? Result<Response>(response) : status;
  }
  template <typename Response>
  Result<Response> CallMaster(std::string_view method, const rpc::Message& request = pb::EmptyMsg()) {
    return Call<Response>(server_->master_name(), rpc::kMasterService, method, request);
  }
  coordination::ClusterLocation Discover() {
    return Must(coordination::Discover({{{"127.0.0.1", server_->discovery_port()}}}, kPatience));
  }
  Result<pb::ProcedureId> Create(const std::string& table, uint64_t nonce = 0) {
    pb::CreateTableRequest request;
    rpc::ToMessage(TableDescriptor{{.qualifier = table}, {{"f"}}}, *request.mutable_table_schema());
    request.add_split_keys("m");
    request.set_nonce(nonce);
    return CallMaster<pb::ProcedureId>("CreateTable", request);
  }

  TestServer server_;
  rpc::EventLoop loop_{"test"};
};

TEST_F(ServingTest, BothPortsAndDiscoveryAgreeOnAnIdThatOutlivesARestart) {
  const coordination::ClusterLocation first = Discover();
  server_.Crash();
  server_.Start();
  const coordination::ClusterLocation second = Discover();
  EXPECT_EQ(second.cluster_id, first.cluster_id);
  EXPECT_GT(second.master->start_code, first.master->start_code);
  for (const ServerName& name : {server_->master_name(), server_->region_server().name()}) {
    EXPECT_EQ(Must(Call<pb::ClusterId>(name, rpc::kClientMetaService, "GetClusterId")).cluster_id(),
              first.cluster_id);
    const auto meta = Must(
        Call<pb::GetMetaRegionLocationsResponse>(name, rpc::kClientMetaService, "GetMetaRegionLocations"));
    EXPECT_EQ(rpc::FromMessage(meta.meta_locations(0).server_name()), second.meta_server);
  }
}

TEST_F(ServingTest, ARepeatedCallGetsTheSameFinishedProcedure) {
  const pb::ProcedureId id = Must(Create("t", 5));
  EXPECT_EQ(Must(Create("t", 5)).proc_id(), id.proc_id());
  EXPECT_TRUE(Fails(Create("t", 6), ErrorCode::kTableExists));
  EXPECT_EQ(Must(CallMaster<pb::GetProcedureResultResponse>("getProcedureResult", id)).state(),
            pb::GetProcedureResultResponse::FINISHED);
}

TEST_F(ServingTest, ListsTheTablesWhoseWholeNameMatches) {
  for (const char* table : {"a", "ab", "b"}) ASSERT_OK(Create(table));
  const auto list = [&](const std::string& regex, bool with_system_tables = false) {
    pb::GetTableNamesRequest request;
    request.set_regex(regex);
    request.set_include_sys_tables(with_system_tables);
    const auto response = Must(CallMaster<pb::GetTableNamesResponse>("GetTableNames", request));
    std::vector<std::string> names;
    for (const pb::TableName& name : response.table_names()) names.push_back(name.qualifier());
    return names;
  };
  EXPECT_THAT(list("a|b"), ElementsAre("a", "b"));
  EXPECT_THAT(list("default:a.*"), ElementsAre("a", "ab"));
  EXPECT_THAT(list("hbase:.*"), ElementsAre());
  EXPECT_THAT(list("hbase:.*", true), ElementsAre("meta", "namespace"));
}

TEST_F(ServingTest, ClusterStatusCountsEachTablesRegions) {
  ASSERT_OK(Create("t"));
  const pb::ClusterStatus status =
      Must(CallMaster<pb::GetClusterStatusResponse>("GetClusterStatus")).cluster_status();
  ASSERT_EQ(status.live_servers_size(), 1);
  EXPECT_EQ(status.live_servers(0).server_load().region_loads_size(), 2);
  EXPECT_EQ(status.table_regions(0).table_name().qualifier(), "t");
  EXPECT_EQ(status.table_regions(0).counts().open_regions(), 2);
  EXPECT_EQ(status.cluster_id().value(), Discover().cluster_id);
}

}  // namespace
}  // namespace basalt::server
