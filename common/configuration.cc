#include "basalt/configuration.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <set>

#include "common/account.h"
#include "common/errors.h"
#include "common/mutex.h"
#include "common/site_reader.h"
#include "common/spelling.h"

namespace basalt {
namespace {

// Hadoop's bound, which also ends a cycle of references.
constexpr int kMaxExpansions = 20;

std::string Trimmed(std::string text) {
  absl::StripAsciiWhitespace(&text);
  return text;
}

std::optional<std::string> Environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

// NAME, NAME-default (if unset) or NAME:-default (if unset or empty).
std::optional<std::string> EnvironmentOrDefault(const std::string& reference) {
  const size_t dash = reference.find('-');
  if (dash == std::string::npos) return Environment(reference);
  const bool empty_is_unset = dash > 0 && reference[dash - 1] == ':';
  std::optional<std::string> value = Environment(reference.substr(0, empty_is_unset ? dash - 1 : dash));
  return !value || (empty_is_unset && value->empty()) ? reference.substr(dash + 1) : value;
}

// The Java properties and HBase defaults that site files commonly refer to.
std::optional<std::string> BuiltInVariable(const std::string& name) {
  // As in Java, these do not come from $USER and $HOME, which a container or sudo may leave out or change.
  if (name == "user.name" || name == "user.home") {
    const std::optional<Account> account = OwnAccount();
    if (!account) return std::nullopt;
    return name == "user.name" ? account->name : account->home;
  }
  if (name == "java.io.tmpdir") return "/tmp";
  if (name == "hbase.tmp.dir") return "${java.io.tmpdir}/hbase-${user.name}";
  return std::nullopt;
}

std::optional<int64_t> ParseInteger(const std::string& text) {
  int64_t number = 0;
  if (absl::StartsWithIgnoreCase(text, "0x")) {
    return absl::SimpleHexAtoi(text, &number) ? std::optional(number) : std::nullopt;
  }
  const size_t unit = std::string_view("kmgt").find(absl::ascii_tolower(text.back()));
  const bool has_unit = unit != std::string_view::npos;
  if (!absl::SimpleAtoi(text.substr(0, text.size() - (has_unit ? 1 : 0)), &number)) return std::nullopt;
  if (has_unit && __builtin_mul_overflow(number, int64_t{1} << (10 * (unit + 1)), &number))
    return std::nullopt;
  return number;
}

// What is likely meant by "1.5g", "8 GB" or "16,000".
std::optional<int64_t> GuessInteger(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == ',' || letter == '_'; });
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  const size_t unit = std::string_view("kmgt").find(absl::ascii_tolower(*rest));
  if (unit != std::string_view::npos) number = std::ldexp(number, static_cast<int>(10 * (unit + 1)));
  return std::llround(std::clamp(number, -0x1p62, 0x1p62));
}

bool NearestBool(const std::string& text) {
  // Those that mean true come first.
  constexpr std::array<std::string_view, 10> kWords = {"true",  "yes", "on",  "1", "enabled",
                                                       "false", "no",  "off", "0", "disabled"};
  return std::ranges::find(kWords, NearestSpelling(text, kWords)) < std::ranges::find(kWords, "false");
}

}  // namespace

class Configuration::AskedKeys {
 public:
  void Add(std::string_view key) {
    MutexLock lock(mutex_);
    keys_.emplace(key);
  }
  bool Contains(const std::string& key) {
    MutexLock lock(mutex_);
    return keys_.contains(key);
  }

 private:
  Mutex mutex_;
  std::set<std::string> keys_ ABSL_GUARDED_BY(mutex_);
};

Configuration::Configuration() : asked_(std::make_shared<AskedKeys>()) {}

Configuration::Configuration(std::initializer_list<std::pair<std::string, std::string>> settings)
    : Configuration() {
  for (const auto& [key, value] : settings) Set(key, value);
}

