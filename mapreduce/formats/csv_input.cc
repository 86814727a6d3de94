#include "mapreduce/formats/csv_input.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>

#include "basalt/mapreduce/codec.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "mapreduce/formats/csv_escapes.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

std::string_view WithoutLineEnd(std::string_view line) {
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// The first of several joined files has lost its mark already.
std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

bool SameInAnyCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, absl::ascii_tolower, absl::ascii_tolower);
}

struct CsvLayout {
  std::string file_name;
  CsvDialect dialect;
  ColumnPlan plan;
  std::string header;
  std::vector<std::string> names;  // The header's, if the columns come from it.
  size_t max_fields = 0;           // Those past the plan's width are empty.
  bool trims_line_ends = false;
  bool keeps_quoted_empty = false;
  bool checks_utf8 = true;
  bool doubts_quotes = false;
  std::vector<std::string> nulls;
};

class CsvReader final : public RecordScanner {
 public:
  CsvReader(const CsvLayout& layout, TextWindow window, uint64_t end)
      : layout_(layout),
        plan_(layout.plan),
        header_(plan_.width > 1 ? WithoutLineEnd(layout.header) : ""),
        parser_(std::move(window), layout.dialect),
        end_(end),
        unescaped_(plan_.width) {}

  Result<bool> Next(Record& record) override {
    do {
      if (parser_.position().offset >= end_) return false;
      BASALT_ASSIGN(const bool found, parser_.Next(parsed_));
      if (!found) return false;
    } while (parsed_.IsBlank() || RepeatsHeader());
    record.line = parsed_.position.line;
    record.text = parsed_.text;
    record.problem.clear();
    if (LooksLikeHeader()) {
      BASALT_TRY(CheckSameColumns());
      record.problem = "this looks like the header again, spelled another way";
    } else if (CheckShape(record.problem)) {
      Convert(record);
    }
    return true;
  }

  std::optional<Position> SplitPoint() const override {
    return parser_.CanRestartHere() ? std::optional(parser_.position()) : std::nullopt;
  }

 private:
  // As where files were joined with `cat`.
  bool RepeatsHeader() const { return WithoutByteOrderMark(WithoutLineEnd(parsed_.text)) == header_; }

  static std::string_view AsName(const CsvField& field) { return Trimmed(WithoutByteOrderMark(field.text)); }

  // Whether this line has the header's names in any order and case, or is the header of another export.
  bool LooksLikeHeader() const {
    const std::vector<CsvField>& fields = parsed_.fields;
    const std::vector<std::string>& names = layout_.names;
    if (names.size() < 2 || fields.size() < 2) return false;
    const std::string_view first = AsName(fields.front());
    if (plan_.is_export) {
      // An export puts a key that is "row" in quotes.
      return first == kRowColumn && !fields.front().quoted &&
             std::ranges::all_of(std::span(fields).subspan(1), [](const CsvField& field) {
               return field.text == kTimestampColumn || field.text.find(':') != std::string_view::npos;
             });
    }
    // Nearly every record ends here.
    if (std::ranges::none_of(names, [&](const std::string& name) { return SameInAnyCase(name, first); }))
      return false;
    const auto sorted = [](const auto& all, auto name_of) {
      std::vector<std::string> lower;
      lower.reserve(all.size());
      for (const auto& each : all) lower.push_back(absl::AsciiStrToLower(std::string(name_of(each))));
      std::ranges::sort(lower);
      return lower;
    };
    return sorted(fields, AsName) == sorted(names, std::identity());
  }

  // The records under another header would go into the wrong columns, so rejecting that line is not enough.
  Status CheckSameColumns() const {
    if (std::ranges::equal(parsed_.fields, layout_.names, SameInAnyCase, AsName)) return {};
    return Error(
        ErrorCode::kInvalidArgument,
        "{} line {}: a second header has other columns, or another order: {}. Import such files side "
        "by side, and not joined into one",
        layout_.file_name, parsed_.position.line, Shown(WithoutLineEnd(parsed_.text)));
  }

