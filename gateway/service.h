#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <string_view>
#include <utility>

#include "basalt/client.h"
#include "client/write_pacer.h"
#include "common/thread_pool.h"
#include "gateway/caller.h"
#include "gateway/codec.h"
#include "gateway/options.h"
#include "gateway/scanners.h"
#include "rpc/event_loop.h"

namespace basalt::gateway {

class Service;

using Answer = std::function<void(ByteBuffer reply)>;

// A call whose arguments have been read. Running it leads to exactly one answer, perhaps at once.
using ReadyCall = std::function<void(Service& service, const CallHeader& call, Answer answer)>;

struct Method {
  enum class Effect : uint8_t { kReads, kChanges };

  Effect effect;
  bool declares_io_error;
  std::function<ReadyCall(Protocol& arguments)> read;
};

using Methods = absl::flat_hash_map<std::string_view, Method>;

// Answers the calls of hbase.thrift. It lives on its client's own loop, so a read or a write passes between
// no threads in the gateway.
class Service {
 public:
  Service(Options options, Client client);

  // From another thread, once no connection will start a call: ends the calls under way.
  void CancelCalls();
  // After that: ends the connections and the loop.
  void Close() { client_.reset(); }
  rpc::EventLoop& loop() { return loop_; }
  const Options& options() const { return options_; }

  // The rest is for the loop.

  // `call` is one whole message, and is needed only until this returns.
  void Run(std::string_view call, Caller& caller, Answer answer);
  // Of the call that is being started; so take it before the first wait.
  Caller& caller() { return *caller_; }

  // The reply to a call that is not run. An IOError if the method has one, since happybase cannot print a
  // TApplicationException.
  ByteBuffer Refuse(const CallHeader& call, const Status& reason);

  Codec& codec() { return codec_; }
  // Not to be used once the service is closing.
  const Client& client() const { return *client_; }
  bool is_closing() const { return is_closing_; }
  Scanners& scanners() { return scanners_; }
  client::WritePacer& pacer() { return pacer_; }

  // Runs `work(client)`, which may wait, on a worker. The outcome arrives on the loop.
  template <typename Work>
  auto OnWorker(Work work) {
    const Promise<std::invoke_result_t<Work, const Client&>> outcome;
    workers_.Submit([this, outcome, work = std::move(work)] {
      loop_.Post([outcome, value = work(*client_)]() mutable { outcome.Set(std::move(value)); });
    });
    return outcome.future();
  }

 private:
  const Options options_;
  std::optional<Client> client_;
  rpc::EventLoop& loop_;
  Methods methods_;
  Codec codec_;
  Scanners scanners_;
  client::WritePacer pacer_{SystemClock()};
  ThreadPool workers_;
  Caller* caller_ = nullptr;
  bool is_closing_ = false;
};

}  // namespace basalt::gateway