Result<Configuration> Configuration::Load(const std::string& folder,
                                          const std::vector<std::string>& assignments) {
  Configuration configuration;
  if (!folder.empty()) {
    SiteReader reader(configuration);
    BASALT_TRY(reader.ReadHadoopFiles(folder));
    // Most of their keys are for Hadoop's own daemons, and it is no mistake that Basalt has no use for them.
    for (const auto& [key, value] : configuration.values_) configuration.asked_->Add(key);
    BASALT_TRY(reader.ReadFile(folder + "/hbase-site.xml"));
  }
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return Error(ErrorCode::kInvalidArgument, "the setting '{}' is not of the form key=value", assignment);
    }
    configuration.Set(Trimmed(assignment.substr(0, equals)), assignment.substr(equals + 1));
  }
  return configuration;
}

Status Configuration::AddHadoopDefaults(const std::string& folder) {
  Configuration hadoop;
  BASALT_TRY(SiteReader(hadoop).ReadHadoopFiles(folder));
  values_.merge(hadoop.values_);
  return {};
}

std::vector<std::string> Configuration::Keys() const {
  std::vector<std::string> keys;
  keys.reserve(values_.size());
  for (const auto& [key, value] : values_) keys.push_back(key);
  return keys;
}

void Configuration::Set(std::string key, std::string value) {
  values_.insert_or_assign(std::move(key), std::move(value));
}

std::optional<std::string> Configuration::Resolve(const std::string& variable) const {
  if (variable.starts_with("env.")) return EnvironmentOrDefault(variable.substr(4));
  const auto found = values_.find(variable);
  if (found == values_.end()) return BuiltInVariable(variable);
  asked_->Add(variable);
  return found->second;
}

std::optional<std::string> Configuration::Find(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  asked_->Add(key);
  std::string value = found->second;
  for (int round = 0; round < kMaxExpansions; ++round) {
    // The innermost reference first, so that ${a${b}} works.
    const size_t close = value.find('}', value.find("${"));
    if (close == std::string::npos) break;
    const size_t open = value.rfind("${", close);
    const std::optional<std::string> meaning = Resolve(value.substr(open + 2, close - open - 2));
    if (!meaning) break;
    value.replace(open, close + 1 - open, *meaning);
  }
  value = Trimmed(std::move(value));
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

std::string Configuration::GetString(std::string_view key, std::string_view fallback) const {
  return Find(key).value_or(std::string(fallback));
}

Result<bool> Configuration::GetBool(std::string_view key, bool fallback) const {
  const std::optional<std::string> text = Find(key);
  if (!text) return fallback;
  if (absl::EqualsIgnoreCase(*text, "true")) return true;
  if (absl::EqualsIgnoreCase(*text, "false")) return false;
  return Error(ErrorCode::kInvalidArgument, "{} must be true or false, not '{}'; did you mean {}?", key,
               *text, NearestBool(*text));
}

Result<int64_t> Configuration::GetInteger(std::string_view key, int64_t fallback, int64_t lowest,
                                          int64_t highest) const {
  const std::optional<std::string> text = Find(key);
  if (!text) return fallback;
  const std::optional<int64_t> number = ParseInteger(*text);
  if (number && *number >= lowest && *number <= highest) return *number;
  const std::string range = highest == std::numeric_limits<int64_t>::max()
                                ? fmt::format("of at least {}", lowest)
                                : fmt::format("from {} to {}", lowest, highest);
  const std::optional<int64_t> meant = number ? number : GuessInteger(*text);
  return Error(ErrorCode::kInvalidArgument, "{} must be a whole number {}, not '{}'{}", key, range, *text,
               meant ? fmt::format("; did you mean {}?", WithUnit(std::clamp(*meant, lowest, highest))) : "");
}

std::vector<std::string> Configuration::GetList(std::string_view key) const {
  std::vector<std::string> parts = absl::StrSplit(GetString(key), ',', absl::SkipWhitespace());
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

Configuration Configuration::Unread() const {
  Configuration copy;
  copy.values_ = values_;
  return copy;
}

std::vector<std::string> Configuration::UnusedKeys() const {
  std::vector<std::string> unused;
  for (const auto& [key, value] : values_) {
    if (!asked_->Contains(key)) unused.push_back(key);
  }
  return unused;
}

}  // namespace basalt
