#include "filesystem/hdfs/ipc_connection.h"
#include "tests/support/scripted_hdfs.h"
#include "tests/support/status_assertions.h"

namespace basalt::hdfs {
namespace {

Status AfterFatalReply(const std::string& exception) {
  pb::Empty nothing;
  ScriptedPeer peer = ScriptedPeer::Saying(ReplyFrame(2, exception, nothing));
  IpcConnection connection(std::move(peer.socket), "nn", "protocol", "user");
  return connection.Call({}, "method", pb::Empty(), nothing).status();
}

TEST(HdfsIpcTest, AnOverloadedNameNodeIsTriedAgain) {
  EXPECT_TRUE(Fails(AfterFatalReply("org.apache.hadoop.ipc.RetriableException"), ErrorCode::kUnreachable));
  EXPECT_TRUE(Fails(AfterFatalReply("org.apache.hadoop.ipc.StandbyException"), ErrorCode::kUnreachable));
  EXPECT_TRUE(
      Fails(AfterFatalReply("org.apache.hadoop.ipc.RPC$VersionMismatch"), ErrorCode::kUnsupported, "why"));
}

}  // namespace
}  // namespace basalt::hdfs