  bool CheckShape(std::string& problem) const {
    const std::vector<CsvField>& fields = parsed_.fields;
    const auto is_filled = [](const CsvField& field) { return !Trimmed(field.text).empty(); };
    if (layout_.checks_utf8 && !IsUtf8(parsed_.text)) {
      problem = kNotUtf8;
    } else if (!parsed_.problem.empty()) {
      problem = parsed_.problem;
    } else if (fields.size() < plan_.width || fields.size() > layout_.max_fields ||
               std::ranges::any_of(std::span(fields).subspan(plan_.width), is_filled)) {
      problem = fmt::format("{} where there should be {}: {}", Counted(fields.size(), "field"), plan_.width,
                            Shown(WithoutLineEnd(parsed_.text)));
    } else if (layout_.doubts_quotes && QuotesSwallowRecords()) {
      problem = fmt::format(
          "a quote opens here and closes in line {}, but these lines look like records of their own; pass "
          "--no-quotes if they are, or else --format csv",
          parsed_.position.line + CountLineEnds(WithoutLineEnd(parsed_.text)));
    }
    return problem.empty();
  }

  // Whether, but for its quotes, the lines in which a field begins and ends would each have all the fields.
  bool QuotesSwallowRecords() const {
    const std::vector<CsvField>& fields = parsed_.fields;
    const auto separators_in = [this](std::string_view text) {
      return static_cast<size_t>(std::ranges::count(text, layout_.dialect.separator));
    };
    for (size_t index = 0; index < fields.size(); ++index) {
      const std::string_view text = fields[index].text;
      const size_t first_break = fields[index].quoted ? text.find_first_of("\r\n") : std::string_view::npos;
      if (first_break != std::string_view::npos &&
          index + 1 + separators_in(text.substr(0, first_break)) == fields.size() &&
          separators_in(text.substr(text.find_last_of("\r\n"))) == index) {
        return true;
      }
    }
    return false;
  }

  void Convert(Record& record) {
    if (CsvField& last = parsed_.fields.back(); layout_.trims_line_ends && !last.quoted)
      last.text = last.text.substr(0, last.text.find_last_not_of(' ') + 1);
    record.row = Key();
    const Timestamp timestamp = plan_.timestamp_field ? ParseTimestamp(record.problem) : kLatestTimestamp;
    record.part = plan_.timestamp_field ? timestamp : 0;
    // Filling the cells in place is markedly faster than pushing each.
    record.cells.resize(plan_.columns.size());
    auto cell = record.cells.begin();
    for (const ColumnPlan::Column& column : plan_.columns) {
      if (!HasValue(column.field)) continue;
      cell->row = record.row;
      cell->family = column.family;
      cell->qualifier = column.qualifier;
      cell->timestamp = timestamp;
      cell->type = CellType::kPut;
      cell++->value = Value(column.field);
    }
    record.cells.erase(cell, record.cells.end());
  }

  // Empty if all of its parts are.
  std::string_view Key() {
    if (plan_.key_fields.size() == 1) return HasValue(plan_.key_fields[0]) ? Value(plan_.key_fields[0]) : "";
    key_.Truncate(0);
    for (const size_t field : plan_.key_fields) {
      if (HasValue(field)) key_.Append(Value(field));
      key_.Append({&kKeySeparator, 1});
    }
    return key_.view().substr(0, key_.size() == plan_.key_fields.size() ? 0 : key_.size() - 1);
  }

  Timestamp ParseTimestamp(std::string& problem) const {
    const std::string_view text = Trimmed(parsed_.fields[*plan_.timestamp_field].text);
    Timestamp timestamp = -1;
    if (std::from_chars(text.begin(), text.end(), timestamp).ptr != text.end() || timestamp < 0)
      problem = fmt::format("the timestamp {} is not a count of milliseconds", Shown(text));
    return timestamp;
  }

  bool HasValue(size_t index) const {
    const CsvField& field = parsed_.fields[index];
    if (field.text.empty()) return field.quoted && layout_.keeps_quoted_empty;
    return layout_.nulls.empty() || std::ranges::count(layout_.nulls, field.text) == 0;
  }

  std::string_view Value(size_t index) {
    const std::string_view text = parsed_.fields[index].text;
    return plan_.is_export ? UnescapeCsvField(text, unescaped_[index]) : text;
  }

  const CsvLayout& layout_;
  const ColumnPlan& plan_;
  const std::string_view header_;
  CsvParser parser_;
  const uint64_t end_;
  CsvRecord parsed_;
  ByteBuffer key_;
  std::vector<std::string> unescaped_;
};

class CsvInput final : public RecordFile {
 public:
  CsvInput(TextFile text, Position first_record, CsvLayout layout)
      : text_(std::move(text)), first_record_(first_record), layout_(std::move(layout)) {}

