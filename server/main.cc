// The `basalt` executable: its command line, and nothing else.

#include <absl/strings/str_split.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "basalt/configuration.h"
#include "mapreduce/transfer/commands.h"
#include "server/audit_commands.h"
#include "server/cluster/commands.h"
#include "server/export_snapshot_command.h"
#include "server/settings_reference.h"
#include "server/standalone_command.h"
#include "server/thrift_command.h"
#include "shell/shell.h"
#include "ycsb/command.h"

namespace {

constexpr const char* kVersionLine = "Basalt " BASALT_VERSION;
constexpr int kUsageError = 2;

struct Arguments {
  std::string config_folder;
  std::vector<std::string> settings;
  std::vector<std::string> flag_settings;  // Flags that stand for settings, and win over -D.
  std::string data_folder;
  bool with_thrift = false;
  bool accept_loss = false;
  basalt::server::ClusterCommand cluster;
  basalt::server::ExportSnapshotOptions export_snapshot;
  basalt::shell::Options shell;
  basalt::mapreduce::ImportOptions importing;
  basalt::mapreduce::ExportOptions exporting;
  basalt::mapreduce::CopyOptions copying;
  basalt::ycsb::Options bench;
  bool on_hadoop = false;
};

CLI::App& AddCommand(CLI::App& app, const char* name, const char* description, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_option("--config", arguments.config_folder, "The folder that holds hbase-site.xml")
      ->type_name("DIR");
  command.add_option("-D", arguments.settings, "A setting, which wins over the file's; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  return command;
}

// CLI11's own splitting would drop empty names, which hold a field's place.
void AddList(CLI::App& command, const char* name, std::vector<std::string>& list, const char* description) {
  const auto add = [&list](const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      for (const auto part : absl::StrSplit(value, ',')) list.emplace_back(part);
    }
  };
  command.add_option_function<std::vector<std::string>>(name, add, description)
      ->type_name("NAME,...")
      ->allow_extra_args(false);
}

void AddText(CLI::App& command, const char* name, const char* type, std::string& text,
             const char* description) {
  command.add_option(name, text, description)->type_name(type);
}

template <typename Number>
void AddNumber(CLI::App& command, const char* name, const char* type, Number& number,
               const char* description) {
  command.add_option(name, number, description)
      ->type_name(type)
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""));
}

CLI::App& AddJobCommand(CLI::App& app, const char* name, const char* description, Arguments& arguments) {
  CLI::App& command = AddCommand(app, name, description, arguments);
  command.add_flag("--hadoop", arguments.on_hadoop, "Run on the YARN cluster of $HADOOP_CONF_DIR");
  return command;
}

CLI::App& AddImport(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      AddJobCommand(app, "import", "Load CSV, TSV, JSON lines or HBase's exports into a table", arguments);
  basalt::mapreduce::ImportOptions& options = arguments.importing;
  command.add_option("TABLE", options.table, "The table; it is created, pre-split, if it is missing")
      ->required();
  command
      .add_option("FILE", options.paths,
                  "Files, also gzipped or on hdfs://; folders; or - for standard input")
      ->required();
  AddList(command, "--key", options.read.key, "The columns that make the row key, joined by |");
  AddList(command, "--columns", options.read.columns,
          "The fields of a file without a header, as in HBASE_ROW_KEY,info:name");
  AddText(command, "--family", "NAME", options.read.family, "For columns that name no family (d)");
  AddText(command, "--format", "csv|tsv|jsonl|hbase", options.read.format, "By default from the file");
  AddText(command, "--separator", "CHAR", options.read.separator,
          "By default whichever of , ; | and tab fits");
  AddText(command, "--encoding", "NAME", options.read.encoding, "Such as gbk or windows-1252 (utf-8)");
  command.add_option("--null", options.read.nulls, "A field with this text is empty; may be repeated")
      ->allow_extra_args(false);
  AddNumber(command, "--skip", "LINES", options.read.skip_lines, "Leave out the first lines of each file");
  command.add_flag("--no-quotes", options.read.no_quotes, "Take quotes as ordinary characters");
  AddText(command, "--rejects", "FILE", options.rejects_path,
          "Put bad lines and repeated keys here, and import the rest");
  command.add_flag("--overwrite", options.overwrite,
                   "Let a record overwrite an earlier one with the same key");
  command.add_flag("--dry-run", options.dry_run, "Check the files, and leave the cluster as it is");
  return command;
}

