#include "mapreduce/transfer/import.h"

#include <filesystem>

#include "common/errors.h"
#include "common/spelling.h"
#include "mapreduce/formats/open_input.h"
#include "mapreduce/io/output_file.h"
#include "mapreduce/transfer/load.h"
#include "mapreduce/transfer/survey.h"
#include "mapreduce/transfer/target_table.h"

namespace basalt::mapreduce {
namespace {

constexpr uint64_t kProblemsShown = 20;

// The rejected records as they were, under their header, so that the file can be corrected and imported.
class RejectsFile {
 public:
  explicit RejectsFile(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  Status Add(std::string_view header, std::string_view record) {
    if (header != std::exchange(header_, header)) AddLine(header);
    AddLine(record);
    return pending_.size() < kPendingBytes ? Status() : file_->Append(std::exchange(pending_, {}));
  }

  Status Commit() {
    BASALT_TRY(file_->Append(pending_));
    return file_->Close();
  }

 private:
  static constexpr size_t kPendingBytes = 256 << 10;

  void AddLine(std::string_view line) {
    pending_ += line;
    if (!line.ends_with('\n') && !line.ends_with('\r')) pending_ += '\n';
  }

  std::unique_ptr<OutputFile> file_;
  std::string_view header_;
  std::string pending_;
};

Result<std::optional<RejectsFile>> OpenRejects(Files& files, const std::string& path,
                                               const std::vector<std::string>& inputs) {
  if (path.empty()) return std::optional<RejectsFile>();
  BASALT_ASSIGN(const Location location, files.Locate(path));
  for (const std::string& input : inputs) {
    if (std::error_code unused;
        location.path == input ||
        std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, unused))
      return Error(ErrorCode::kInvalidArgument, "the rejects file {} would replace an input", path);
  }
  BASALT_ASSIGN(std::unique_ptr<OutputFile> file, OutputFile::Create(files, path));
  return std::optional<RejectsFile>(std::move(file));
}

Result<std::vector<std::string>> ListInputs(Environment& environment, const std::vector<std::string>& paths) {
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    BASALT_ASSIGN(const std::vector<std::string> files,
                  environment.files().List({path}, &environment.reporter()));
    if (files.empty()) return Error(ErrorCode::kNotFound, "the folder {} has no file to read", path);
    all.insert(all.end(), files.begin(), files.end());
  }
  return all;
}

Result<std::vector<Input>> OpenInputs(Environment& environment, const std::vector<std::string>& files,
                                      const ImportOptions& options, const TargetTable& table) {
  BASALT_ASSIGN(ColumnSpellings spellings, table.ReadSpellings());
  const auto spool = std::make_shared<ScratchFile>();
  Reporter& reporter = environment.reporter();
  std::vector<Input> inputs;
  for (const std::string& path : files) {
    BASALT_ASSIGN(TextFile text,
                  PrepareText(environment.files(), path, options.read.encoding, spool, reporter));
    BASALT_ASSIGN(std::unique_ptr<RecordFile> format, OpenInput(text, options.read, spellings, reporter));
    if (!options.rejects_path.empty() && format->Layout().format == FileFormat::kHBaseExport)
      return Error(ErrorCode::kUnsupported, "--rejects is for text, and {} is an export of HBase", text.name);
    inputs.push_back({std::move(text), std::move(format)});
  }
  return inputs;
}

// Notes the first rejected records. With a rejects file it puts all of them there, and takes their cells out
// of the summary.
Status Review(const Survey& survey, std::optional<RejectsFile>& rejects, ImportSummary& summary,
              Reporter& reporter) {
  const uint64_t count = summary.rejected;
  const uint64_t wanted = rejects ? count : std::min(count, kProblemsShown);
  uint64_t seen = 0;
  BASALT_TRY(
      survey.VisitProblems([&](const Input& input, const Record& record, bool is_repeat) -> Result<bool> {
        if (++seen <= kProblemsShown)
          reporter.Note(fmt::format("{} line {}: {}", input.text.name, record.line, record.problem));
        if (rejects) BASALT_TRY(rejects->Add(input.format->header(), record.text));
        if (is_repeat) summary.cells -= record.cells.size();
        return seen < wanted;
      }));
  if (count > kProblemsShown)
    reporter.Note(fmt::format("and {}", Counted(count - kProblemsShown, "more record")));
  return {};
}

Status Refusal(uint64_t bad, uint64_t repeated) {
  const std::string bad_lines = Counted(bad, "bad line");
  const std::string repeats = Counted(repeated, "record") + " with a key that is not unique";
  if (repeated == 0) {
    return Error(
        ErrorCode::kInvalidArgument,
        "nothing was written, because of {}. --rejects FILE sets such lines aside and imports the rest",
        bad_lines);
  }
  return Error(
      ErrorCode::kInvalidArgument,
      "nothing was written, because of {}. Add columns to --key, let later records win with --overwrite, "
      "or set them aside with --rejects FILE",
      bad == 0 ? repeats : fmt::format("{} and {}", bad_lines, repeats));
}

}  // namespace

Result<ImportSummary> Import(const RunOptions& run, const ImportOptions& options) {
  BASALT_TRY(ValidateFamilyName(options.read.family), "--family");
  Environment environment(run);
  BASALT_ASSIGN(const Client client, environment.client());
  BASALT_ASSIGN(const std::vector<std::string> files, ListInputs(environment, options.paths));
  BASALT_ASSIGN(std::optional<RejectsFile> rejects,
                OpenRejects(environment.files(), options.rejects_path, files));
  BASALT_ASSIGN(const TargetTable target, TargetTable::Find(client, options.table));
  BASALT_ASSIGN(const std::vector<Input> inputs, OpenInputs(environment, files, options, target));

  Survey survey(inputs, options, run.memory_bytes / 2);
  BASALT_TRY(survey.Run(environment.reporter()));
  const uint64_t refused_repeats = options.overwrite ? 0 : survey.repeated_keys();
  ImportSummary summary{.files = files.size(),
                        .bytes = survey.needs().bytes,
                        .records = survey.needs().records - refused_repeats,
                        .cells = survey.needs().cells,
                        .rejected = survey.bad_records() + refused_repeats,
                        .overwriting = survey.repeated_keys() - refused_repeats};
  if (summary.rejected > 0) {
    BASALT_TRY(Review(survey, rejects, summary, environment.reporter()));
    if (!rejects) return Refusal(survey.bad_records(), refused_repeats);
  }
  BASALT_TRY(target.CheckFit(survey.needs(), options.overwrite));
  for (const Input& input : inputs) BASALT_TRY(input.text.open().status(), "nothing was written");
  if (rejects) BASALT_TRY(rejects->Commit());

  bool has_begun = false;
  const auto begin = [&](Environment& /*of_the_job*/) -> Status {
    BASALT_ASSIGN(summary.new_regions, target.CreateIfMissing(survey.needs(), options));
    has_begun = true;
    return {};
  };
  const Status loaded = options.dry_run ? begin(environment) : Load(run, options, survey, begin);
  BASALT_TRY(has_begun ? loaded.While("the import stopped part of the way, and can be run again") : loaded);
  return summary;
}

}  // namespace basalt::mapreduce
