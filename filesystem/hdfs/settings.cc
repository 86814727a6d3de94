#include "filesystem/hdfs/settings.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <limits>

#include "common/account.h"
#include "common/errors.h"
#include "common/setting.h"
#include "filesystem/hdfs/packet.h"

namespace basalt::hdfs {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kScheme = "hdfs://";
constexpr uint16_t kDefaultPort = 8020;

constexpr std::string_view kTopic = "HDFS";
const Settings kDefaults;
const Setting kHome(kTopic, "fs.defaultFS", "",
                    "The HDFS of an `hbase.rootdir` such as `/hbase` or `hdfs:///hbase`. A plain path after "
                    "`--data` is always local");
const TextSetting kOldHome(kTopic, "fs.default.name", "", "The older name of `fs.defaultFS`");
const Setting kNameServices[] = {
    {kTopic, "dfs.ha.namenodes.NAME", "", "The ids of the NameNodes of `hdfs://NAME`, with commas"},
    {kTopic, "dfs.namenode.rpc-address.NAME.ID", "", "The `host:port` of one of them"},
};
const NumberSetting kReplication(kTopic, "dfs.replication", "the NameNode's", {1, 512}, "For new files");
const NumberSetting kBlockSize(kTopic, "dfs.blocksize", "the NameNode's", {kChunkBytes}, "For new files");
const Setting kUmask(kTopic, "fs.permissions.umask-mode", fmt::format("`{:03o}`", kDefaults.umask),
                     "In octal; `022` for what jobs and exports write. It does not apply under "
                     "`hbase.rootdir`, which is always private");
const FlagSetting kDialHostNames(kTopic, "dfs.client.use.datanode.hostname", kDefaults.dial_host_names,
                                 "Dial DataNodes by name, not by address");
const DurationSetting kConnectTimeout(kTopic, "ipc.client.connect.timeout", kDefaults.connect_timeout,
                                      "For a connection to any daemon", 0);
const DurationSetting kCallTimeout(
    kTopic, "ipc.client.rpc-timeout.ms", kDefaults.call_timeout,
    "For the NameNode's answer, before the call is repeated or goes to the other one", 0);
const DurationSetting kTransferTimeout(
    kTopic, "dfs.client.socket-timeout", kDefaults.transfer_timeout,
    "For a DataNode. A write waits five seconds more for each replica. Keep it the same as the DataNodes'",
    0);

std::string_view AuthorityOf(std::string_view uri) {
  if (!IsHdfsUri(uri)) return {};
  uri.remove_prefix(kScheme.size());
  return uri.substr(0, uri.find('/'));
}

Result<Endpoint> ParseEndpoint(std::string_view text) {
  Endpoint endpoint{std::string(text), kDefaultPort};
  uint32_t port = kDefaultPort;
  bool is_valid = true;
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    endpoint.host.resize(colon);
    is_valid = absl::SimpleAtoi(std::string(text.substr(colon + 1)), &port);
  }
  if (endpoint.host.starts_with('[') && endpoint.host.ends_with(']'))
    endpoint.host = endpoint.host.substr(1, endpoint.host.size() - 2);
  if (!is_valid || endpoint.host.empty() || port == 0 || port > std::numeric_limits<uint16_t>::max())
    return Error(ErrorCode::kInvalidArgument, "the NameNode's address '{}' is not host or host:port", text);
  endpoint.port = port;
  return endpoint;
}

Result<std::vector<Endpoint>> NameNodesOf(const Configuration& configuration, std::string_view authority) {
  std::vector<Endpoint> endpoints;
  const std::string list_key = fmt::format("dfs.ha.namenodes.{}", authority);
  for (const std::string& id : configuration.GetList(list_key)) {
    const std::string key = fmt::format("dfs.namenode.rpc-address.{}.{}", authority, id);
    const std::optional<std::string> address = configuration.Find(key);
    if (!address)
      return Error(ErrorCode::kInvalidArgument, "{} lists {}, but {} is not set", list_key, id, key);
    BASALT_ASSIGN(endpoints.emplace_back(), ParseEndpoint(*address), key);
  }
  if (endpoints.empty()) {
    BASALT_ASSIGN(endpoints.emplace_back(), ParseEndpoint(authority));
  }
  return endpoints;
}

