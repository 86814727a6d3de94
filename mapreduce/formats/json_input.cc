#include "mapreduce/formats/json_input.h"

#include <absl/strings/escaping.h>
#include <simdjson.h>

#include <algorithm>
#include <deque>
#include <tuple>

#include "basalt/mapreduce/codec.h"
#include "basalt/schema.h"
#include "common/errors.h"
#include "common/hash.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

namespace json = simdjson::ondemand;

static_assert(TextWindow::kPaddingBytes >= simdjson::SIMDJSON_PADDING);
constexpr size_t kMaxCells = 1'000'000;
constexpr std::string_view kJsonSpace = " \t\r\n";

Status Invalid(std::string message) { return {ErrorCode::kInvalidArgument, std::move(message)}; }

// Errors are values here, but simdjson's calls nest only if they throw. Next catches what they do.
class JsonReader final : public RecordScanner {
 public:
  JsonReader(const ReadOptions& options, TextWindow window, uint64_t end)
      : options_(options), window_(std::move(window)), end_(end) {}

  Result<bool> Next(Record& record) override {
    do {
      if (window_.position().offset >= end_) return false;
      record.line = window_.position().line;
      BASALT_ASSIGN(record.text, window_.TakeLine());
    } while (record.text.find_first_not_of(kJsonSpace) == std::string_view::npos);
    try {
      record.problem = Parse(record).message();
    } catch (const simdjson::simdjson_error& error) {
      record.problem =
          error.error() == simdjson::UTF8_ERROR
              ? std::string(kNotUtf8)
              : fmt::format("this line is not one JSON object of the expected form: {}", error.what());
    }
    return true;
  }

  std::optional<Position> SplitPoint() const override { return window_.position(); }

 private:
  Status Parse(Record& record) {
    record.row = {};
    record.cells.clear();
    record.part = 0;
    owned_.clear();
    continued_ = false;
    json::document line = parser_.iterate(record.text, record.text.size() + TextWindow::kPaddingBytes);
    for (json::field member : line.get_object()) {
      const std::string_view name = member.unescaped_key();
      BASALT_TRY(options_.key.empty() ? AddRowMember(name, member.value(), record)
                                      : AddColumn(options_.family, name, member.value(), record));
    }
    if (line.current_location().error() != simdjson::OUT_OF_BOUNDS)
      return Invalid("text follows the JSON object");
    if (options_.key.empty() && record.row.data() == nullptr)
      return Invalid("the object has no member 'row'; name the members of the row key with --key");
    if (!options_.key.empty()) BASALT_TRY(JoinKey(record));
    return PutInOrder(record);
  }

  Status AddRowMember(std::string_view name, json::value value, Record& record) {
    const json::json_type type = value.type();
    if (name == kRowColumn) {
      if (record.row.data() != nullptr) return Invalid("the member 'row' appears twice");
      BASALT_ASSIGN(record.row,
                    type == json::json_type::object ? BytesOf(value) : Result<std::string_view>(Text(value)));
    } else if (name == "cells" && type == json::json_type::array) {
      for (json::object cell : value.get_array()) BASALT_TRY(AddCell(cell, record));
    } else if (name == "continued" && type == json::json_type::boolean) {
      continued_ = value.get_bool();
    } else {
      const size_t colon = name.find(':');
      if (colon == std::string_view::npos) return AddColumn(options_.family, name, value, record);
      return AddColumn(name.substr(0, colon), name.substr(colon + 1), value, record);
    }
    return {};
  }

  Status AddColumn(std::string_view family, std::string_view qualifier, json::value value, Record& record) {
    const std::string_view text = Text(value);
    if (text.empty() || std::ranges::count(options_.nulls, text) > 0) return {};
    return Add({.family = family, .qualifier = qualifier, .value = text}, record);
  }

  Status AddCell(json::object members, Record& record) {
    CellView cell;
    std::string_view column;
    for (json::field member : members) {
      const std::string_view name = member.unescaped_key();
      if (name == "column") {
        BASALT_ASSIGN(column, BytesOf(member.value()));
      } else if (name == "value") {
        BASALT_ASSIGN(cell.value, BytesOf(member.value()));
      } else if (name == "timestamp") {
        cell.timestamp = member.value().get_int64();
      } else if (name == "ttl") {
        cell.ttl_ms = member.value().get_int64();
      } else {
        return Invalid(
            fmt::format("a cell has a column, a timestamp, a ttl and a value, but no {}", Shown(name)));
      }
    }
    const size_t colon = column.find(':');
    if (colon == std::string_view::npos || cell.value.data() == nullptr)
      return Invalid("a cell needs a column of the form family:qualifier, and a value");
    if (cell.timestamp < 0) return Invalid("a timestamp cannot be negative");
    if (cell.ttl_ms < 0) return Invalid("a TTL cannot be negative");
    cell.family = column.substr(0, colon);
    cell.qualifier = column.substr(colon + 1);
    return Add(cell, record);
  }

