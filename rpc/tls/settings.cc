#include "rpc/tls/settings.h"

#include "common/errors.h"
#include "common/setting.h"

namespace basalt::rpc {
namespace {

constexpr std::string_view kTopic = "TLS";

const FlagSetting kServerEnabled(kTopic, "hbase.server.netty.tls.enabled", false, "The RPC ports take TLS");
const FlagSetting kPlaintext(kTopic, "hbase.server.netty.tls.supportplaintext", true,
                             "They also take plaintext, from anyone. Set it to `false` to protect them");
const ChoiceSetting kClientAuth(kTopic, "hbase.server.netty.tls.client.auth.mode", "NEED",
                                {"NEED", "WANT", "NONE"},
                                "Whether a client must, may or does not show a certificate");
const FlagSetting kVerifyClient(kTopic, "hbase.server.netty.tls.verify.client.hostname", true,
                                "An RPC client's certificate must name its address or host");
const FlagSetting kClientEnabled(kTopic, "hbase.client.netty.tls.enabled", false,
                                 "Clients, and servers that call each other, use TLS");
const FlagSetting kVerifyServer(kTopic, "hbase.client.netty.tls.verify.server.hostname", true,
                                "A server's certificate must name its address or host");
const DurationSetting kHandshakeTimeout(kTopic, "hbase.client.netty.tls.handshaketimeout",
                                        TlsOptions().handshake_timeout, "A client's wait for a handshake");
const FlagSetting kReverseDns(kTopic, "hbase.rpc.tls.host-verification.reverse-dns.enabled", true,
                              "If a certificate does not name an address, try that address's name in DNS");

const TextSetting kKeyStore(kTopic, "hbase.rpc.tls.keystore.location", "",
                            "The file with the private key and its certificates");
const TextSetting kKeyStorePassword(kTopic, "hbase.rpc.tls.keystore.password", "",
                                    "Of the store and its key");
const ChoiceSetting kKeyStoreType(kTopic, "hbase.rpc.tls.keystore.type", "", {"PEM", "PKCS12", "JKS"},
                                  "Not needed: the file's content decides");
const TextSetting kTrustStore(kTopic, "hbase.rpc.tls.truststore.location", "",
                              "The file with the authorities. A client without one trusts the system's");
const TextSetting kTrustStorePassword(kTopic, "hbase.rpc.tls.truststore.password", "", "Of the store");
const ChoiceSetting kTrustStoreType(kTopic, "hbase.rpc.tls.truststore.type", "", {"PEM", "PKCS12", "JKS"},
                                    "Not needed: the file's content decides");

const Setting kProtocols(kTopic, "hbase.rpc.tls.enabledProtocols", "`TLSv1.2,TLSv1.3`",
                         "One or both of these");
const Setting kProtocol(kTopic, "hbase.rpc.tls.protocol", "",
                        "The one protocol, unless `hbase.rpc.tls.enabledProtocols` is set");
const Setting kCipherSuites(kTopic, "hbase.rpc.tls.ciphersuites", "ECDHE with AES-GCM or ChaCha20",
                            "By Java's names, with commas");
const FlagSetting kReload(kTopic, "hbase.rpc.tls.certReload", false,
                          "New RPC connections use the stores' new content once the files change");
const DurationSetting kReloadPeriod(
    kTopic, "hbase.rpc.tls.filepoll.interval.millis", std::chrono::minutes(1),
    "Between looks at the key and trust stores, with `hbase.rpc.tls.certReload`");
const FlagSetting kRevocationLists(kTopic, "hbase.rpc.tls.clr", false, "Revocation lists; `true` is refused");
const FlagSetting kOcsp(kTopic, "hbase.rpc.tls.ocsp", false, "Revocation by OCSP; `true` is refused");

Result<TlsOptions> ReadShared(const Configuration& configuration, const FlagSetting& verify_host_name) {
  for (const FlagSetting* revocation : {&kRevocationLists, &kOcsp}) {
    BASALT_ASSIGN(const bool is_wanted, revocation->From(configuration));
    if (is_wanted) {
      return Error(ErrorCode::kUnsupported,
                   "{}=true asks for checks of revoked certificates, which Basalt does not support",
                   revocation->key());
    }
  }
  // Java too opens a PKCS12 file that is said to be JKS, and the other way round.
  BASALT_TRY(kKeyStoreType.Check(configuration));
  BASALT_TRY(kTrustStoreType.Check(configuration));
  TlsOptions options{
      .key_store = {kKeyStore.From(configuration), kKeyStorePassword.From(configuration)},
      .trust_store = {kTrustStore.From(configuration), kTrustStorePassword.From(configuration)},
      .protocols = configuration.GetList(kProtocols.key()),
      .cipher_suites = configuration.GetList(kCipherSuites.key())};
  if (options.protocols.empty()) options.protocols = configuration.GetList(kProtocol.key());
  BASALT_ASSIGN(options.verify_host_name, verify_host_name.From(configuration));
  BASALT_ASSIGN(options.reverse_dns, kReverseDns.From(configuration));
  BASALT_ASSIGN(const bool reloads, kReload.From(configuration));
  if (reloads) {
    BASALT_ASSIGN(options.reload_period, kReloadPeriod.From(configuration));
  }
  return options;
}

Result<std::optional<TlsOptions>> ReadClient(const Configuration& configuration) {
  BASALT_ASSIGN(TlsOptions options, ReadShared(configuration, kVerifyServer));
  BASALT_ASSIGN(options.handshake_timeout, kHandshakeTimeout.From(configuration));
  return std::optional(std::move(options));
}

}  // namespace

Result<ServerTlsOptions> ReadServerTls(const Configuration& configuration) {
  ServerTlsOptions options;
  BASALT_ASSIGN(options.tls, ReadShared(configuration, kVerifyClient));
  // Only so that strangers cannot hold connections. A Java client's first handshake can take seconds.
  options.tls.handshake_timeout = std::chrono::seconds(30);
  BASALT_ASSIGN(const std::string_view mode, kClientAuth.From(configuration));
  if (mode != "NEED") options.client_auth = mode == "WANT" ? ClientAuth::kWant : ClientAuth::kNone;
  return options;
}

Result<std::optional<ServerTlsOptions>> ReadRpcServerTls(const Configuration& configuration) {
  BASALT_ASSIGN(const bool is_enabled, kServerEnabled.From(configuration));
  if (!is_enabled) return std::nullopt;
  BASALT_ASSIGN(ServerTlsOptions options, ReadServerTls(configuration));
  BASALT_ASSIGN(options.takes_plaintext, kPlaintext.From(configuration));
  return std::optional(std::move(options));
}

Result<std::optional<TlsOptions>> ReadRpcClientTls(const Configuration& configuration) {
  BASALT_ASSIGN(const bool is_enabled, kClientEnabled.From(configuration));
  if (!is_enabled) return std::nullopt;
  return ReadClient(configuration);
}

Result<std::optional<TlsOptions>> ReadRpcPeerTls(const Configuration& configuration) {
  BASALT_ASSIGN(const bool is_asked_for, kClientEnabled.From(configuration));
  BASALT_ASSIGN(const auto server, ReadRpcServerTls(configuration));
  if (!is_asked_for && (!server || server->takes_plaintext)) return std::nullopt;
  return ReadClient(configuration);
}

}  // namespace basalt::rpc