Result<std::string> UserName() {
  if (const char* name = std::getenv("HADOOP_USER_NAME"); name != nullptr && *name != '\0') return name;
  if (const std::optional<Account> account = OwnAccount()) return account->name;
  return Error(ErrorCode::kInvalidArgument, "user {} has no name to give HDFS; set HADOOP_USER_NAME",
               geteuid());
}

Status ReadUmask(const Configuration& configuration, uint32_t& umask) {
  const std::optional<std::string> text = kUmask.Find(configuration);
  if (!text) return {};
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, umask, 8).ptr == end && text->size() <= 4 && umask <= 0777)
    return {};
  return Error(ErrorCode::kInvalidArgument, "{} must be an octal number such as 027, not '{}'", kUmask.key(),
               *text);
}

// Zero means no limit to Hadoop. Here it keeps the default, or a silent host would be waited for for ever.
Status ReadTimeout(const Configuration& configuration, const DurationSetting& setting,
                   milliseconds& timeout) {
  BASALT_ASSIGN(const milliseconds value, setting.From(configuration));
  if (value.count() > 0) timeout = value;
  return {};
}

Status ReadFileShape(const Configuration& configuration, Settings& settings) {
  BASALT_ASSIGN(const int64_t replication, kReplication.From(configuration));
  if (replication > 0) settings.replication = replication;
  BASALT_ASSIGN(const int64_t block_bytes, kBlockSize.From(configuration));
  if (block_bytes % kChunkBytes != 0)
    return Error(ErrorCode::kInvalidArgument, "dfs.blocksize must be a multiple of {}, not {}", kChunkBytes,
                 block_bytes);
  if (block_bytes > 0) settings.block_bytes = block_bytes;
  return ReadUmask(configuration, settings.umask);
}

}  // namespace

std::string Endpoint::ToString() const {
  return absl::StrContains(host, ':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

bool IsHdfsUri(std::string_view name) { return name.starts_with(kScheme); }

std::string DefaultFileSystem(const Configuration& configuration) {
  return kHome.Find(configuration).value_or(kOldHome.From(configuration));
}

std::string PathOf(std::string_view name) {
  if (IsHdfsUri(name)) name.remove_prefix(kScheme.size() + AuthorityOf(name).size());
  return "/" + absl::StrJoin(
                   absl::StrSplit(absl::string_view(name.data(), name.size()), '/', absl::SkipEmpty()), "/");
}

Result<std::string> FullUri(const Configuration& configuration, std::string_view name) {
  std::string authority(AuthorityOf(name));
  if (authority.empty()) authority = AuthorityOf(DefaultFileSystem(configuration));
  if (authority.empty())
    return Error(ErrorCode::kInvalidArgument, "{} names no NameNode, and neither does fs.defaultFS", name);
  const std::string path = PathOf(name);
  return fmt::format("{}{}{}", kScheme, authority, path == "/" ? "" : path);
}

Result<Settings> Settings::From(const Configuration& configuration, std::string_view uri) {
  constexpr std::string_view kAuthentication = "hadoop.security.authentication";
  if (const std::string method = configuration.GetString(kAuthentication, "simple");
      !absl::EqualsIgnoreCase(method, "simple")) {
    return Error(ErrorCode::kUnsupported, "{}={}: Basalt cannot use an HDFS that demands Kerberos",
                 kAuthentication, method);
  }
  BASALT_ASSIGN(const std::string full_uri, FullUri(configuration, uri));
  const std::string_view authority = AuthorityOf(full_uri);
  Settings settings{.name = fmt::format("{}{}", kScheme, authority)};
  BASALT_ASSIGN(settings.name_nodes, NameNodesOf(configuration, authority));
  BASALT_ASSIGN(settings.user, UserName());
  BASALT_TRY(ReadFileShape(configuration, settings));
  BASALT_ASSIGN(settings.dial_host_names, kDialHostNames.From(configuration));
  BASALT_TRY(ReadTimeout(configuration, kConnectTimeout, settings.connect_timeout));
  BASALT_TRY(ReadTimeout(configuration, kCallTimeout, settings.call_timeout));
  BASALT_TRY(ReadTimeout(configuration, kTransferTimeout, settings.transfer_timeout));
  return settings;
}

}  // namespace basalt::hdfs
