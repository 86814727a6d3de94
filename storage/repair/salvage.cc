#include "storage/repair/salvage.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "storage/manifest/manifest.h"
#include "storage/region/edit.h"
#include "storage/storefile/run.h"
#include "storage/storefile/store_file_writer.h"
#include "storage/verify.h"
#include "storage/wal/log.h"
#include "storage/wal/log_reader.h"

namespace basalt::storage {
namespace {

constexpr uint64_t kMostQueuedBytes = 16 << 20;

struct Patient {
  const RegionInfo& info;
  std::string name;
  Manifest manifest;
  // The highest number of a file that it named, which may be missing.
  uint64_t last_named_file = 0;
  // If there is any, the manifest has changed.
  std::vector<std::string> losses;
};

bool IsDamage(const Status& status) { return status.code() == ErrorCode::kCorruption; }

// The last row of the block that `row` would be in, or of its whole partition if that cannot be read.
std::string EndOfBlockReaching(const StoreFile& file, std::string_view row) {
  const size_t index = file.top_index().Find(row, {});
  if (index == file.top_index().size()) return std::string(row);
  ReadContext context;
  const IndexBlock partition = file.ReadPartition(index, context);
  const size_t block = partition.Find(row, {});
  return std::string(block < partition.size() ? partition[block].row : file.top_index()[index].row);
}

class Salvage {
 public:
  Salvage(FileSystem& file_system, const Layout& layout, const std::string& server)
      : file_system_(file_system), layout_(layout), server_(server) {}

  Status LoadManifestOf(Patient& patient) {
    Result<std::optional<Manifest>> loaded = LoadManifest(file_system_, layout_, patient.name);
    if (!IsDamage(loaded.status())) BASALT_TRY(loaded.status());
    if (std::optional<Manifest> manifest = loaded.ok() ? *std::move(loaded) : std::nullopt) {
      patient.manifest = *std::move(manifest);
      return {};
    }
    // Only the manifest knows which files count, in which order and for which family.
    patient.losses.push_back(
        fmt::format("all of its rows, as {} holds no sound manifest", layout_.RegionFolder(patient.name)));
    BASALT_TRY(file_system_.CreateFolder(layout_.RegionFolder(patient.name)));
    BASALT_ASSIGN(const auto entries, file_system_.List(layout_.RegionFolder(patient.name)));
    for (const FolderEntry& entry : entries)
      patient.manifest.number =
          std::max(patient.manifest.number, Layout::ParseManifestName(entry.name).value_or(0));
    return {};
  }

  Status SaveFiles(Patient& patient) {
    for (const FileId& file : patient.manifest.NamedFiles())
      patient.last_named_file = std::max(patient.last_named_file, file.number);
    for (auto& [family, runs] : patient.manifest.stores) {
      for (RunRecord& run : runs) {
        for (const SliceRecord& slice : std::exchange(run, {})) BASALT_TRY(SaveSlice(patient, slice, run));
      }
      std::erase_if(runs, [](const RunRecord& run) { return run.empty(); });
    }
    return patient.losses.empty() ? Status() : file_system_.SyncFolder(layout_.RegionFolder(patient.name));
  }

  // For all regions whose manifests name the log of `dead_server`.
  Status SaveEdits(const std::string& dead_server, const std::vector<Patient*>& patients, Log& log) {
    LastEdits last_edits;
    for (const Patient* patient : patients) last_edits[patient->name] = patient->manifest.flushed_sequence;
    LastEdits verified_edits = last_edits;
    Status verified = VerifyLog(file_system_, layout_, dead_server, verified_edits);
    if (!IsDamage(verified)) return verified;

    BASALT_ASSIGN(const std::string folder, FindLogFolder(file_system_, layout_, dead_server));
    Edit edit;
    const auto copy = [&](std::string_view record) -> Status {
      const auto last = last_edits.find(Edit::RegionOf(record));
      if (last == last_edits.end() || !edit.Decode(record).ok() || edit.sequence <= last->second) return {};
      // This closes the gaps in the chain of edits.
      edit.previous_logged = std::exchange(last->second, edit.sequence);
      const LogPosition end = log.Append(edit.MaxEncodedSize(), [&](char* out) { return edit.Encode(out); });
      return log.queued_bytes() > kMostQueuedBytes ? log.Wait({.written = end}) : Status();
    };
    const Status read = ReadDamagedLog(file_system_, folder, copy, [](const LogDamage&) { return Status(); });
    if (!IsDamage(read) && read.code() != ErrorCode::kNotFound) BASALT_TRY(read);
    for (Patient* patient : patients) {
      patient->manifest.log = server_;
      patient->losses.push_back(fmt::format("any unflushed writes {}, as {}",
                                            read.ok() ? "in the damaged places" : "in that log",
                                            (read.ok() ? verified : read).message()));
    }
    return {};
  }

