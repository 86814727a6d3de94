#include "mapreduce/transfer/survey.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/errors.h"
#include "common/mutation.h"
#include "common/spelling.h"
#include "mapreduce/io/text.h"

namespace basalt::mapreduce {
namespace {

constexpr size_t kSampleKeys = 4096;
constexpr size_t kSampleKeyBytes = 256;
constexpr uint64_t kMinRecordsPerRange = 100;
constexpr uint64_t kRecordsPerReport = 4096;
constexpr uint64_t kRecordsPerLookAtColumns = 61;
// What a server counts for a cell beside its row, family, qualifier and value.
constexpr size_t kCellOverheadBytes = 24;

// Numbers as bytes that sort in their order.
template <size_t kCount>
class Words {
 public:
  explicit Words(const std::array<uint64_t, kCount>& words) {
    char* to = bytes_.data();
    for (const uint64_t word : words) to = PutBigEndian(to, word);
  }
  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::array<char, kCount * sizeof(uint64_t)> bytes_;
};

uint64_t WordOf(std::string_view words, size_t index = 0) {
  return LoadBigEndian<uint64_t>(words.data() + (index * sizeof(uint64_t)));
}

}  // namespace

std::vector<std::string> TableNeeds::EvenCuts(uint64_t ranges) const {
  ranges = std::min(ranges, records / kMinRecordsPerRange);
  std::vector<std::string> cuts;
  for (uint64_t range = 1; range < ranges; ++range) {
    const std::string& key = key_sample[range * key_sample.size() / ranges];
    if (key != (cuts.empty() ? key_sample.front() : cuts.back())) cuts.push_back(key);
  }
  return cuts;
}

// Gathers what must be known of the good records together.
class Survey::Collector {
 public:
  Collector(TableNeeds& needs, size_t memory_bytes) : needs_(needs), hashes_(memory_bytes) {}

  Status Add(const Record& record, uint64_t place) {
    const XXH128_hash_t hash = XXH3_128bits(record.row.data(), record.row.size());
    // The keys with the lowest hashes are a fair sample, whatever the order of the file.
    if (sample_.size() < kSampleKeys || hash.low64 < sample_limit_) {
      sample_.emplace(hash.low64, record.row.substr(0, kSampleKeyBytes));
      if (sample_.size() > kSampleKeys) sample_.erase(std::prev(sample_.end()));
      sample_limit_ = sample_.rbegin()->first;
    }
    CountVersions(record, hash.low64);
    ++needs_.records;
    needs_.cells += record.cells.size();
    // With 128 bits, equal hashes mean equal keys: among 1e12 records the chance of a false alarm is 1e-15.
    return hashes_.Add(Words<2>({hash.low64, hash.high64 ^ record.part}).view(), Words<1>({place}).view());
  }

  // Returns the most records that one row has, repeats aside.
  Result<uint64_t> FindRepeats(const Survey& survey,
                               absl::FunctionRef<Status(uint64_t place, uint64_t first_place)> on_repeat) {
    for (auto& [hash, key] : sample_) needs_.key_sample.push_back(std::move(key));
    std::ranges::sort(needs_.key_sample);

    BASALT_TRY(hashes_.Finish());
    Merger sorted = hashes_.Read();
    std::array<uint64_t, 2> hash{};
    uint64_t first_place = 0;
    uint64_t of_row = 0;
    uint64_t most = 0;
    std::set<const Input*> files_of_row;
    while (sorted.Next()) {
      const auto before = std::exchange(hash, {WordOf(sorted.key(), 0), WordOf(sorted.key(), 1)});
      if (most > 0 && hash == before) {
        BASALT_TRY(on_repeat(WordOf(sorted.value()), first_place));
        continue;
      }
      const uint64_t place_before = std::exchange(first_place, WordOf(sorted.value()));
      of_row = hash[0] == before[0] ? of_row + 1 : 1;
      most = std::max(most, of_row);
      if (of_row == 1) continue;
      if (of_row == 2) files_of_row = {survey.PieceAt(place_before).input};
      files_of_row.insert(survey.PieceAt(first_place).input);
      needs_.files_per_row = std::max<uint64_t>(needs_.files_per_row, files_of_row.size());
    }
    BASALT_TRY(sorted.status());
    return most;
  }

 private:
  void CountVersions(const Record& record, uint64_t row) {
    const CellView* previous = nullptr;
    for (const CellView& cell : record.cells) {
      if (versions_ == nullptr || cell.family != family_) {
        family_ = cell.family;
        versions_ = &needs_.versions_by_family.try_emplace(family_, 1).first->second;
        previous = nullptr;
        last_row_.reset();
      }
      if (cell.type != CellType::kPut) continue;
      // The versions of a column may go on in the next line of a wide row.
      const bool is_older =
          cell.timestamp != kLatestTimestamp &&
          (previous != nullptr ? previous->qualifier == cell.qualifier
                               : record.part != 0 && last_row_ == row && last_qualifier_ == cell.qualifier);
      run_ = is_older ? run_ + 1 : 1;
      *versions_ = std::max(*versions_, run_);
      previous = &cell;
    }
    if (previous == nullptr || previous->timestamp == kLatestTimestamp) return;
    last_row_ = row;
    last_qualifier_ = previous->qualifier;
  }

  TableNeeds& needs_;
  ExternalSort hashes_;
  std::map<uint64_t, std::string> sample_;
  uint64_t sample_limit_ = 0;