  static Status Add(const CellView& cell, Record& record) {
    if (record.cells.size() == kMaxCells) return Invalid("the line has more than a million cells");
    if (record.cells.empty() || record.cells.back().family != cell.family)
      BASALT_TRY(ValidateFamilyName(cell.family));
    record.cells.push_back(cell);
    return {};
  }

  // A string, or {"base64": "..."}.
  Result<std::string_view> BytesOf(json::value value) {
    if (value.type() != json::json_type::object) return std::string_view(value.get_string());
    std::optional<std::string_view> bytes;
    for (json::field member : value.get_object()) {
      const bool is_base64 = std::string_view(member.unescaped_key()) == "base64" && !bytes;
      const std::string_view encoded = member.value().get_string();
      if (!is_base64 || !absl::Base64Unescape({encoded.data(), encoded.size()}, &owned_.emplace_back())) {
        bytes.reset();
        break;
      }
      bytes = owned_.back();
    }
    if (!bytes) return Invalid(R"(bytes must be a string or {"base64": "..."})");
    return *bytes;
  }

  // A string's characters, nothing for null, and any other value as JSON. Numbers keep their spelling.
  std::string_view Text(json::value value) {
    const json::json_type type = value.type();
    if (type == json::json_type::string) return value.get_string();
    if (type == json::json_type::object || type == json::json_type::array) {
      const std::string_view nested = simdjson::to_json_string(value);
      Must(validator_.parse(nested.data(), nested.size(), false).error());
      std::string& minified = owned_.emplace_back(nested.size() + simdjson::SIMDJSON_PADDING, '\0');
      size_t size = 0;
      Must(simdjson::minify(nested.data(), nested.size(), minified.data(), size));
      return {minified.data(), size};
    }
    std::string_view token = value.raw_json_token();
    token = token.substr(0, token.find_last_not_of(kJsonSpace) + 1);
    if (type == json::json_type::number) {
      Must(value.get_double().error());
    } else if (token != "true" && token != "false" && token != "null") {
      Must(simdjson::TAPE_ERROR);
    }
    return token == "null" ? "" : token;
  }

  static void Must(simdjson::error_code error) {
    if (error != simdjson::SUCCESS) throw simdjson::simdjson_error(error);
  }

  Status JoinKey(Record& record) {
    key_.clear();
    for (const std::string& part : options_.key) {
      const auto cell = std::ranges::find(record.cells, part, &CellView::qualifier);
      if (cell == record.cells.end())
        return Invalid(fmt::format("the key's member {} has no value", Shown(part)));
      key_.append(cell->value).push_back(kKeySeparator);
    }
    key_.pop_back();
    record.row = key_;
    return {};
  }

  Status PutInOrder(Record& record) const {
    const auto place = [](const CellView& cell) {
      return std::tuple(cell.family, cell.qualifier, -cell.timestamp);
    };
    std::ranges::sort(record.cells, {}, place);
    if (const auto twice = std::ranges::adjacent_find(record.cells, {}, place); twice != record.cells.end())
      return Invalid(fmt::format("the column {} appears twice", Shown(twice->qualifier)));
    for (CellView& cell : record.cells) cell.row = record.row;
    if (continued_ && !record.cells.empty()) {
      const CellView& first = record.cells.front();
      record.part = Hash64(fmt::format("{}:{}:{}", first.family, first.qualifier, first.timestamp));
    }
    return {};
  }

  const ReadOptions& options_;
  TextWindow window_;
  const uint64_t end_;
  json::parser parser_;
  simdjson::dom::parser validator_;  // The other parser checks only what it is asked for.
  std::deque<std::string> owned_;
  std::string key_;
  bool continued_ = false;
};

class JsonInput final : public RecordFile {
 public:
  JsonInput(TextFile text, Position from, ReadOptions options)
      : text_(std::move(text)), from_(from), options_(std::move(options)) {}

  Split Whole() const override { return {from_, text_.end}; }
  FileLayout Layout() const override { return {FileFormat::kJsonLines, Serialize(options_)}; }
  Result<std::unique_ptr<RecordScanner>> Read(const Split& split) const override {
    BASALT_ASSIGN(TextWindow window, TextWindow::Open(text_, split.begin));
    return std::make_unique<JsonReader>(options_, std::move(window), split.end);
  }

 private:
  const TextFile text_;
  const Position from_;
  const ReadOptions options_;
};

}  // namespace

std::unique_ptr<RecordFile> OpenJsonLines(const TextFile& text, Position from, const ReadOptions& options) {
  return std::make_unique<JsonInput>(text, from, options);
}

}  // namespace basalt::mapreduce
