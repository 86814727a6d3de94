#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <utility>

#include "common/errors.h"
#include "common/setting.h"
#include "filesystem/posix_file_system.h"
#include "master/root.h"
#include "rpc/access.h"
#include "rpc/port_probe.h"
#include "server/cluster/commands.h"
#include "server/cluster/daemon.h"
#include "server/cluster/site.h"
#include "server/machine.h"
#include "server/process.h"
#include "server/root_folder.h"

namespace basalt::server {
namespace {

constexpr std::chrono::seconds kPatience(2);
// Where Debian's package puts it, and a logger to go with it.
constexpr std::string_view kZooKeeperJar = "/usr/share/java/zookeeper.jar";
constexpr std::string_view kLoggerJar = "/usr/share/java/slf4j-simple.jar";
// Sessions end at whole ticks, and last at least two.
constexpr int kTickMs = 250;
// The exit status at the far end of ssh, if a process's line has told of a failure.
constexpr int kFailureIsReported = 3;

const Setting kRunFolder("Cluster", "basalt.cluster.run.dir",
                         "`.run` in the data folder; with HDFS, in the configuration folder",
                         "Where `basalt cluster` keeps process ids, logs and its ZooKeeper's data");

std::string ShellWord(const std::string& word) {
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

// Carries out one command on the processes that it names.
class Operator {
 public:
  // The paths in `command` are absolute.
  Operator(const Configuration& configuration, ClusterCommand command, ClusterOptions options,
           std::string executable, std::string run_folder)
      : configuration_(configuration),
        command_(std::move(command)),
        options_(std::move(options)),
        executable_(std::move(executable)),
        run_folder_(std::move(run_folder)) {}

  Result<int> Run() {
    BASALT_ASSIGN(std::vector<SiteProcess> processes, Choose());
    if (command_.action == "stop") std::ranges::reverse(processes);
    if (command_.action == "restart" && command_.role.empty())
      std::erase_if(processes, [](const SiteProcess& process) { return process.role == kZooKeeperRole; });
    size_t failures = 0;
    for (const SiteProcess& process : processes) {
      bool is_reported = false;
      const Status status =
          command_.here || process.IsLocal() ? ActHere(process) : ActOverSsh(process, is_reported);
      if (status.ok()) continue;
      // To go on with a restart could take the whole cluster down, one server after another.
      const bool ends_all =
          command_.action == "restart" || (command_.action == "start" && process.role == kZooKeeperRole);
      if (!is_reported) Report(process, status.message());
      if (ends_all && !command_.here) {
        return Error(status.code(), "the {} has stopped at {} {}", command_.action, process.role,
                     process.Address());
      }
      ++failures;
    }
    if (failures == 0) return 0;
    if (command_.here) return kFailureIsReported;
    return Error(ErrorCode::kServerNotRunning, "{} of {} processes {}", failures, processes.size(),
                 command_.action == "stop" ? "may still be running" : "are not running");
  }

 private:
  Result<std::vector<SiteProcess>> Choose() const {
    if (!command_.address.empty()) {
      BASALT_ASSIGN(SiteProcess process, SiteProcess::Parse(command_.role, command_.address, options_));
      return std::vector{std::move(process)};
    }
    BASALT_ASSIGN(std::vector<SiteProcess> processes, ReadSite(command_.config_folder, options_));
    std::erase_if(processes, [&](const SiteProcess& each) {
      return !command_.role.empty() && each.role != command_.role;
    });
    if (processes.empty())
      return Error(ErrorCode::kInvalidArgument, "{} describes no {} for this command to manage",
                   command_.config_folder, command_.role);
    return processes;
  }

  static void Report(const SiteProcess& process, std::string_view state) {
    fmt::print("{:12}  {:21}  {}\n", process.role, process.Address(), state);
    std::fflush(stdout);
  }

  // The executable with `words`, and the configuration that this command was given.
  std::vector<std::string> BasaltCommand(std::vector<std::string> words) const {
    words.insert(words.begin(), executable_);
    words.insert(words.end(), {"--config", command_.config_folder, "--data", options_.server.root});
    for (const std::string& setting : command_.settings) words.insert(words.end(), {"-D", setting});
    return words;
  }

  // The other machine has the executable and the configuration under the same paths.
  Status ActOverSsh(const SiteProcess& process, bool& is_reported) const {
    std::vector<std::string> words =
        BasaltCommand({"cluster", command_.action, process.role, process.Address(), "--here"});
    std::ranges::transform(words, words.begin(), ShellWord);
    BASALT_ASSIGN(const int exit_status, RunProgram({"ssh", process.host, absl::StrJoin(words, " ")}));
    if (exit_status == 0) return {};
    is_reported = exit_status == kFailureIsReported;
    return Error(ErrorCode::kUnreachable, "ssh {} ended with status {}", process.host, exit_status);
  }

  Status ActHere(const SiteProcess& process) const {
    const Daemon daemon(fmt::format("{}/{}-{}-{}", run_folder_, process.role,
                                    process.IsLocal() ? HostName() : process.host, process.port));
    if (command_.action == "stop" || command_.action == "restart") {
      BASALT_ASSIGN(const bool was_running, daemon.Stop());
      Report(process, was_running         ? "stopped"
                      : IsOthers(process) ? "left running: this command did not start it"
                                          : "was not running");
      if (command_.action == "stop") return {};
    }
    BASALT_ASSIGN(const std::optional<pid_t> running, daemon.Find());
    if (running) {
      Report(process, fmt::format("running as process {}{}", *running, Rank(process)));
    } else if ((command_.action == "status" || process.role == kZooKeeperRole) && IsOthers(process)) {
      Report(process, "its port is open, though this command did not start it");
    } else if (command_.action == "status") {
      return {ErrorCode::kServerNotRunning, "not running"};
    } else {
      BASALT_TRY(PosixFileSystem().CreateFolder(run_folder_));
      BASALT_ASSIGN(const pid_t pid, process.role == kZooKeeperRole ? StartZooKeeper(process, daemon)
                                                                    : StartRole(process, daemon));
      Report(process,
             fmt::format("started as process {}{}; its log is {}", pid, Rank(process), daemon.log_path()));
    }
    return {};
  }

  bool ZooKeeperAnswers() const {
    return coordination::Discover(options_.quorum, kPatience).status().code() != ErrorCode::kUnreachable;
  }
  // Such as one that systemd runs. Only its port tells of a role, so a start still tries, and names the
  // fault.
  bool IsOthers(const SiteProcess& process) const {
    if (process.role == kZooKeeperRole) return ZooKeeperAnswers();
    return rpc::PortIsOpen(OwnAddress(process).bind_host, process.port, kPatience);
  }

  // Of a master on this machine.
  std::string_view Rank(const SiteProcess& process) const {
    if (process.role != kMasterRole) return "";
    const auto location = coordination::Discover(options_.quorum, kPatience);
    if (!location.ok()) return "";
    const ServerName own = OwnAddress(process).NameToDial(process.port);
    return location->master && location->master->Address() == own.Address() ? ", active" : ", backup";
  }

  // hbase.master.hostname names the first master, and must not be taken up by those that are listed by name.
  Address OwnAddress(const SiteProcess& process) const {
    Address address = AddressOf(process.role, options_);
    if (process.role != kMasterRole || address.advertised_host.empty() || process.IsLoopback())
      return address;
    if (address.bind_host == address.advertised_host) address.bind_host = process.host;
    address.advertised_host = process.host;
    return address;
  }

  Result<pid_t> StartRole(const SiteProcess& process, const Daemon& daemon) const {
    std::vector<std::string> words = BasaltCommand({process.role});
    words.insert(words.end(), {"-D", fmt::format("hbase.{}.port={}", process.role, process.port)});
    if (process.role == kMasterRole)
      words.insert(words.end(), {"-D", "hbase.master.hostname=" + OwnAddress(process).HostToDial()});
    BASALT_ASSIGN(
        const bool pages_are_fixed,
        web::HasFixedPort(configuration_,
                          process.role == kMasterRole ? web::Process::kMaster : web::Process::kRegionServer));
    // That number belongs to the process on the role's own port.
    if (pages_are_fixed && process.port != DefaultPort(process.role, options_))
      words.insert(words.end(), {"-D", fmt::format("hbase.{}.info.port=0", process.role)});
    return daemon.Start(
        words, [](std::string_view output) { return output.find(kReadyLine) != std::string_view::npos; });
  }

  Result<pid_t> StartZooKeeper(const SiteProcess& process, const Daemon& daemon) const {
    BASALT_TRY(rpc::CheckListener(configuration_, {.name = "ZooKeeper",
                                                   .host = options_.server.discovery_address.bind_host,
                                                   .is_authenticated = !options_.zookeeper_secret.empty(),
                                                   .how_to_protect = "set basalt.zookeeper.secret"}));
    BASALT_ASSIGN(const bool is_installed, PosixFileSystem().Exists(std::string(kZooKeeperJar)));
    if (!is_installed)
      return Error(ErrorCode::kNotFound, "there is no {}; install Debian's package zookeeper", kZooKeeperJar);
    const std::string settings = run_folder_ + "/zoo.cfg";
    // It is a Java properties file, whose values are ASCII with backslashes for the rest. Java is given the
    // folder as its own, so that no path has to be spelt that way.
    std::ofstream file(settings);
    file << fmt::format(
                "tickTime={}\nmaxSessionTimeout={}\nclientPortAddress={}\nclientPort={}\ndataDir=zookeeper\n",
                kTickMs, std::max<int64_t>(options_.session_timeout.count(), 180'000),
                options_.server.discovery_address.bind_host, process.port)
         << "maxClientCnxns=0\nautopurge.purgeInterval=1\n"
         << std::flush;
    if (!file) return Error(ErrorCode::kIoError, "cannot write {}", settings);
    return daemon.Start(
        {"env", "--chdir", run_folder_, "java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
         "-Dzookeeper.admin.enableServer=false", "-Dzookeeper.jmx.log4j.disable=true",
         "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp",
         fmt::format("{}:{}", kZooKeeperJar, kLoggerJar), "org.apache.zookeeper.server.quorum.QuorumPeerMain",
         "./zoo.cfg"},
        [&](std::string_view /*output*/) { return ZooKeeperAnswers(); });
  }

  const Configuration& configuration_;
  const ClusterCommand command_;
  const ClusterOptions options_;
  const std::string executable_;
  const std::string run_folder_;
};

}  // namespace

Result<int> RunCluster(const Configuration& configuration, const ClusterCommand& command) {
  if (command.config_folder.empty())
    return Status(ErrorCode::kInvalidArgument, "name the folder that lists the servers with --config");
  BASALT_ASSIGN(ClusterOptions options, ClusterOptions::From(configuration, command.data_folder));
  umask(S_IRWXG | S_IRWXO);  // ZooKeeper inherits it.
  ClusterCommand absolute = command;
  BASALT_ASSIGN(absolute.config_folder, AbsolutePath(command.config_folder));
  BASALT_ASSIGN(std::string executable, AbsolutePath("/proc/self/exe"));
  const std::string& root = options.server.root;
  const std::string home = IsLocalRoot(root) ? root : absolute.config_folder;
  BASALT_ASSIGN(std::string run_folder,
                AbsolutePath(kRunFolder.Find(configuration).value_or(home + "/.run")));
  // Before anything is put into someone else's folder.
  if (command.action == "start") {
    BASALT_ASSIGN(const auto file_system, FileSystemOf(configuration, root, RootUser::kCommand));
    BASALT_TRY(master::ReadClusterId(*file_system, storage::Layout(root)).status());
  }
  return Operator(configuration, std::move(absolute), std::move(options), std::move(executable),
                  std::move(run_folder))
      .Run();
}

}  // namespace basalt::server
