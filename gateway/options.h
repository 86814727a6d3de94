#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "basalt/configuration.h"
#include "basalt/status.h"
#include "rpc/tls/settings.h"

namespace basalt::gateway {

// How calls and replies are laid out. A client and its gateway must agree on both.
struct Dialect {
  bool framed = false;
  bool compact = false;

  bool operator==(const Dialect&) const = default;
};

inline constexpr std::string_view kPortKey = "hbase.regionserver.thrift.port";
inline constexpr std::string_view kFramedKey = "hbase.regionserver.thrift.framed";
inline constexpr std::string_view kCompactKey = "hbase.regionserver.thrift.compact";
inline constexpr std::string_view kReadOnlyKey = "hbase.thrift.readonly";

// A bound, and the key that a refusal tells its reader to change.
struct Limit {
  std::string_view key;
  uint64_t value = 0;
};

struct Options {
  std::string host;
  uint16_t port = 0;
  Dialect dialect;
  bool read_only = false;
  std::optional<rpc::ServerTlsOptions> tls;

  Limit call_bytes;
  Limit pending_bytes;  // Of all large calls that are arriving, waiting or running.
  Limit unsent_bytes;   // Of all large replies.
  Limit connections;
  Limit scanners;

  // For silence in the middle of a call; between calls there is no limit. Zero is none.
  std::chrono::milliseconds read_timeout{};
  std::chrono::milliseconds scanner_lifetime{};

  // Refuses an address at which strangers could get in.
  static Result<Options> From(const Configuration& configuration);
};

}  // namespace basalt::gateway
