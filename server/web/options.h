#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/configuration.h"
#include "basalt/status.h"
#include "server/server_options.h"

namespace basalt::rpc {
class TlsContext;
}

namespace basalt::web {

struct PagePort {
  std::string_view key;  // For errors.
  std::string bind_host = "127.0.0.1";
  uint16_t number = 0;  // 0 takes any free port.
  // What links give, if not that.
  uint16_t advertised_number = 0;
  // Nobody asked for this number, so any other will do if it is taken.
  bool is_default = false;
  // Besides those of `bind_host`.
  std::vector<std::string> host_names;
  // What links and messages call it.
  std::string shown_host = bind_host;
};

enum class Process : uint8_t { kStandalone, kMaster, kRegionServer };

struct Options {
  // Absent if the process lacks the role, or if its pages are off.
  std::optional<PagePort> master;
  std::optional<PagePort> region_server;
  std::shared_ptr<rpc::TlsContext> tls;  // Null for plaintext.
  // False where the pages would let someone read rows whom the RPC ports keep out.
  bool shows_rows = true;
  // Between polls of the servers, and of the event loops.
  std::chrono::milliseconds period = std::chrono::seconds(1);

  static Result<Options> From(const Configuration& configuration, const server::ServerOptions& server,
                              Process process);
};

// Whether the site gives the role's pages a number, which only one process of a host can have.
Result<bool> HasFixedPort(const Configuration& configuration, Process role);

}  // namespace basalt::web
