#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "filesystem/memory_file_system.h"
#include "regionserver/region_server.h"
#include "rpc/channel.h"
#include "rpc/data_conversion.h"
#include "rpc/schema_conversion.h"
#include "rpc/server.h"
#include "tests/support/call_and_wait.h"
#include "tests/support/status_assertions.h"

namespace basalt::regionserver {

// A region server with the rows below "x" of a table whose one family is "f", and a client of it.
class RegionServerTest : public testing::Test {
 protected:
  static constexpr std::chrono::hours kPatience{1};

  void Start(RegionServerOptions options = {}) { StartOn(clock_, std::move(options)); }

  void StartOn(Clock& clock, RegionServerOptions options, size_t loops = 2) {
    options.name = {"localhost", 1, 2};
    options.engine.root = "/data";
    options.engine.server = "server";
    options.engine.background_work = false;
    ASSERT_OK(files_.CreateFolder(options.engine.root));
    server_ = Must(rpc::Server::Bind(clock, {.loops = loops}));
    host_ = Must(RegionServer::Start(files_, clock, *server_, std::move(options)));
    server_->Start();
    const storage::RegionOpening opening{region_, TableSchema().ChangedTo({region_.table, {{"f"}}}), 1, true};
    ASSERT_OK(host_->OpenRegions({&opening, 1}).at(0));
    channel_ = Connect(rpc::kClientService);
  }

  std::unique_ptr<rpc::Channel> Connect(std::string_view service) {
    return rpc::Channel::Open(client_loop_, {"127.0.0.1", server_->port(), std::string(service)});
  }

  template <typename Message>
  void Address(Message& message) const {
    rpc::SpecifyRegion(region_.Name(), *message.mutable_region());
  }

  // Leaves the reply's cells in `reply_cells_`.
  template <typename Response>
  Result<Response> Call(std::string_view method, const rpc::Message& request, std::string_view cells = {}) {
    Response response;
    BASALT_TRY(CallAndWait(*channel_, method, request, response, kPatience, cells, &reply_block_));
    reply_cells_ = rpc::CellBlockReader(reply_block_);
    return response;
  }

  static void Fill(pb::MutationProto& message, MutationKind kind, std::string_view row,
                   std::string_view value, ByteBuffer* block = nullptr, std::string_view family = "f",
                   std::string_view qualifier = "q") {
    const CellView cell{.row = row, .family = family, .qualifier = qualifier, .value = value};
    rpc::ToMessage(Mutation{kind, row, {&cell, 1}}, message, block);
  }

  pb::MutateRequest Mutate(MutationKind kind, std::string_view row, std::string_view value,
                           std::string_view qualifier = "q") const {
    pb::MutateRequest request;
    Address(request);
    Fill(*request.mutable_mutation(), kind, row, value, nullptr, "f", qualifier);
    return request;
  }

  void Put(std::string_view row, std::string_view value, std::string_view qualifier = "q") {
    ASSERT_OK(Call<pb::MutateResponse>("Mutate", Mutate(MutationKind::kPut, row, value, qualifier)));
  }

  // The values of the next result of the latest reply, end to end.
  std::string ValuesOf(const pb::Result& result) {
    std::vector<CellView> cells;
    EXPECT_OK(rpc::ReadResult(result, reply_cells_, cells));
    std::string values;
    for (const CellView& cell : cells) values += cell.value;
    return values;
  }

  Result<std::string> Get(std::string_view row, const Selection& selection = {}) {
    pb::GetRequest request;
    Address(request);
    rpc::ToMessage(row, selection, *request.mutable_get());
    BASALT_ASSIGN(const pb::GetResponse response, Call<pb::GetResponse>("Get", request));
    return ValuesOf(response.result());
  }

  // From now on every read needs the disk.
  void MakeReadsBlock() {
    const std::string name = region_.EncodedName();
    ASSERT_OK(host_->FlushRegions({&name, 1}));
    files_.SetReadsBlock(true);
  }

  const RegionInfo region_{{"default", "t"}, {"", "x"}, 1};
  FakeClock clock_;
  MemoryFileSystem files_;
  std::unique_ptr<rpc::Server> server_;
  std::unique_ptr<RegionServer> host_;
  rpc::EventLoop client_loop_{"client"};
  std::unique_ptr<rpc::Channel> channel_;
  std::string reply_block_;
  rpc::CellBlockReader reply_cells_;
};

}  // namespace basalt::regionserver
