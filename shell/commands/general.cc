#include <absl/time/clock.h>
#include <grp.h>
#include <unistd.h>

#include <algorithm>

#include "common/account.h"
#include "shell/command.h"

namespace basalt::shell {
namespace {

constexpr std::string_view kTableHelp = R"(Explains table references.
create and get_table give a reference, on which every command that starts with a table works:
  t = get_table 'users'
  t.put 'ann', 'info:city', 'Oslo'
  t.scan LIMIT => 10
  t.disable; t.drop)";

constexpr std::string_view kIntroduction = R"(
help 'create' explains a command, and help 'dml' a group. To begin:
  create 'users', 'info'
  put 'users', 'ann', 'info:city', 'Oslo'
  scan 'users'
The language is Ruby. Names go in quotes, with commas between arguments. Options look like
{LIMIT => 10}. Bytes need double quotes: "key\x00\xFF".)";

void PrintWrapped(Console& console, std::string_view label, const Names& words) {
  constexpr size_t kLineWidth = 79;
  constexpr size_t kLabelWidth = 10;
  std::string line = fmt::format("{:{}}", label, kLabelWidth);
  for (const std::string& word : words) {
    if (line.size() + word.size() >= kLineWidth)
      console.Line("{}", std::exchange(line, std::string(kLabelWidth, ' ')));
    line += ' ' + word;
  }
  console.Line("{}", line);
}

Names GroupNames() {
  Names names;
  for (const CommandGroup& group : CommandGroups()) {
    if (!Contains(names, group.name)) names.emplace_back(group.name);
  }
  return names;
}