 private:
  // Adds the slice to `run`, or else a copy of what can be read of it.
  Status SaveSlice(Patient& patient, const SliceRecord& slice, RunRecord& run) {
    const auto file = StoreFile::Open(file_system_, layout_.StoreFilePath(slice.file), no_cache_);
    Status verified = file.ok() ? (*file)->VerifyBlocks() : file.status();
    if (verified.ok()) run.push_back(slice);
    if (!IsDamage(verified)) return verified;
    if (!file.ok()) {
      NoteLostRows(patient, slice.rows, verified);
      return {};
    }

    BASALT_ASSIGN(const FileId id, NewFileId(patient));
    BASALT_ASSIGN(auto output, file_system_.Create(layout_.StoreFilePath(id)));
    StoreFileWriter writer(std::move(output), {.written_at = (*file)->summary().written_at});
    const size_t earlier_losses = patient.losses.size();
    BASALT_ASSIGN(const bool has_rows, CopyRows(patient, Run({{slice.file, *file, slice.rows}}), writer));
    if (patient.losses.size() == earlier_losses)
      patient.losses.push_back("nothing, though " + verified.message());
    if (!has_rows) return file_system_.Remove(layout_.StoreFilePath(id));
    run.push_back({id, slice.rows});
    return writer.Finish();
  }

  // Returns whether it has copied any.
  static Result<bool> CopyRows(Patient& patient, const Run& source, StoreFileWriter& writer) {
    const Slice& slice = source.slices().front();
    bool has_rows = false;
    for (std::string next = slice.rows.start; slice.rows.Contains(next);) {
      ReadContext context;
      const std::unique_ptr<Cursor> cursor = source.NewCursor(context, false);
      std::optional<std::string> torn_row;
      for (cursor->SeekRow(next); context.status.ok() && cursor->has_cell(); cursor->NextRow()) {
        has_rows = true;
        const std::string row(cursor->row());
        next = RowAfter(row);
        for (writer.BeginRow(row); cursor->has_cell(); cursor->NextCell()) writer.Add(cursor->cell());
        if (context.status.ok()) continue;
        torn_row = row;
        break;
      }
      if (context.status.ok()) break;
      if (!IsDamage(context.status)) return context.status;
      // After a row that broke off, the next try shows whether the damage goes on.
      const RowRange lost = torn_row ? RowRange{*torn_row, next}
                                     : RowRange{next, RowAfter(EndOfBlockReaching(*slice.file, next))};
      NoteLostRows(patient, lost, context.status);
      next = lost.end;
    }
    return has_rows;
  }

  static void NoteLostRows(Patient& patient, const RowRange& rows, const Status& cause) {
    patient.losses.push_back(fmt::format("one file's cells from row '{}' to before '{}', as {}",
                                         ToPrintable(rows.start), ToPrintable(rows.end), cause.message()));
  }

  // The epoch is over, so no server will use its numbers.
  Result<FileId> NewFileId(Patient& patient) {
    for (Manifest& manifest = patient.manifest;;) {
      FileId id{patient.name, manifest.epoch, manifest.first_unfinished_file++};
      BASALT_ASSIGN(const bool is_taken, file_system_.Exists(layout_.StoreFilePath(id)));
      if (!is_taken && id.number > patient.last_named_file) return id;
    }
  }

  FileSystem& file_system_;
  const Layout& layout_;
  const std::string& server_;
  const std::shared_ptr<BlockCache> no_cache_ = std::make_shared<BlockCache>(0);
};

}  // namespace

Status SalvageRegions(FileSystem& file_system, const Layout& layout, const std::string& server,
                      const std::vector<RegionInfo>& regions,
                      absl::FunctionRef<void(const RegionInfo&, const std::string& loss)> on_loss) {
  BASALT_TRY(file_system.CreateFolder(layout.LogFolder(server)));
  Salvage salvage(file_system, layout, server);
  std::vector<Patient> patients;
  patients.reserve(regions.size());
  std::map<std::string, std::vector<Patient*>> by_log;
  for (const RegionInfo& region : regions) {
    Patient& patient = patients.emplace_back(Patient{region, region.EncodedName()});
    BASALT_TRY(salvage.LoadManifestOf(patient));
    BASALT_TRY(salvage.SaveFiles(patient));
    if (!patient.manifest.log.empty()) by_log[patient.manifest.log].push_back(&patient);
  }
  BASALT_ASSIGN(std::unique_ptr<Log> log, Log::Create(file_system, layout.LogFolder(server), {}));
  for (const auto& [dead_server, users] : by_log) BASALT_TRY(salvage.SaveEdits(dead_server, users, *log));
  BASALT_TRY(log->Wait({.synced = log->end()}));
  log.reset();

  // Until here nothing that a manifest names has changed, so a salvage that is cut short can be repeated.
  for (Patient& patient : patients) {
    if (patient.losses.empty()) continue;
    ++patient.manifest.number;
    BASALT_TRY(CommitManifest(file_system, layout, server, patient.name, patient.manifest));
    for (const std::string& loss : patient.losses) on_loss(patient.info, loss);
  }
  return FenceServer(file_system, layout, server);
}

}  // namespace basalt::storage
