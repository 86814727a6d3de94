// One byte that chooses the exchange, and then what a NameNode or a DataNode answers.

#include "filesystem/hdfs/data_nodes.h"
#include "filesystem/hdfs/packet.h"
#include "tests/fuzz/target.h"
#include "tests/support/scripted_hdfs.h"

namespace basalt::fuzz {
namespace {

namespace pb = hdfs::pb;

enum Exchange : char { kLocate, kRead, kAcknowledge };

constexpr size_t kMaxInputBytes = 64 << 10;
// Across two packets, and from within a chunk.
constexpr size_t kReadOffset = 100;
constexpr size_t kReadBytes = 600;

Status Locate(hdfs::Socket socket) {
  hdfs::IpcConnection connection(std::move(socket), "nn", "protocol", "user");
  pb::LocationsReply reply;
  BASALT_TRY(connection.Call({}, "getBlockLocations", pb::Empty(), reply).status());
  for (pb::LocatedBlock located : reply.locations().blocks()) {
    for (; located.nodes_size() > 0; hdfs::RemoveNode(located, 0)) Touch(hdfs::AddressOf(located.nodes(0)));
  }
  return {};
}

std::string BlockInPackets() {
  pb::OperationReply reply;
  reply.set_status(hdfs::kTransferSuccess);
  pb::Checksum& checksum = *reply.mutable_read_info()->mutable_checksum();
  checksum.set_type(static_cast<uint32_t>(hdfs::ChecksumType::kCrc32c));
  checksum.set_chunk_bytes(hdfs::kChunkBytes);
  std::string bytes;
  hdfs::AppendDelimited(bytes, reply);
  const std::string chunk(hdfs::kChunkBytes, 'x');
  bytes += hdfs::EncodePacket({.offset = 0}, chunk).view();
  bytes += hdfs::EncodePacket({.offset = chunk.size(), .sequence = 1}, chunk).view();
  bytes += hdfs::EncodePacket({.offset = 2 * chunk.size(), .sequence = 2, .is_last = true}).view();
  return bytes;
}

}  // namespace

std::vector<std::string> Seeds() {
  pb::LocationsReply locations;
  pb::LocatedBlock& located = *locations.mutable_locations()->add_blocks();
  located.mutable_block()->set_length(1000);
  located.add_nodes()->mutable_id()->set_ip_address("127.0.0.1");
  located.add_storage_ids("disk");
  pb::Acknowledgement acknowledgement;
  acknowledgement.add_statuses(hdfs::kTransferSuccess);
  std::string acknowledged(1, kAcknowledge);
  hdfs::AppendDelimited(acknowledged, acknowledgement);
  return {char{kLocate} + hdfs::ReplyFrame(0, "", locations),
          char{kLocate} + hdfs::ReplyFrame(1, "java.io.FileNotFoundException", pb::Empty()),
          char{kRead} + BlockInPackets(), acknowledged};
}

Status Parse(std::string_view input) {
  ByteReader in(input.substr(0, kMaxInputBytes));
  const auto exchange = in.BigEndian<uint8_t>();
  hdfs::ScriptedPeer peer = hdfs::ScriptedPeer::Saying(in.rest());
  if (exchange == kLocate) return Locate(std::move(peer.socket));
  if (exchange == kRead) {
    pb::ReadOperation request;
    request.set_offset(kReadOffset);
    std::vector<char> into(kReadBytes);
    return hdfs::ReadRange(peer.socket, pb::DataNode(), request, into);
  }
  pb::Acknowledgement acknowledgement;
  return peer.socket.ReceiveDelimited(acknowledgement);
}

}  // namespace basalt::fuzz
