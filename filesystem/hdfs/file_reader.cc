#include "filesystem/hdfs/file_reader.h"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <utility>
#include <vector>

#include "common/errors.h"
#include "common/log.h"
#include "filesystem/file_errors.h"
#include "filesystem/hdfs/ipc.pb.h"

namespace basalt::hdfs {
namespace {

using Blocks = std::vector<pb::LocatedBlock>;

// Long enough for DataNodes to report to a NameNode that has just started. The caller's own client waits,
// too.
constexpr std::chrono::seconds kPatienceForReplicas(10);

// The NameNode has put them in order of distance from this host, so a local one is first.
std::vector<const pb::DataNode*> InOrderOfPromise(const pb::LocatedBlock& located,
                                                  const DataNodes& data_nodes) {
  std::vector<const pb::DataNode*> nodes;
  size_t trusted = 0;
  for (const pb::DataNode& node : located.nodes())
    nodes.insert(data_nodes.IsSuspect(node) ? nodes.end() : nodes.begin() + trusted++, &node);
  return nodes;
}

Status NoReplica(const FileHandle& file, const pb::LocatedBlock& located, ErrorCode code,
                 const Status& last) {
  return Error(code, "cannot read {}: no replica of its block at offset {} is usable: {}", file.name,
               located.offset(), last.ok() ? "the NameNode knows of none" : last.message());
}

Result<pb::LocationsReply::Locations> Locate(Client& client, const FileHandle& file,
                                             decltype(&NameNode::Call) ask) {
  pb::LocationsRequest request;
  request.set_path(file.PathById());
  request.set_offset(0);
  request.set_length(std::numeric_limits<int64_t>::max());
  pb::LocationsReply reply;
  BASALT_TRY((client.name_node.*ask)("getBlockLocations", request, reply, {"read", file.name}));
  if (!reply.has_locations()) return FileError(ENOENT, "read", file.name);
  return std::move(*reply.mutable_locations());
}

Blocks BlocksOf(const pb::LocationsReply::Locations& locations) {
  Blocks blocks(locations.blocks().begin(), locations.blocks().end());
  if (!locations.has_last_block()) return blocks;
  if (!blocks.empty() && blocks.back().block().id() == locations.last_block().block().id()) blocks.pop_back();
  blocks.push_back(locations.last_block());
  return blocks;
}

// Only the DataNodes know how far an unfinished block has come.
Result<uint64_t> UnfinishedLength(Client& client, const FileHandle& file, const pb::LocatedBlock& located) {
  Status failure;
  for (const pb::DataNode* node : InOrderOfPromise(located, client.data_nodes)) {
    const Result<uint64_t> length = client.data_nodes.VisibleLength(*node, located.block());
    if (length.ok()) return *length;
    if (length.status().code() != ErrorCode::kNotFound) failure = length.status();
  }
  // The writer has been given the block, and has not begun it.
  if (failure.ok() && located.block().length() == 0) return 0;
  return NoReplica(file, located, ErrorCode::kIoError, failure);
}

class FileReader final : public ReadableFile {
 public:
  FileReader(std::shared_ptr<Client> client, FileHandle file, Blocks blocks, uint64_t size)
      : client_(std::move(client)),
        file_(std::move(file)),
        size_(size),
        read_ahead_(client_->windows, size),
        blocks_(std::make_shared<const Blocks>(std::move(blocks))) {}

  uint64_t size() const override { return size_; }

  Status ReadAt(uint64_t offset, std::span<char> into, IoMode mode) const override {
    if (offset > size_ || into.size() > size_ - offset) return EndsTooSoon(file_.name, offset, into.size());
    if (into.empty() || read_ahead_.Find(offset, into)) return {};
    if (mode == IoMode::kNoWait) return ReadWouldBlock(file_.name);
    return read_ahead_.Read(offset, into,
                            [this](uint64_t from, std::span<char> room) { return Fetch(from, room); });
  }

 private:
  std::shared_ptr<const Blocks> blocks() const {
    const MutexLock lock(mutex_);
    return blocks_;
  }

  Status Fetch(uint64_t offset, std::span<char> into) const {
    Backoff backoff(PatienceFor(kPatienceForReplicas));
    for (bool has_asked = false, is_fresh = false; !into.empty();) {
      const std::shared_ptr<const Blocks> known = blocks();
      const auto next = std::ranges::upper_bound(*known, offset, {}, &pb::LocatedBlock::offset);
      if (next == known->begin()) return EndsTooSoon(file_.name, offset, into.size());
      const std::span<char> part =
          next == known->end() ? into : into.first(std::min(into.size(), next->offset() - offset));
      Status status = ReadBlock(*std::prev(next), offset, part);
      if (status.ok()) {
        offset += part.size();
        into = into.subspan(part.size());
        continue;
      }
      // Replicas move, and access tokens expire.
      if (is_fresh && status.code() == ErrorCode::kCorruption) return status;
      if (std::exchange(has_asked, true)) BASALT_TRY(backoff.Pause(status));
      // A read holds a worker, so it does not wait for a NameNode to come back.
      const Status relocated = Relocate();
      is_fresh = relocated.ok();
      if (relocated.code() != ErrorCode::kUnreachable) BASALT_TRY(relocated);
    }
    return {};
  }