  std::string family_;
  uint64_t* versions_ = nullptr;  // Of family_.
  uint64_t run_ = 0;
  std::optional<uint64_t> last_row_;
  std::string last_qualifier_;
};

Status Survey::Run(Reporter& reporter) {
  for (const Input& input : inputs_) {
    const Split whole = input.format->Whole();
    needs_.bytes += whole.end - whole.begin.offset;
  }
  Collector collector(needs_, memory_bytes_);
  for (const Input& input : inputs_) BASALT_TRY(RunOn(input, collector, reporter));

  const auto keep = [this](uint64_t place, uint64_t first_place) {
    ++repeated_keys_;
    return options_.overwrite ? Status()
                              : repeats_.Add(Words<1>({place}).view(), Words<1>({first_place}).view());
  };
  BASALT_ASSIGN(const uint64_t records_per_row, collector.FindRepeats(*this, keep));
  if (std::ranges::any_of(inputs_, [](const Input& input) { return input.format->RecordsAreVersions(); })) {
    for (auto& [family, versions] : needs_.versions_by_family) versions = std::max(versions, records_per_row);
    // That has counted the records of all the files.
    needs_.files_per_row = 1;
  }
  return repeats_.Finish();
}

Status Survey::RunOn(const Input& input, Collector& collector, Reporter& reporter) {
  const Split whole = input.format->Whole();
  BASALT_ASSIGN(const std::unique_ptr<RecordScanner> reader, input.format->Read(whole));
  pieces_.push_back({&input, whole, lines_});
  uint64_t piece_bytes = 0;
  uint64_t valueless = 0;
  uint64_t first_valueless = 0;
  Record record;
  for (uint64_t count = 0;; ++count) {
    BASALT_ASSIGN(const bool found, reader->Next(record));
    if (!found) {
      if (count == 0) reporter.Note(fmt::format("{} has no records", input.text.name));
      break;
    }
    CheckLimits(record, options_.max_cell_bytes);
    if (!record.problem.empty()) {
      ++bad_records_;
    } else if (!record.cells.empty()) {
      BASALT_TRY(collector.Add(record, lines_ + record.line));
      if (pieces_.back().records++ % kRecordsPerLookAtColumns == 0) packer_.Learn(record.cells);
    } else if (valueless++ == 0) {
      first_valueless = record.line;
    }

    bytes_read_ += record.text.size();
    piece_bytes += record.text.size();
    if (const auto cut = piece_bytes >= options_.split_bytes ? reader->SplitPoint() : std::nullopt) {
      pieces_.back().split.end = cut->offset;
      pieces_.push_back({&input, {*cut, whole.end}, lines_});
      piece_bytes = 0;
    }
    if (count % kRecordsPerReport == 0) {
      reporter.Progress({"Checking", static_cast<double>(bytes_read_) / static_cast<double>(needs_.bytes),
                         needs_.records, "record"});
    }
  }
  if (valueless > 0) {
    reporter.Note(fmt::format("{}: no row for {} with a key but no value, the first in line {}",
                              input.text.name, Counted(valueless, "record"), first_valueless));
  }
  lines_ += record.line;
  return {};
}

void CheckLimits(Record& record, uint64_t max_cell_bytes) {
  if (!record.problem.empty()) return;
  if (record.row.empty()) {
    record.problem = "the key is empty";
  } else if (record.row.size() > kMaxRowBytes) {
    record.problem =
        fmt::format("the key has {} bytes, and the limit is {}", record.row.size(), kMaxRowBytes);
  } else if (max_cell_bytes > 0) {
    for (const CellView& cell : record.cells) {
      const size_t bytes = kCellOverheadBytes + record.row.size() + cell.family.size() +
                           cell.qualifier.size() + cell.value.size();
      if (bytes <= max_cell_bytes) continue;
      record.problem = fmt::format("the cell {} has {} bytes, and hbase.client.keyvalue.maxsize allows {}",
                                   Shown(cell.qualifier), bytes, max_cell_bytes);
    }
  }
}

Status Survey::VisitProblems(Visitor visit) const {
  Merger repeats = repeats_.Read();
  bool has_repeat = repeats.Next();
  Record record;
  for (const Piece& piece : pieces_) {
    BASALT_ASSIGN(const std::unique_ptr<RecordScanner> reader, piece.input->format->Read(piece.split));
    while (true) {
      BASALT_ASSIGN(const bool found, reader->Next(record));
      if (!found) break;
      CheckLimits(record, options_.max_cell_bytes);
      const bool is_repeat = has_repeat && WordOf(repeats.key()) == piece.lines_before + record.line;
      if (is_repeat) {
        record.problem = DescribeRepeat(piece, record, WordOf(repeats.value()));
        has_repeat = repeats.Next();
      }
      if (record.problem.empty()) continue;
      BASALT_ASSIGN(const bool goes_on, visit(*piece.input, record, is_repeat));
      if (!goes_on) return {};
    }
  }
  return repeats.status();
}

const Survey::Piece& Survey::PieceAt(uint64_t place) const {
  return *std::prev(std::ranges::lower_bound(pieces_, place, {}, &Piece::lines_before));
}

std::string Survey::DescribeRepeat(const Piece& piece, const Record& record, uint64_t first_place) const {
  const Piece& first = PieceAt(first_place);
  return fmt::format("the key {} is not unique: {}line {} has it too", Shown(record.row),
                     first.input == piece.input ? "" : first.input->text.name + " ",
                     first_place - first.lines_before);
}

}  // namespace basalt::mapreduce