void AddRowChoices(CLI::App& command, basalt::mapreduce::ExportOptions& options) {
  AddText(command, "--start-row", "ROW", options.start_row, "The first row; \\xHH spells a byte");
  AddText(command, "--stop-row", "ROW", options.stop_row, "The first row to leave out");
  AddText(command, "--prefix", "ROW", options.prefix, "Only rows that start with this");
  AddNumber(command, "--limit", "ROWS", options.limit, "At most this many rows");
  AddList(command, "--columns", options.columns, "Only these families, or columns such as d:cases");
  AddText(command, "--filter", "TEXT", options.filter, "In HBase's filter language");
  AddNumber(command, "--start-time", "MS", options.time_range.from,
            "Only cells with this timestamp or a later one");
  AddNumber(command, "--stop-time", "MS", options.time_range.to, "Only cells with an earlier timestamp");
}

CLI::App& AddExport(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      AddJobCommand(app, "export", "Write a table as CSV, TSV, JSON lines or an export for HBase", arguments);
  basalt::mapreduce::ExportOptions& options = arguments.exporting;
  command.add_option("TABLE", options.table, "The table")->required();
  command
      .add_option("PATH", options.path,
                  "A .csv, .tsv or .jsonl file, also with .gz or on hdfs://; - for standard output; or a new "
                  "folder for --format hbase")
      ->required();
  AddText(command, "--format", "csv|tsv|jsonl|hbase", options.format, "By default from the extension");
  AddText(command, "--separator", "CHAR", options.separator, "In place of the comma or tab");
  AddRowChoices(command, options);
  AddText(command, "--versions", "N|all", options.versions, "By default 1 in CSV and TSV, and otherwise all");
  command.add_flag("--raw", options.raw,
                   "With --format hbase, also delete markers and the cells that they hide");
  return command;
}

CLI::App& AddRowCount(CLI::App& app, Arguments& arguments) {
  CLI::App& command = AddJobCommand(app, "rowcount", "Print the number of rows in a table", arguments);
  command.add_option("TABLE", arguments.exporting.table, "The table")->required();
  AddRowChoices(command, arguments.exporting);
  return command;
}

CLI::App& AddCopy(CLI::App& app, Arguments& arguments) {
  CLI::App& command = AddJobCommand(
      app, "copy", "Copy a table with its schema from HBase or Basalt, and verify it", arguments);
  basalt::mapreduce::CopyOptions& options = arguments.copying;
  command.add_option("TABLE", options.table, "The table in the source")->required();
  command.add_option("NEW_NAME", options.new_name, "By default the same");
  AddText(command, "--from", "QUORUM", options.from,
          "The source, as host:port or zk1,zk2:2181:/hbase; by default this cluster");
  AddText(command, "--to", "QUORUM", options.to, "The target; by default this cluster");
  command.add_flag("--overwrite", options.overwrite, "Write into a table that exists");
  return command;
}

CLI::App& AddBench(CLI::App& app, Arguments& arguments) {
  using basalt::Durability;
  CLI::App& command =
      AddCommand(app, "bench", "Measure Basalt or HBase with the workloads of YCSB", arguments);
  basalt::ycsb::Options& options = arguments.bench;
  const auto add = [&command]<typename Number>(const char* name, Number& number, double least, double most,
                                               const char* description) {
    command.add_option(name, number, description)
        ->type_name("N")
        ->capture_default_str()
        ->check(CLI::Range(static_cast<Number>(least), static_cast<Number>(most)).description(""));
  };
  command.add_option("PHASE", options.phases, "load, or a workload from a to f; by default all");
  AddText(command, "--table", "NAME", options.table, "The table that load makes afresh (basalt_bench)");
  add("--rows", options.rows, 1, 1e12, "Rows to load");
  add("--fields", options.fields, 1, 1e5, "Cells in a row");
  add("--length", options.value_bytes, 1, 1e7, "Bytes in a cell");
  add("--regions", options.regions, 1, 1e5, "Regions of the new table");
  add("--seconds", options.seconds, 0.1, 1e6, "The time for each workload");
  add("--rate", options.rate, 0, 1e9, "Operations a second; 0 is as many as can be done");
  add("--concurrency", options.concurrency, 1, 1e5, "The most operations under way at once");
  add("--connections", options.connections, 1, 256, "Clients that share a workload, each on a thread");
  command.add_flag("--uniform", options.uniform, "Choose rows evenly, and not by a Zipfian distribution");
  const std::map<std::string, Durability> levels = {{"skip", Durability::kSkipWal},
                                                    {"async", Durability::kAsyncWal},
                                                    {"sync", Durability::kSyncWal},
                                                    {"fsync", Durability::kFsyncWal}};
  command
      .add_option_function<std::string>(
          "--durability",
          [&options, levels](const std::string& name) { options.durability = levels.at(name); },
          "What writes ask for (sync, as in HBase)")
      ->check(CLI::IsMember(levels));
  return command;
}