Names CommandsIn(std::string_view group_name) {
  Names names;
  for (const CommandGroup& group : CommandGroups()) {
    if (group.name != group_name) continue;
    for (const Command& command : group.commands) names.emplace_back(command.name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

Result<Value> Help(Session& session, const Arguments& arguments) {
  Console& console = session.console();
  const std::string topic = arguments[0].Text();
  if (topic.empty()) {
    for (const std::string& group : GroupNames()) PrintWrapped(console, group, CommandsIn(group));
    console.Line("{}", kIntroduction);
  } else if (const Command* command = FindCommand(topic)) {
    console.Line("{} {}\n\n{}", command->name, command->usage, command->help);
    if (!command->options.empty()) {
      console.Write("\n");
      PrintWrapped(console, "Options:", Words(command->options));
    }
  } else if (Contains(GroupNames(), topic)) {
    for (const std::string& name : CommandsIn(topic)) {
      const std::string_view help = FindCommand(name)->help;
      console.Line("{:26}{}", name, help.substr(0, help.find('\n')));
    }
  } else {
    BASALT_TRY(CheckNotRefused(topic));
    return Mistake("there is no command or group {}{}", topic, Suggestion(topic, CommandNames()));
  }
  return Value();
}

Result<Value> TableHelp(Session& session, const Arguments& /*arguments*/) {
  session.console().Line("{}", kTableHelp.substr(kTableHelp.find('\n') + 1));
  return Value();
}

std::string ServerText(const ServerName& server) {
  return fmt::format("{} {}", server.Address(), server.start_code);
}

void PrintServers(Console& console, const ClusterStatus& cluster, bool with_regions) {
  console.Line("active master:  {}", ServerText(cluster.master));
  console.Line("{} backup masters", cluster.backup_masters.size());
  for (const ServerName& master : cluster.backup_masters) console.Line("    {}", ServerText(master));
  console.Line("{} live servers", cluster.live_servers.size());
  for (const ServerMetrics& server : cluster.live_servers) {
    console.Line(
        "    {}\n        requestsPerSecond={}, numberOfOnlineRegions={}, usedHeapMB={}, maxHeapMB={}",
        ServerText(server.name), server.requests_per_second, server.regions.size(), server.used_memory_mib,
        server.max_memory_mib);
    if (!with_regions) continue;
    for (const RegionMetrics& region : server.regions) {
      console.Line(
          "        \"{}\"\n            numberOfStores={}, numberOfStorefiles={}, storefileSizeMB={}, "
          "memstoreSizeMB={}, readRequestsCount={}, writeRequestsCount={}",
          ToPrintable(region.name), region.stores, region.store_files, region.store_file_mib,
          region.memstore_mib, region.read_requests, region.write_requests);
    }
  }
  console.Line("{} dead servers", cluster.dead_servers.size());
  for (const ServerName& server : cluster.dead_servers) console.Line("    {}", server.ToString());
}

Result<Value> ShowStatus(Session& session, const Arguments& arguments) {
  BASALT_ASSIGN(const std::string depth, ToChoice(arguments[0].nil() ? Value("summary") : arguments[0],
                                                  "the argument", "SUMMARY SIMPLE DETAILED REPLICATION"));
  BASALT_ASSIGN(const ClusterStatus cluster, session.catalog().GetClusterStatus());
  Console& console = session.console();
  const size_t servers = cluster.live_servers.size();
  size_t regions = 0;
  uint64_t requests_per_second = 0;
  for (const ServerMetrics& server : cluster.live_servers) {
    regions += server.regions.size();
    requests_per_second += server.requests_per_second;
  }
  if (depth == "SUMMARY") {
    console.Line("1 active master, {} backup masters, {} servers, {} dead, {:.4f} average load",
                 cluster.backup_masters.size(), servers, cluster.dead_servers.size(),
                 static_cast<double>(regions) / static_cast<double>(std::max<size_t>(servers, 1)));
  } else if (depth == "SIMPLE") {
    PrintServers(console, cluster, false);
    console.Line("Aggregate load: {}, regions: {}", requests_per_second, regions);
  } else if (depth == "DETAILED") {
    console.Line("version {}\n{} regionsInTransition", cluster.version, cluster.regions_in_transition.size());
    for (const std::string& region : cluster.regions_in_transition) console.Line("    {}", region);
    PrintServers(console, cluster, true);
  } else {
    console.Line("version {}\n{} live servers", cluster.version, servers);
    console.Note("Basalt has no replication between clusters");
  }
  return Value();
}

Result<Value> Version(Session& session, const Arguments& /*arguments*/) {
  session.console().Line("Basalt {}, for the protocol of HBase 2", BASALT_VERSION);
  return Value();
}

Result<Value> WhoAmI(Session& session, const Arguments& /*arguments*/) {
  const std::optional<Account> user = OwnAccount();
  session.console().Line("{} (auth:SIMPLE)", user ? user->name : std::to_string(geteuid()));
  std::vector<gid_t> ids(std::max(getgroups(0, nullptr), 0));
  ids.resize(std::max(getgroups(static_cast<int>(ids.size()), ids.data()), 0));
  std::erase(ids, getegid());
  ids.insert(ids.begin(), getegid());
  Names groups;
  for (const gid_t id : ids) {
    if (const group* found = getgrgid(id)) groups.emplace_back(found->gr_name);
  }
  if (!groups.empty()) session.console().Line("    groups: {}", Listed(groups));
  return Value();
}

// HBase reads this from its web pages. The protocol tells of compactions and of regions on the move.
Result<Value> ProcessList(Session& session, const Arguments& arguments) {
  for (const Value& choice : arguments.Flatten()) {
    if (Contains(Words("all general"), choice.Text())) continue;
    return Error(ErrorCode::kUnsupported, "processlist {} is not supported: it takes 'all' or 'general'",
                 choice.Inspect());
  }
  BASALT_ASSIGN(const ClusterStatus cluster, session.catalog().GetClusterStatus());
  BASALT_ASSIGN(const Names tables, ListTableNames(session.catalog()));
  Names tasks;
  for (const std::string& region : cluster.regions_in_transition)
    tasks.push_back("Opening or closing " + region);
  for (const std::string& table : tables) {
    BASALT_TRY(CheckInterrupt());
    const auto state = session.catalog().GetCompactionState(table);
    if (state.ok() && *state != Admin::CompactionState::kNone) tasks.push_back("Compacting " + table);
  }
  Console& console = session.console();
  console.Line("{} tasks as of: {}", tasks.size(),
               absl::FormatTime("%F %T", absl::Now(), absl::LocalTimeZone()));
  for (const std::string& task : tasks) console.Line("{}", task);
  if (tasks.empty()) console.Line("No general tasks currently running.");
  return Value();
}

Result<Value> ShowAs(Session& session, const Arguments& arguments) {
  BASALT_ASSIGN(session.preferences().format, ToFormat(arguments[0], "the format"));
  session.preferences().hint_at_utf8 = false;
  return Value();
}

}  // namespace

CommandGroup GeneralCommands() {
  constexpr Subject kOther = Subject::kOther;
  return {"general",
          {{"help", Help, Subject::kHelpTopic, 0, 1, "['COMMAND' or 'GROUP']",
            "Lists the commands, or explains one.\n  help 'scan'\n  help 'ddl'"},
           {"table_help", TableHelp, kOther, 0, 0, "", kTableHelp},
           {"status", ShowStatus, kOther, 0, 2, "['summary', 'simple' or 'detailed']",
            "Shows the servers and their load.\n  status\n  status 'detailed'"},
           {"version", Version, kOther, 0, 0, "",
            "Shows the shell's version; status 'detailed' has the server's.\n  version"},
           {"whoami", WhoAmI, kOther, 0, 0, "",
            "Shows the user and the groups that the shell runs as.\n  whoami"},
           {"processlist", ProcessList, kOther, 0, kAnyNumber, "",
            "Lists the compactions and region moves that are under way.\n  processlist"},
           {"show_as", ShowAs, kOther, 1, 1, "'escaped', 'utf8' or 'json'",
            R"(Chooses how get and scan show keys and values from now on.
  show_as 'utf8'
  scan 'users', FORMAT => 'json'
escaped, the default, shows every byte outside ASCII as \xHH. utf8 shows text as text.
json prints one object per cell. -D basalt.shell.format=utf8 chooses at the start.)"}}};
}

}  // namespace basalt::shell
