#include "mapreduce/transfer/copy.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "common/errors.h"
#include "common/spelling.h"
#include "mapreduce/io/text.h"
#include "mapreduce/transfer/recipe.h"
#include "mapreduce/transfer/row_counter.h"
#include "mapreduce/transfer/table_differences.h"

namespace basalt::mapreduce {
namespace {

constexpr const char* kReadOnly = "READONLY";
constexpr const char* kDifferingCounter = "DIFFERING_ROWS";
// With the key of a task's first such row after it.
constexpr std::string_view kExampleCounter = "differs ";

// The job's own cluster is the target.
struct CopySpec {
  std::string source_quorum;
  std::string source_parent;
  std::string source_bootstrap_servers;
  std::string source_table;
  std::string target_table;
  bool with_markers = false;
};

// As in HBase, the port in a key such as "zk1,zk2:2181:/hbase" is that of all the hosts.
Configuration ConfigurationOf(std::string key, Configuration configuration) {
  if (key.empty()) return configuration;
  const size_t parent = key.find(":/");
  configuration.Set("zookeeper.znode.parent", parent == std::string::npos ? "" : key.substr(parent + 1));
  key = key.substr(0, parent);
  const size_t port = key.find_last_not_of("0123456789");
  const bool has_port = port != std::string::npos && key[port] == ':';
  configuration.Set("hbase.zookeeper.property.clientPort", has_port ? key.substr(port + 1) : "");
  configuration.Set("hbase.zookeeper.quorum", std::move(key));
  configuration.Set("hbase.client.bootstrap.servers", "");
  return configuration;
}

Result<Job> CopyJob(const CopySpec& spec, const Configuration& configuration,
                    std::function<Status(Environment&)> prepare) {
  BASALT_ASSIGN(ClientOptions source_options, ClientOptions::From(configuration));
  source_options.quorum = spec.source_quorum;
  source_options.znode_parent = spec.source_parent;
  source_options.bootstrap_servers = spec.source_bootstrap_servers;
  const Client source(source_options);
  const Scan scan = Scan().AllVersions().AllowPartialRows().CacheBlocks(false);

  const auto count_difference = [](std::string_view row, Null /*value*/, Output<Null, Null>& out) {
    if (out.counter(kDifferingCounter)++ == 0) ++out.counter(std::string(kExampleCounter).append(row));
  };
  const Job verify = From(TableDifferences(TableInputFormat(spec.source_table, scan).In(source),
                                           TableInputFormat(spec.target_table, scan)))
                         .Map<Null, Null>(count_difference)
                         .To(NullOutputFormat())
                         .Named("verify " + spec.target_table)
                         .Showing("Verifying");
  return From(TableInputFormat(spec.source_table, Scan(scan).Raw(spec.with_markers)).In(source))
      .Map(RowCounter<std::string_view>())
      .To(TableOutputFormat(spec.target_table))
      .Named("copy " + spec.source_table)
      .Showing("Copying")
      .Prepare(std::move(prepare))
      .Then(verify);
}

bool IsOn(const Attributes& attributes, std::string_view name) {
  const auto setting = attributes.find(name);
  return setting != attributes.end() && !absl::EqualsIgnoreCase(setting->second, "false");
}

bool KeepsDeletedCells(const FamilyDescriptor& family) {
  return IsOn(family.attributes, "KEEP_DELETED_CELLS");
}

Status CreateNamespaceIfMissing(const Admin& source, const std::string& source_name, const Admin& target,
                                const std::string& name) {
  Status found = target.DescribeNamespace(name).status();
  if (found.code() != ErrorCode::kNamespaceNotFound) return found;
  BASALT_ASSIGN(NamespaceDescriptor name_space, source.DescribeNamespace(source_name));
  name_space.name = name;
  return target.CreateNamespace(name_space);
}

// Returns the number of regions of a new table, and otherwise 0. The new one takes writes, whatever `schema`
// says.
Result<uint64_t> PrepareTarget(const Admin& source, const Admin& target, TableDescriptor schema,
                               const CopyOptions& options) {
  const std::string& name = options.TargetName();
  BASALT_ASSIGN(const bool exists, target.TableExists(name));
  if (exists && !options.overwrite) {
    return Error(ErrorCode::kTableExists,
                 "table {} exists already in the target; give the copy another name, or write into it with "
                 "--overwrite",
                 name);
  }
  if (exists) {
    BASALT_ASSIGN(const TableDescriptor existing, target.DescribeTable(name));
    for (const FamilyDescriptor& family : schema.families) {
      if (existing.FindFamily(family.name) == nullptr)
        return Error(ErrorCode::kNoSuchColumnFamily, "table {} in the target has no family {}", name,
                     Shown(family.name));
    }
    return uint64_t{0};
  }
  BASALT_ASSIGN(const TableName source_name, TableName::Parse(options.table));
  BASALT_TRY(CreateNamespaceIfMissing(source, source_name.name_space, target, schema.name.name_space));
  BASALT_ASSIGN(const std::vector<std::string> split_keys, source.GetSplitKeys(options.table));
  if (IsOn(schema.attributes, kReadOnly)) schema.attributes.erase(kReadOnly);
  BASALT_TRY(target.CreateTable(schema, split_keys), "creating table " + name);
  return split_keys.size() + 1;
}

Status Verdict(Counters& counters, const CopyOptions& options) {
  const int64_t differing = counters[kDifferingCounter];
  if (differing == 0) return {};
  const std::string& first = counters.lower_bound(kExampleCounter)->first;
  return Error(ErrorCode::kIoError,
               "the copy {} differs from its source in {}, the first of them {}. If either table is being "
               "written to, stop that, and drop the copy or run this again with --overwrite",
               options.TargetName(), Counted(differing, "row"), Shown(first.substr(kExampleCounter.size())));
}

}  // namespace

Result<CopySummary> Copy(const RunOptions& run, const CopyOptions& options) {
  BASALT_ASSIGN(const ClientOptions from,
                ClientOptions::From(ConfigurationOf(options.from, run.configuration)), "--from");
  RunOptions at_target = run;
  at_target.configuration = ConfigurationOf(options.to, run.configuration);
  BASALT_ASSIGN(const ClientOptions to, ClientOptions::From(at_target.configuration), "--to");
  const Admin source = Client(from).admin();
  const Admin target = at_target.client.emplace(to).admin();

  BASALT_ASSIGN(TableDescriptor schema, source.DescribeTable(options.table), "the source");
  BASALT_ASSIGN(const Admin::TableState state, source.GetTableState(options.table), "the source");
  if (state != Admin::TableState::kEnabled)
    return Error(ErrorCode::kTableNotEnabled, "table {} in the source is disabled", options.table);
  BASALT_ASSIGN(schema.name, TableName::Parse(options.TargetName()));

  // Only where deleted cells are kept for good do they and their markers change what a read can see.
  const CopySpec spec{
      from.quorum,   from.znode_parent,    from.bootstrap_servers,
      options.table, options.TargetName(), std::ranges::any_of(schema.families, KeepsDeletedCells)};
  CopySummary summary;
  const auto prepare = [&](Environment& /*environment*/) -> Status {
    BASALT_ASSIGN(summary.new_regions, PrepareTarget(source, target, schema, options));
    return {};
  };
  BASALT_ASSIGN(const Job job, CopyJob(spec, at_target.configuration, prepare));
  BASALT_ASSIGN(Counters counters, RunWithRecipe(job, at_target, Recipe::Kind::kCopy, spec));
  BASALT_TRY(Verdict(counters, options));
  if (summary.new_regions > 0 && IsOn(schema.attributes, kReadOnly)) BASALT_TRY(target.ModifyTable(schema));
  summary.rows = counters[kRowsCounter];
  summary.cells = counters[kCellsCounter];
  return summary;
}

Result<Job> DescribeCopy(std::string_view spec, const Configuration& configuration) {
  BASALT_ASSIGN(const CopySpec parsed, Deserialize<CopySpec>(spec));
  return CopyJob(parsed, configuration, {});
}

}  // namespace basalt::mapreduce
