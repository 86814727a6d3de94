#include "mapreduce/transfer/unload.h"

#include "basalt/filter.h"
#include "basalt/mapreduce/table_formats.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "mapreduce/formats/json_output.h"
#include "mapreduce/io/destinations.h"
#include "mapreduce/transfer/recipe.h"
#include "mapreduce/transfer/row_counter.h"

namespace basalt::mapreduce {
namespace {

// As many as a spreadsheet has.
constexpr size_t kMaxCsvColumns = 16'384;
constexpr size_t kPieceBytes = 256 << 10;
// A task tells of a new column by a counter of this name, with the serialized column after it.
constexpr std::string_view kNewColumnCounter = "new column ";

class RowTextWriter final : public RecordWriter<RowKey, Row> {
 public:
  RowTextWriter(std::unique_ptr<RowWriter> rows, std::unique_ptr<ByteWriter> part)
      : rows_(std::move(rows)), part_(std::move(part)) {}

  Status Write(const RowKey& /*key*/, const Row& row) override {
    BASALT_TRY(rows_->Add(row, text_));
    if (text_.size() < kPieceBytes) return {};
    BASALT_TRY(part_->Append(text_.view()));
    text_.Truncate(0);
    return {};
  }

  Status Close() override {
    rows_->Finish(text_);
    BASALT_TRY(part_->Append(text_.view()));
    return part_->Close();
  }

 private:
  const std::unique_ptr<RowWriter> rows_;
  const std::unique_ptr<ByteWriter> part_;
  ByteBuffer text_;
};

// CSV or JSON lines, with all the parts in one file.
struct RowTextFormat {
  FileFormat format;
  CsvShape shape;
  ByteWriter* file;  // A task on Hadoop has none.

  Result<std::unique_ptr<Destination>> Begin(Environment& /*environment*/) const {
    return PartsJoinedInto(*file);
  }

  template <typename K, typename V>
  Result<std::unique_ptr<RecordWriter<K, V>>> Open(Task& task) const {
    BASALT_ASSIGN(auto part, task.CreatePart());
    if (!IsDelimited(format))
      return std::make_unique<RowTextWriter>(std::make_unique<JsonWriter>(), std::move(part));
    const auto note_column = [&task, count = size_t{0}](const CellView& cell) mutable {
      const std::string name =
          std::string(kNewColumnCounter) + Serialize(std::pair(cell.family, cell.qualifier));
      return task.counter(name)++ == 0 ? CheckCsvWidth(++count) : Status();
    };
    return std::make_unique<RowTextWriter>(std::make_unique<CsvWriter>(shape, note_column), std::move(part));
  }
};

Job UnloadJob(const UnloadSpec& spec, ByteWriter* file) {
  const ExportOptions& options = spec.options;
  const auto rows =
      From(TableInputFormat(options.table, ScanOf(spec))).Map<RowKey, Row>(RowCounter<RowKey>());
  if (spec.only_counts)
    return rows.To(NullOutputFormat()).Named("rowcount " + options.table).Showing("Counting");
  Job job = spec.format == FileFormat::kHBaseExport ? rows.To(SequenceFileOutputFormat(options.path))
                                                    : rows.To(RowTextFormat{spec.format, spec.shape, file});
  return job.Named("export " + options.table).Showing("Exporting");
}

}  // namespace

std::pair<std::string, std::optional<std::string>> ParseColumnChoice(const std::string& spelled) {
  const std::string column = FromPrintable(spelled);
  const size_t colon = column.find(':');
  if (colon == std::string::npos) return {column, std::nullopt};
  return {column.substr(0, colon), column.substr(colon + 1)};
}

Scan ScanOf(const UnloadSpec& spec) {
  const ExportOptions& options = spec.options;
  Scan scan;
  scan.From(FromPrintable(options.start_row)).Until(FromPrintable(options.stop_row));
  scan.Prefix(FromPrintable(options.prefix)).During(options.time_range).CacheBlocks(false);
  scan.Versions(spec.versions)
      .Raw(options.raw)
      .AllowPartialRows(spec.only_counts || !IsDelimited(spec.format));
  if (options.limit) scan.Limit(*options.limit);
  for (const std::string& spelled : options.columns) {
    if (const auto [family, qualifier] = ParseColumnChoice(spelled); qualifier) {
      scan.Column(family, *qualifier);
    } else {
      scan.Family(family);
    }
  }
  if (!options.filter.empty()) {
    scan.Where(options.filter);
  } else if (spec.only_counts) {
    // A user's filter may need the cells that these would hide from it.
    scan.Where(FirstKeyOnlyFilter{}).Where(KeyOnlyFilter{});
  }
  return scan;
}

Status CheckCsvWidth(size_t columns) {
  if (columns < kMaxCsvColumns) return {};
  return Error(ErrorCode::kUnsupported,
               "the rows have more than {}, too many for CSV; choose some with --columns, or write .jsonl",
               Counted(kMaxCsvColumns - 1, "column"));
}

Result<Unloaded> Unload(const RunOptions& run, const UnloadSpec& spec, ByteWriter* file) {
  BASALT_ASSIGN(Counters counters, RunWithRecipe(UnloadJob(spec, file), run, Recipe::Kind::kUnload, spec));
  Unloaded unloaded{static_cast<uint64_t>(counters[kRowsCounter]),
                    static_cast<uint64_t>(counters[kCellsCounter])};
  for (const auto& [name, count] : counters) {
    if (!name.starts_with(kNewColumnCounter)) continue;
    BASALT_ASSIGN(unloaded.new_columns.emplace_back(),
                  Deserialize<ColumnName>(name.substr(kNewColumnCounter.size())));
  }
  return unloaded;
}

Result<Job> DescribeUnload(std::string_view spec) {
  BASALT_ASSIGN(const UnloadSpec parsed, Deserialize<UnloadSpec>(spec));
  return UnloadJob(parsed, nullptr);
}

}  // namespace basalt::mapreduce
