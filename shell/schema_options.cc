#include "shell/schema_options.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "shell/command.h"
#include "shell/split_keys.h"
#include "shell/units.h"

namespace basalt::shell {
namespace {

enum class Type : uint8_t { kFlag, kNumber, kPositive, kSize, kTtl, kChoice, kText };

// Settings of one type.
struct Settings {
  const char* names;
  Type type;
  const char* choices = "";
};

constexpr Settings kFamilySettings[] = {
    {"VERSIONS", Type::kPositive},
    {"TTL", Type::kTtl},
    {"MIN_VERSIONS REPLICATION_SCOPE DFS_REPLICATION", Type::kNumber},
    {"BLOCKSIZE MOB_THRESHOLD", Type::kSize},
    {"COMPRESSION COMPRESSION_COMPACT COMPRESSION_COMPACT_MAJOR COMPRESSION_COMPACT_MINOR", Type::kChoice,
     "NONE LZ4 ZSTD SNAPPY GZ LZO BZIP2 LZMA BROTLI"},
    {"BLOOMFILTER", Type::kChoice, "NONE ROW ROWCOL ROWPREFIX_FIXED_LENGTH"},
    {"DATA_BLOCK_ENCODING", Type::kChoice, "NONE PREFIX DIFF FAST_DIFF ROW_INDEX_V1"},
    {"INDEX_BLOCK_ENCODING", Type::kChoice, "NONE PREFIX_TREE"},
    {"KEEP_DELETED_CELLS", Type::kChoice, "FALSE TRUE TTL"},
    {"IN_MEMORY_COMPACTION", Type::kChoice, "NONE BASIC EAGER ADAPTIVE"},
    {"MOB_COMPACT_PARTITION_POLICY", Type::kChoice, "DAILY WEEKLY MONTHLY"},
    {"STORAGE_POLICY", Type::kChoice, "NONE HOT WARM COLD ONE_SSD ALL_SSD LAZY_PERSIST PROVIDED"},
    {"BLOCKCACHE IN_MEMORY NEW_VERSION_BEHAVIOR IS_MOB COMPRESS_TAGS CACHE_DATA_ON_WRITE "
     "CACHE_INDEX_ON_WRITE "
     "CACHE_BLOOMS_ON_WRITE EVICT_BLOCKS_ON_CLOSE PREFETCH_BLOCKS_ON_OPEN",
     Type::kFlag},
    {"ENCRYPTION ENCRYPTION_KEY", Type::kText},
};

constexpr Settings kTableSettings[] = {
    {"MAX_FILESIZE MEMSTORE_FLUSHSIZE", Type::kSize},
    {"DURABILITY", Type::kChoice, "USE_DEFAULT SKIP_WAL ASYNC_WAL SYNC_WAL FSYNC_WAL"},
    {"READONLY COMPACTION_ENABLED SPLIT_ENABLED MERGE_ENABLED NORMALIZATION_ENABLED "
     "REGION_MEMSTORE_REPLICATION",
     Type::kFlag},
    {"REGION_REPLICATION", Type::kPositive},
    {"PRIORITY NORMALIZER_TARGET_REGION_COUNT NORMALIZER_TARGET_REGION_SIZE NORMALIZER_TARGET_REGION_SIZE_MB",
     Type::kNumber},
    {"OWNER SPLIT_POLICY FLUSH_POLICY", Type::kText},
};

// Old scripts have these. HBase 2 says that it ignores them, and goes on.
constexpr const char* kObsoleteFamilyOptions = " ENCODE_ON_DISK CACHE_DATA_IN_L1 LENGTH";
constexpr const char* kObsoleteTableOptions = " DEFERRED_LOG_FLUSH";

void ReportIgnored(Console& console, const Value& options, const char* obsolete, std::string_view notice) {
  for (const std::string& name : Words(obsolete)) {
    if (!options[name].nil()) console.Line("{}: {}", notice, name);
  }
}

std::string NamesOf(std::span<const Settings> all) {
  std::string words;
  for (const Settings& settings : all) words.append(settings.names).push_back(' ');
  return words;
}

std::string FamilyOptionNames() { return "NAME " + NamesOf(kFamilySettings) + "METADATA CONFIGURATION"; }
std::string TableOptionNames() { return NamesOf(kTableSettings) + "METADATA CONFIGURATION METHOD"; }

Result<std::string> Digits(const Result<int64_t>& number) {
  BASALT_TRY(number.status());
  return std::to_string(*number);
}

// As HBase stores it.
Result<std::string> StoredForm(const Settings& settings, const std::string& name, const Value& value) {
  switch (settings.type) {
    case Type::kFlag: {
      BASALT_ASSIGN(const bool flag, ToBool(value, name));
      return Value(flag).Text();
    }
    case Type::kNumber: return Digits(ToInteger(value, name));
    case Type::kPositive: return Digits(ToInteger(value, name, 1));
    case Type::kSize: return Digits(ToSize(value, name));
    case Type::kTtl: return Digits(ToTtl(value));
    case Type::kChoice: return ToChoice(value, name, settings.choices);
    case Type::kText: break;
  }
  return ToBytes(value, name);
}

Status ApplySettings(std::span<const Settings> all, const Value& options, Attributes& attributes) {
  for (const Settings& settings : all) {
    for (const std::string& name : Words(settings.names)) {
      if (options[name].nil()) continue;
      BASALT_ASSIGN(attributes[name], StoredForm(settings, name, options[name]));
    }
  }
  return {};
}

// As in HBase, an empty value removes its key.
Status ApplyPairs(const Value& options, std::string_view name, Attributes& attributes) {
  BASALT_ASSIGN(const Attributes pairs, ToAttributes(options[name], name));
  for (const auto& [key, value] : pairs) {
    attributes.erase(key);
    if (!value.empty()) attributes.emplace(key, value);
  }
  return {};
}

// The first key of `options` that is among `words` and not among `here`.
std::optional<std::string> Misplaced(const Value& options, const std::string& words,
                                     const std::string& here) {
  for (const auto& [key, value] : *options.As<Value::Map>()) {
    if (Contains(Words(words), key) && !Contains(Words(here), key)) return key;
  }
  return std::nullopt;
}

void NoteSubstitute(Console& console, const Value& compression) {
  const std::string codec = absl::AsciiStrToUpper(compression.Text());
  if (!Contains(Words("LZO BZIP2 LZMA BROTLI"), codec)) return;
  console.Note(fmt::format("the schema keeps {}, and Basalt compresses with {} in its place", codec,
                           codec == "LZO" ? "LZ4" : "ZSTD"));
}

void WarnOfMissingReplicas(Console& console, const TableDescriptor& table) {
  const auto copies = table.attributes.find("REGION_REPLICATION");
  if (copies == table.attributes.end() || copies->second == "1") return;
  console.Warning(
      "the schema keeps REGION_REPLICATION, but Basalt serves each region from one server. Copies of "
      "the data are HDFS's, by dfs.replication");
}

// Tells whether it was there.
bool RemoveFamily(std::string_view name, TableDescriptor& table) {
  return std::erase_if(table.families, [&](const FamilyDescriptor& family) { return family.name == name; }) >
         0;
}

// Adds the family that `item` names, or changes it.
Status ApplyFamily(Console& console, const Value& item, TableDescriptor& table) {
  BASALT_ASSIGN(const std::string name, ToBytes(item.is_map() ? item["NAME"] : item, "a family's name"));
  BASALT_TRY(ValidateFamilyName(name));
  auto family = std::find_if(table.families.begin(), table.families.end(),
                             [&](const FamilyDescriptor& known) { return known.name == name; });
  if (family == table.families.end()) family = table.families.insert(family, {.name = name});
  if (!item.is_map()) return {};
  if (const auto key = Misplaced(item, TableOptionNames() + ' ' + kSplitOptions, FamilyOptionNames())) {
    return Mistake(
        "{0} is a setting of the table, so it goes after the family's braces: {{NAME => '{1}'}}, {0} => ...",
        *key, name);
  }
  BASALT_TRY(CheckOptions(item, "a family", FamilyOptionNames() + kObsoleteFamilyOptions));
  ReportIgnored(console, item, kObsoleteFamilyOptions, "Unknown argument ignored for column family " + name);
  BASALT_TRY(ApplySettings(kFamilySettings, item, family->attributes));
  BASALT_TRY(ApplyPairs(item, "METADATA", family->attributes));
  BASALT_TRY(ApplyPairs(item, "CONFIGURATION", family->configuration));
  NoteSubstitute(console, item["COMPRESSION"]);
  return {};
}

Status ApplyTableOptions(const Value& options, const std::string& more_names, TableDescriptor& table) {
  const std::string names = TableOptionNames() + ' ' + more_names;
  if (const auto key = Misplaced(options, FamilyOptionNames(), names)) {
    return Mistake(
        "{0} is a setting of a family, so it goes inside its braces: {{NAME => '{1}', {0} => {2}}}", *key,
        table.families.empty() ? "f" : table.families.back().name, options[*key].Inspect());
  }
  for (const auto& [key, value] : *options.As<Value::Map>()) {
    if (absl::AsciiStrToLower(key).find("coprocessor") == std::string::npos) continue;
    return Error(ErrorCode::kUnsupported, "Basalt cannot run a Java coprocessor: {}", value.Inspect());
  }
  BASALT_TRY(CheckOptions(options, "a table", names + kObsoleteTableOptions));
  if (!options["METHOD"].nil() && options["METHOD"].Text() != "table_att") {
    return Mistake("METHOD cannot be {}; alter has delete, table_att, table_att_unset and table_conf_unset",
                   options["METHOD"].Inspect());
  }
  BASALT_TRY(ApplySettings(kTableSettings, options, table.attributes));
  BASALT_TRY(ApplyPairs(options, "METADATA", table.attributes));
  // HBase 2 keeps a table's configuration among its attributes.
  return ApplyPairs(options, "CONFIGURATION", table.attributes);
}

Status DeleteFamilies(const Value& names, TableDescriptor& table) {
  for (const Value& name : names.Flatten()) {
    BASALT_TRY(CheckFamily(table, name.Text()));
    RemoveFamily(name.Text(), table);
  }
  return {};
}

Status UnsetAttributes(const Value& names, TableDescriptor& table) {
  for (const Value& name : names.Flatten()) {
    if (table.attributes.erase(name.Text()) + table.configuration.erase(name.Text()) == 0) {
      return Mistake("table {} has no setting {}", table.name.ToString(), name.Text());
    }
  }
  return {};
}

Status ApplyChange(Console& console, const Value& change, TableDescriptor& table) {
  if (!change["delete"].nil()) {
    BASALT_TRY(CheckOptions(change, "alter with 'delete'", "delete"));
    return DeleteFamilies(change["delete"], table);
  }
  const std::string method = change["METHOD"].Text();
  if (Contains(Words("delete table_att_unset table_conf_unset"), method)) {
    BASALT_TRY(CheckOptions(change, "METHOD " + method, "METHOD NAME"));
    if (change["NAME"].nil()) return Mistake("METHOD {} needs a NAME", method);
    return method == "delete" ? DeleteFamilies(change["NAME"], table)
                              : UnsetAttributes(change["NAME"], table);
  }
  if (change.is_map() && (!method.empty() || change["NAME"].nil())) {
    ReportIgnored(console, change, kObsoleteTableOptions, "Unknown argument ignored");
    return ApplyTableOptions(change, method.empty() ? "REOPEN_REGIONS" : "REOPEN_REGIONS NAME", table);
  }
  return ApplyFamily(console, change, table);
}

}  // namespace

std::string SchemaOptionNames() {
  return "NAME " + NamesOf(kFamilySettings) + TableOptionNames() + " REOPEN_REGIONS";
}

Result<NewTable> ToNewTable(Console& console, const TableName& name, const Arguments& arguments) {
  TableDescriptor table = {.name = name};
  Value::Map table_options;
  for (const Value& item : arguments.Flatten()) {
    if (item.is_map() && item["NAME"].nil()) {
      BASALT_TRY(ApplyTableOptions(item, kSplitOptions, table));
      ReportIgnored(console, item, kObsoleteTableOptions, "An argument ignored (unknown or overridden)");
      table_options.insert(table_options.begin(), item.As<Value::Map>()->begin(),
                           item.As<Value::Map>()->end());
      continue;
    }
    const std::string family = (item.is_map() ? item["NAME"] : item).Text();
    if (RemoveFamily(family, table))
      console.Line("Family '{}' already exists, the old one will be replaced", family);
    BASALT_TRY(ApplyFamily(console, item, table));
  }
  if (table.families.empty()) {
    return Mistake("a table needs at least one column family, as in: create '{}', 'f'", name.ToString());
  }
  const Value options(std::move(table_options));
  BASALT_ASSIGN(Names split_keys, ToSplitKeys(options));
  if (!options["SPLITS_FILE"].nil()) table.attributes["SPLITS_FILE"] = options["SPLITS_FILE"].Text();
  WarnOfMissingReplicas(console, table);
  return NewTable{std::move(table), std::move(split_keys)};
}

Result<TableDescriptor> Altered(Console& console, TableDescriptor table, const Arguments& arguments) {
  for (const Value& change : arguments.Flatten()) BASALT_TRY(ApplyChange(console, change, table));
  if (table.families.empty()) {
    return Mistake("table {} cannot lose its last column family; drop it instead", table.name.ToString());
  }
  WarnOfMissingReplicas(console, table);
  return table;
}

}  // namespace basalt::shell
