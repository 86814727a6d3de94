#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "common/clock.h"
#include "rpc/allowance.h"
#include "rpc/call_meter.h"
#include "rpc/exceptions.h"
#include "rpc/proto/rpc.pb.h"
#include "rpc/server.h"
#include "rpc/stream.h"

namespace basalt::rpc {

using Service = absl::flat_hash_map<std::string, Method>;

// What a server's connections share. Only the counters change once it has started.
struct ServerContext {
  ServerContext(Clock& clock, ServerOptions given) : clock(clock), options(std::move(given)) {
    options.listener.requests = std::make_shared<Allowance>(kPendingBytesKey, options.max_pending_bytes);
    options.listener.replies = std::make_shared<Allowance>(kUnsentBytesKey, options.max_unsent_bytes);
  }

  Clock& clock;
  ServerOptions options;
  absl::flat_hash_map<std::string, Service> services;
  std::function<std::unique_ptr<Message>()> registry_response = [] { return nullptr; };
  CallMeter meter{options.loops};
  std::atomic<size_t> calls_in_flight = 0;
  std::atomic<size_t> bytes_in_flight = 0;
};

// Turns one client's bytes into calls, and their outcomes into bytes. Used on its loop, unless said
// otherwise.
class ServerConnection final : public StreamHandler, public std::enable_shared_from_this<ServerConnection> {
 public:
  ServerConnection(ServerContext& context, EventLoop& loop, size_t loop_index)
      : context_(context), loop_(loop), loop_index_(loop_index) {}

  void OnOpen(Stream& stream) override {
    stream_ = &stream;
    peer_ = stream.peer();
  }
  size_t OnBytes(std::string_view bytes) override;
  void OnRefused(Stream& stream, std::string_view reason) override;
  void OnClosed(const Status& reason) override;

  void Answer(ServerCall::State& call, const Status& status);

  // Calls may use these from any thread.
  EventLoop& loop() const { return loop_; }
  size_t loop_index() const { return loop_index_; }
  const Clock& clock() const { return context_.clock; }
  const Allowance& replies() const { return *context_.options.listener.replies; }
  bool takes_cell_blocks() const { return takes_cell_blocks_; }
  bool takes_tags() const { return takes_tags_; }
  std::pair<uint32_t, uint32_t> client_version() const { return client_version_; }
  // Whether the client had left too many answers unread when its latest call began or ended.
  bool far_behind() const { return far_behind_.load(std::memory_order_relaxed); }
  bool closed() const { return closed_.load(std::memory_order_relaxed); }

 private:
  enum class Expecting : uint8_t { kPreamble, kSaslToken, kConnectionHeader, kRequest };

  void TakePreamble(std::string_view preamble);
  void TakeConnectionHeader(std::string_view bytes);
  void TakeRequest(std::string_view frame);
  Status StartCall(std::string_view after_header, size_t frame_bytes);
  Status CheckLoad(size_t frame_bytes);
  size_t AwaitRest(std::string_view arrived, size_t length);
  size_t RefuseArrivingRequest(std::string_view arrived, size_t length, const Status& error);

  void SendResponse(uint32_t call_id, const Message& response, ByteBuffer cells);
  void SendException(uint32_t call_id, const JavaException& exception, std::string_view message);
  void SendError(uint32_t call_id, const Status& error);
  void RefuseConnection(std::string_view class_name, std::string_view message);
  void Measure(ServerCall::State& call, const Status& status);
  void NoteBacklog();
  void Close();

  ServerContext& context_;
  EventLoop& loop_;
  const size_t loop_index_;
  Stream* stream_ = nullptr;  // Null once nothing more may be sent.
  std::atomic<bool> closed_ = false;
  std::atomic<bool> far_behind_ = false;
  Expecting expecting_ = Expecting::kPreamble;
  bool awaits_rest_ = false;
  size_t calls_in_flight_ = 0;

  // Set before the first call.
  std::string peer_;
  std::string service_name_;
  const Service* service_ = nullptr;
  bool takes_cell_blocks_ = false;
  bool takes_tags_ = false;
  std::pair<uint32_t, uint32_t> client_version_;

  // Kept so that their memory is used again.
  pb::RequestHeader request_header_;
  pb::ResponseHeader response_header_;
};

}  // namespace basalt::rpc
