#include "server/cluster/site.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <set>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "filesystem/posix_file_system.h"
#include "server/machine.h"

namespace basalt::server {
namespace {

Status ReadList(const std::string& path, std::string_view role, const ClusterOptions& options,
                std::vector<SiteProcess>& processes) {
  BASALT_ASSIGN(const std::string text, ReadWholeFile(PosixFileSystem(), path));
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    const std::string address(absl::StripAsciiWhitespace(line.substr(0, line.find('#'))));
    if (address.empty()) continue;
    BASALT_ASSIGN(processes.emplace_back(), SiteProcess::Parse(role, address, options),
                  fmt::format("{}:{}", path, number));
  }
  return {};
}

}  // namespace

const Address& AddressOf(std::string_view role, const ClusterOptions& options) {
  return role == kMasterRole ? options.server.master_address : options.server.region_server_address;
}

uint16_t DefaultPort(std::string_view role, const ClusterOptions& options) {
  if (role == kZooKeeperRole) return options.quorum.members.front().port;
  return AddressOf(role, options).port;
}

Result<SiteProcess> SiteProcess::Parse(std::string_view role, const std::string& address,
                                       const ClusterOptions& options) {
  const auto parsed = coordination::Quorum::Member::Parse(address, DefaultPort(role, options));
  if (!parsed || !IsHostName(parsed->host))
    return Error(ErrorCode::kInvalidArgument, "'{}' is not host or host:port", ToPrintable(address));
  if (parsed->port == 0)
    return Error(ErrorCode::kInvalidArgument, "the {} on {} needs a port other than 0", role, address);
  return SiteProcess{std::string(role), parsed->host, parsed->port};
}

std::string SiteProcess::Address() const {
  return absl::StrContains(host, ':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

bool SiteProcess::IsLoopback() const {
  return host == "localhost" || host == "::1" || host.starts_with("127.");
}

bool SiteProcess::IsLocal() const { return IsLoopback() || absl::EqualsIgnoreCase(host, HostName()); }

Result<std::vector<SiteProcess>> ReadSite(const std::string& config_folder, const ClusterOptions& options) {
  std::vector<SiteProcess> processes;
  const auto& quorum = options.quorum.members;
  if (SiteProcess only{std::string(kZooKeeperRole), quorum.front().host, quorum.front().port};
      quorum.size() == 1 && only.IsLocal()) {
    processes.push_back(std::move(only));
  }
  BASALT_TRY(ReadList(config_folder + "/regionservers", kRegionServerRole, options, processes));
  BASALT_ASSIGN(processes.emplace_back(), SiteProcess::Parse(kMasterRole, "localhost", options));
  const Status backups = ReadList(config_folder + "/backup-masters", kMasterRole, options, processes);
  if (backups.code() != ErrorCode::kNotFound) BASALT_TRY(backups);

  std::set<std::pair<std::string, uint16_t>> taken;
  std::set<std::pair<std::string, std::string>> advertised;
  for (const SiteProcess& process : processes) {
    // Each would take the other for its dead predecessor.
    if (process.role != kZooKeeperRole && AddressOf(process.role, options).advertised_port != 0 &&
        !advertised.emplace(process.IsLocal() ? "" : process.host, process.role).second) {
      return Error(ErrorCode::kInvalidArgument,
                   "{} lists two processes on {} that would share basalt.{}.advertised.port", config_folder,
                   process.host, process.role);
    }
    if (!taken.emplace(process.IsLocal() ? "" : process.host, process.port).second) {
      return Error(ErrorCode::kInvalidArgument,
                   "{} lists two processes for {}; give one another port, as host:port", config_folder,
                   process.Address());
    }
  }
  return processes;
}

}  // namespace basalt::server