  // kCorruption if every replica is damaged.
  Status ReadBlock(const pb::LocatedBlock& located, uint64_t offset, std::span<char> into) const {
    pb::ReadOperation request;
    *request.mutable_header() = HeaderFor(located, client_->name_node.client_name());
    request.set_offset(offset - located.offset());
    request.set_length(into.size());
    std::vector<const pb::DataNode*> damaged;
    Status status;
    bool is_stale = false;
    for (const pb::DataNode* node : InOrderOfPromise(located, client_->data_nodes)) {
      status = client_->data_nodes.Read(*node, request, into);
      if (status.ok()) {
        // Only now is it certain that the damage is not this host's own, and that a sound replica remains.
        for (const pb::DataNode* bad : damaged) Report(located, *bad);
        if (is_stale) Promote(located, *node);
        return {};
      }
      if (status.code() == ErrorCode::kCorruption) damaged.push_back(node);
      is_stale = is_stale || status.code() == ErrorCode::kCorruption || status.code() == ErrorCode::kIoError;
    }
    const bool is_lost = !damaged.empty() && std::cmp_equal(damaged.size(), located.nodes_size());
    return NoReplica(file_, located, is_lost ? ErrorCode::kCorruption : ErrorCode::kIoError, status);
  }

  // The NameNode then copies a sound replica in its place.
  void Report(const pb::LocatedBlock& located, const pb::DataNode& node) const {
    LogWarning("the replica on {} of the block at offset {} of {} is damaged", AddressOf(node),
               located.offset(), file_.name);
    pb::OneBlock request;
    pb::LocatedBlock& bad = *request.mutable_located() = located;
    for (int index = located.nodes_size() - 1; index >= 0; --index) {
      if (&located.nodes(index) != &node) RemoveNode(bad, index);
    }
    pb::Empty nothing;
    const Status reported =
        client_->name_node.Try("reportBadBlocks", request, nothing, {"report damage in", file_.name});
    if (!reported.ok()) LogWarning("{}", reported.message());
  }

  // Or each later read would begin with a replica that is damaged or has moved.
  void Promote(const pb::LocatedBlock& located, const pb::DataNode& node) const {
    const MutexLock lock(mutex_);
    Blocks changed = *blocks_;
    for (pb::LocatedBlock& block : changed) {
      if (block.block().id() != located.block().id()) continue;
      block = located;
      while (AddressOf(block.nodes(0)) != AddressOf(node)) RemoveNode(block, 0);
    }
    blocks_ = std::make_shared<const Blocks>(std::move(changed));
  }

  Status Relocate() const {
    BASALT_ASSIGN(const auto locations, Locate(*client_, file_, &NameNode::Try));
    auto fresh = std::make_shared<const Blocks>(BlocksOf(locations));
    const MutexLock lock(mutex_);
    blocks_ = std::move(fresh);
    return {};
  }

  const std::shared_ptr<Client> client_;
  const FileHandle file_;
  const uint64_t size_;
  mutable ReadAhead read_ahead_;
  mutable Mutex mutex_;
  mutable std::shared_ptr<const Blocks> blocks_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

Result<std::unique_ptr<ReadableFile>> OpenForReading(std::shared_ptr<Client> client, FileHandle file) {
  for (Backoff backoff(PatienceFor(kPatienceForReplicas));;) {
    BASALT_ASSIGN(const auto locations, Locate(*client, file, &NameNode::Call));
    Blocks blocks = BlocksOf(locations);
    if (blocks.empty()) return std::make_unique<FileReader>(std::move(client), std::move(file), Blocks(), 0);
    const pb::LocatedBlock& last = blocks.back();
    const Result<uint64_t> length =
        locations.last_block_is_complete() ? last.block().length() : UnfinishedLength(*client, file, last);
    if (length.ok()) {
      const uint64_t size = last.offset() + *length;
      return std::make_unique<FileReader>(std::move(client), std::move(file), std::move(blocks), size);
    }
    BASALT_TRY(backoff.Pause(length.status()));
  }
}

}  // namespace basalt::hdfs
