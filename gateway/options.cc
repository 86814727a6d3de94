#include "gateway/options.h"

#include "common/errors.h"
#include "common/setting.h"
#include "rpc/access.h"

namespace basalt::gateway {
namespace {

constexpr std::string_view kTopic = "Thrift";
constexpr int64_t kLargestCallMib = 1024;
constexpr std::string_view kUnframedServer = "threadpool";

const NumberSetting kPort(kTopic, kPortKey, 9090, {0, UINT16_MAX}, "The gateway's port");
const Setting kAddress(kTopic, "hbase.regionserver.thrift.ipaddress", "`basalt.bind.address`",
                       "Where it listens");
const FlagSetting kFramed(kTopic, kFramedKey, false, "The framed transport, in place of the buffered one");
const ChoiceSetting kServerType(kTopic, "hbase.regionserver.thrift.server.type", kUnframedServer,
                                {kUnframedServer, "hsha", "nonblocking", "threadedselector"},
                                "As in HBase, all but the first imply frames. They change nothing else");
const FlagSetting kCompact(kTopic, kCompactKey, false, "The compact protocol, in place of the binary one");
const FlagSetting kHttp(kTopic, "hbase.regionserver.thrift.http", false,
                        "Thrift over HTTP; `true` is refused");
const FlagSetting kReadOnly(kTopic, kReadOnlyKey, false, "Refuses writes and changes to tables");

const FlagSetting kTls(kTopic, "hbase.thrift.ssl.enabled", false, "The port takes only TLS");
const Setting kKeyStore(kTopic, "hbase.thrift.ssl.keystore.store", "`hbase.rpc.tls.keystore.location`",
                        "The port's private key and its certificates");
const TextSetting kKeyStorePassword(kTopic, "hbase.thrift.ssl.keystore.password", "",
                                    "Of the port's key store and its key");

const NumberSetting kCallBytes(kTopic, "basalt.thrift.max.message.size", 100 << 20,
                               {1, kLargestCallMib << 20}, "The largest call without frames");
const NumberSetting kFrameMib(kTopic, "hbase.regionserver.thrift.framed.max_frame_size_in_mb", 2,
                              {1, kLargestCallMib}, "The largest call with frames");
const NumberSetting kPendingBytes(kTopic, "basalt.thrift.max.pending.size", 64 << 20, {.lowest = 1 << 20},
                                  "What the connections [share](limits.md#shared-memory) for large calls");
const NumberSetting kUnsentBytes(kTopic, "basalt.thrift.max.unsent.size", 64 << 20, {.lowest = 1 << 20},
                                 "What the connections [share](limits.md#shared-memory) for large replies");
const NumberSetting kConnections(kTopic, "basalt.thrift.max.connections", 16384, {1, INT32_MAX},
                                 "Clients that may be connected at once");
const NumberSetting kScanners(kTopic, "basalt.thrift.max.scanners", 100'000, {1, INT32_MAX / 2},
                              "Scanners that may be open at once");
const DurationSetting kReadTimeout(
    kTopic, "hbase.thrift.server.socket.read.timeout", std::chrono::minutes(1),
    "For silence in the middle of a call; 0 is no limit. Idle connections stay open", 0);

Result<Dialect> ReadDialect(const Configuration& configuration) {
  BASALT_ASSIGN(const bool http, kHttp.From(configuration));
  if (http) {
    return Error(ErrorCode::kUnsupported, "{}=true asks for Thrift over HTTP, which Basalt does not support",
                 kHttp.key());
  }
  BASALT_ASSIGN(const bool framed, kFramed.From(configuration));
  BASALT_ASSIGN(const std::string_view server_type, kServerType.From(configuration));
  BASALT_ASSIGN(const bool compact, kCompact.From(configuration));
  return Dialect{framed || server_type != kUnframedServer, compact};
}

Result<std::optional<rpc::ServerTlsOptions>> ReadTls(const Configuration& configuration) {
  BASALT_ASSIGN(const bool is_enabled, kTls.From(configuration));
  if (!is_enabled) return std::nullopt;
  BASALT_ASSIGN(rpc::ServerTlsOptions options, rpc::ReadServerTls(configuration));
  // That a client's certificate names its host is a rule of HBase's RPC alone.
  options.tls.verify_host_name = false;
  if (const auto store = kKeyStore.Find(configuration))
    options.tls.key_store = {*store, kKeyStorePassword.From(configuration)};
  return std::optional(std::move(options));
}

Result<Limit> ReadLimit(const Configuration& configuration, const NumberSetting& setting, uint64_t unit = 1) {
  BASALT_ASSIGN(const int64_t value, setting.From(configuration));
  return Limit{setting.key(), value * unit};
}

Status ReadLimits(const Configuration& configuration, Options& options) {
  BASALT_ASSIGN(options.call_bytes, options.dialect.framed ? ReadLimit(configuration, kFrameMib, 1 << 20)
                                                           : ReadLimit(configuration, kCallBytes));
  BASALT_ASSIGN(options.pending_bytes, ReadLimit(configuration, kPendingBytes));
  BASALT_ASSIGN(options.unsent_bytes, ReadLimit(configuration, kUnsentBytes));
  BASALT_ASSIGN(options.connections, ReadLimit(configuration, kConnections));
  BASALT_ASSIGN(options.scanners, ReadLimit(configuration, kScanners));
  BASALT_ASSIGN(options.read_timeout, kReadTimeout.From(configuration));
  // As in HBase, a scanner outlives the server's lease behind it, which the gateway then takes out again.
  BASALT_ASSIGN(const int64_t lease,
                configuration.GetInteger("hbase.client.scanner.timeout.period", 60'000, 1, INT32_MAX));
  options.scanner_lifetime = std::chrono::milliseconds(2 * lease);
  return {};
}

}  // namespace

Result<Options> Options::From(const Configuration& configuration) {
  Options options;
  options.host =
      kAddress.Find(configuration).value_or(configuration.GetString("basalt.bind.address", "127.0.0.1"));
  BASALT_ASSIGN(options.port, kPort.From(configuration));
  BASALT_ASSIGN(options.dialect, ReadDialect(configuration));
  BASALT_ASSIGN(options.read_only, kReadOnly.From(configuration));
  BASALT_ASSIGN(options.tls, ReadTls(configuration));
  BASALT_TRY(ReadLimits(configuration, options));
  BASALT_TRY(rpc::CheckListener(
      configuration, {.name = "the Thrift gateway",
                      .host = options.host,
                      .is_authenticated = options.tls && options.tls->DemandsCertificate(),
                      .how_to_protect = "set hbase.thrift.ssl.enabled=true, with client certificates"}));
  return options;
}

}  // namespace basalt::gateway