CLI::App& AddDataCommand(CLI::App& app, const char* name, const char* description, Arguments& arguments) {
  CLI::App& command = AddCommand(app, name, description, arguments);
  AddText(command, "--data", "DIR", arguments.data_folder, "The data folder, in place of hbase.rootdir");
  return command;
}

CLI::App& AddCluster(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      AddDataCommand(app, "cluster", "Start or stop the processes that a folder lists", arguments);
  basalt::server::ClusterCommand& cluster = arguments.cluster;
  command.add_option("ACTION", cluster.action, "restart takes one process at a time")
      ->required()
      ->check(CLI::IsMember({"start", "stop", "restart", "status"}));
  command.add_option("ROLE", cluster.role, "Only the processes of this role")
      ->check(CLI::IsMember({"zookeeper", "master", "regionserver"}));
  command.add_option("HOST[:PORT]", cluster.address, "Only this one, which need not be listed");
  command.add_flag("--here", cluster.here, "Act on this machine, and never through ssh");
  return command;
}

CLI::App& AddExportSnapshot(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      AddDataCommand(app, "export-snapshot", "Copy a snapshot to a backup or to another cluster", arguments);
  basalt::server::ExportSnapshotOptions& options = arguments.export_snapshot;
  command.add_option("SNAPSHOT", options.snapshot, "A snapshot in the data folder, which may be a backup")
      ->required();
  command.add_option("ROOT", options.target, "A local folder or an hdfs:// URL; it may be a cluster's")
      ->required();
  AddText(command, "--as", "NAME", options.new_name, "Another name for the copy");
  return command;
}

// The flags of HBase's own command.
CLI::App& AddThrift(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      AddCommand(app, "thrift", "Serve HBase's Thrift 1 interface, as for happybase", arguments);
  const auto setter = [&arguments](const std::string& name) {
    return [&arguments, name](const std::string& value) {
      arguments.flag_settings.push_back("hbase.regionserver.thrift." + name + "=" + value);
    };
  };
  command.add_option_function<std::string>("-p,--port", setter("port"), "The port (9090)")->type_name("PORT");
  command.add_option_function<std::string>("-b,--bind", setter("ipaddress"), "Where to listen (127.0.0.1)")
      ->type_name("ADDRESS");
  command.add_flag_callback("-f,--framed", [=] { setter("framed")("true"); }, "Use the framed transport");
  command.add_flag_callback("-c,--compact", [=] { setter("compact")("true"); }, "Use the compact protocol");
  return command;
}

// A build in a work tree must not pick up the settings of a server that is installed beside it.
bool IsInstalled() {
  std::error_code unreadable;
  return std::filesystem::read_symlink("/proc/self/exe", unreadable) == "/usr/bin/basalt";
}