  Split Whole() const override { return {first_record_, text_.end}; }
  FileLayout Layout() const override { return {FileFormat::kCsv, Serialize(layout_)}; }
  Result<std::unique_ptr<RecordScanner>> Read(const Split& split) const override {
    BASALT_ASSIGN(TextWindow window, TextWindow::Open(text_, split.begin));
    return std::make_unique<CsvReader>(layout_, std::move(window), split.end);
  }
  std::string_view header() const override { return layout_.header; }
  bool RecordsAreVersions() const override { return layout_.plan.timestamp_field.has_value(); }

 private:
  const TextFile text_;
  const Position first_record_;
  const CsvLayout layout_;
};

// A separator or a space at the end of a line is a habit of the file only if all its first lines have one.
// Otherwise a surplus empty field is the trace of a separator within a value.
void LearnLineEnds(const CsvSample& sample, CsvLayout& layout) {
  size_t narrowest = sample.records.empty() ? 0 : SIZE_MAX;
  for (const SampledRecord& record : sample.records) {
    if (record.fields.size() >= layout.plan.width) narrowest = std::min(narrowest, record.fields.size());
  }
  layout.max_fields = std::max({layout.plan.width, sample.header ? sample.header->fields.size() : 0,
                                narrowest == layout.plan.width + 1 ? narrowest : 0});
  const auto ends_in_space = [](const SampledRecord& record) {
    return WithoutLineEnd(record.text).ends_with(' ');
  };
  layout.trims_line_ends =
      (!sample.header || ends_in_space(*sample.header)) && std::ranges::all_of(sample.records, ends_in_space);
}

void NoteHeader(const TextFile& text, const CsvSample& sample, const ColumnPlan& plan, Reporter& reporter) {
  if (!sample.above.empty()) {
    reporter.Note(fmt::format("{}: the header is in line {}; passing over {} above it, from {}", text.name,
                              sample.header->position.line, Counted(sample.above.size(), "line"),
                              Shown(WithoutLineEnd(sample.above.front().text))));
  }
  if (plan.respelled) {
    std::string names;
    for (const ColumnPlan::Column& column : plan.columns)
      names += (names.empty() ? "" : ",") + column.qualifier;
    reporter.Note(fmt::format("{}: the columns take the letter case of --key or of the table: {}", text.name,
                              Shown(names)));
  }
}

}  // namespace

Result<std::unique_ptr<RecordFile>> OpenCsv(const TextFile& text, Position from, const ReadOptions& options,
                                            char usual_separator, ColumnSpellings& spellings,
                                            Reporter& reporter) {
  BASALT_ASSIGN(const CsvSample sample, SampleCsv(text, from, options, usual_separator));
  CsvLayout layout{.file_name = text.name,
                   .dialect = sample.dialect,
                   .checks_utf8 = options.encoding != kRawBytes,
                   // Most programs that write tabs know nothing of quotes.
                   .doubts_quotes = sample.dialect.separator == '\t' && Lower(options.format) != "csv",
                   .nulls = options.nulls};
  if (!options.columns.empty()) {
    BASALT_ASSIGN(layout.plan, ColumnPlan::FromList(options));
    if (sample.header) {
      reporter.Note(fmt::format("{}: line {} repeats the names in --columns, and is passed over as a header",
                                text.name, sample.header->position.line));
    }
  } else if (sample.header) {
    const std::string place = fmt::format("{} line {}", text.name, sample.header->position.line);
    if (layout.checks_utf8 && !IsUtf8(sample.header->text))
      return Error(ErrorCode::kInvalidArgument, "{}: {}", place, kNotUtf8);
    BASALT_ASSIGN(layout.plan, ColumnPlan::FromHeader(*sample.header, options, spellings), place);
    layout.names = sample.header->fields;
    // A program that has put the whole header in quotes has done so to the missing values too.
    layout.keeps_quoted_empty =
        layout.plan.is_export && !sample.header->quoted[layout.plan.key_fields.front()];
  }
  LearnLineEnds(sample, layout);
  if (sample.header) {
    NoteHeader(text, sample, layout.plan, reporter);
    layout.header = sample.header->text;
    from = sample.header->next;
  } else {
    from = sample.records.empty() ? Position{text.end} : sample.records.front().position;
  }
  return std::make_unique<CsvInput>(text, from, std::move(layout));
}

Result<std::unique_ptr<RecordFile>> ReopenCsv(const TextFile& text, std::string_view details) {
  BASALT_ASSIGN(CsvLayout layout, Deserialize<CsvLayout>(details));
  return std::make_unique<CsvInput>(text, Position{text.begin}, std::move(layout));
}

}  // namespace basalt::mapreduce