int Report(const basalt::Status& status) {
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "basalt: " << status.message() << '\n';
  return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
  namespace jobs = basalt::mapreduce;
  if (jobs::IsHadoopTask(argc, argv)) return jobs::RunHadoopTask(argv, jobs::DescribeTransfer);

  CLI::App app("Basalt, a wide-column store that speaks Apache HBase's protocol", "basalt");
  app.set_version_flag("--version", kVersionLine);
  app.require_subcommand(0, 1);

  Arguments arguments;
  CLI::App& standalone =
      AddDataCommand(app, "standalone", "Serve a data folder, all in one process", arguments);
  standalone.add_flag("--thrift", arguments.with_thrift, "Also serve Thrift, as `basalt thrift` does");
  const CLI::App& thrift = AddThrift(app, arguments);
  const CLI::App& master =
      AddDataCommand(app, "master", "Be a cluster's master, or a backup for it", arguments);
  const CLI::App& region_server =
      AddDataCommand(app, "regionserver", "Serve regions in a cluster", arguments);
  const CLI::App& cluster = AddCluster(app, arguments);
  const CLI::App& check = AddDataCommand(app, "check", "Verify meta, manifests and checksums", arguments);
  CLI::App& repair =
      AddDataCommand(app, "repair", "Mend the damaged files of a folder that is not in use", arguments);
  repair.add_flag("--accept-loss", arguments.accept_loss,
                  "Give up, for good, the cells that cannot be mended");
  const CLI::App& export_snapshot = AddExportSnapshot(app, arguments);
  CLI::App& shell = AddCommand(app, "shell", "Run HBase shell commands against a server", arguments);
  shell.add_flag("-n,--noninteractive", arguments.shell.stop_on_error,
                 "Stop at the first error, and exit non-zero");
  shell.add_option("SCRIPT", arguments.shell.script_path, "A file to run before standard input is read");
  const CLI::App& importing = AddImport(app, arguments);
  const CLI::App& exporting = AddExport(app, arguments);
  const CLI::App& counting = AddRowCount(app, arguments);
  const CLI::App& copying = AddCopy(app, arguments);
  const CLI::App& bench = AddBench(app, arguments);
  const CLI::App& settings = AddCommand(app, "settings", "Print every key with its default", arguments);
  AddCommand(app, "version", "Print the version", arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kUsageError;
  }

  arguments.settings.insert(arguments.settings.end(), arguments.flag_settings.begin(),
                            arguments.flag_settings.end());
  if (arguments.config_folder.empty() && IsInstalled()) arguments.config_folder = "/etc/basalt";
  const auto configuration = basalt::Configuration::Load(arguments.config_folder, arguments.settings);
  if (!configuration.ok()) return Report(configuration.status());
  if (const basalt::Status checked = basalt::server::CheckSettings(*configuration); !checked.ok())
    return Report(checked);
  if (standalone.parsed())
    return Report(
        basalt::server::RunStandalone(*configuration, arguments.data_folder, arguments.with_thrift));
  if (thrift.parsed()) return Report(basalt::server::RunThrift(*configuration));
  if (master.parsed()) return Report(basalt::server::RunMaster(*configuration, arguments.data_folder));
  if (region_server.parsed())
    return Report(basalt::server::RunRegionServer(*configuration, arguments.data_folder));
  if (check.parsed()) return Report(basalt::server::RunCheck(*configuration, arguments.data_folder));
  if (repair.parsed())
    return Report(basalt::server::RunRepair(*configuration, arguments.data_folder, arguments.accept_loss));
  if (export_snapshot.parsed())
    return Report(
        basalt::server::RunExportSnapshot(*configuration, arguments.data_folder, arguments.export_snapshot));
  if (cluster.parsed()) {
    arguments.cluster.config_folder = arguments.config_folder;
    arguments.cluster.settings = arguments.settings;
    arguments.cluster.data_folder = arguments.data_folder;
    const basalt::Result<int> exit_status = basalt::server::RunCluster(*configuration, arguments.cluster);
    return exit_status.ok() ? *exit_status : Report(exit_status.status());
  }
  if (shell.parsed()) return basalt::shell::Run(*configuration, arguments.shell);
  if (importing.parsed())
    return Report(jobs::RunImport(*configuration, arguments.on_hadoop, arguments.importing));
  if (exporting.parsed())
    return Report(jobs::RunExport(*configuration, arguments.on_hadoop, arguments.exporting));
  if (counting.parsed())
    return Report(jobs::RunRowCount(*configuration, arguments.on_hadoop, arguments.exporting));
  if (copying.parsed()) return Report(jobs::RunCopy(*configuration, arguments.on_hadoop, arguments.copying));
  if (bench.parsed()) return Report(basalt::ycsb::RunBench(*configuration, arguments.bench));
  std::cout << (settings.parsed() ? basalt::server::SettingsReference() : std::string(kVersionLine) + '\n');
  return EXIT_SUCCESS;
}
