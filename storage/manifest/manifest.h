#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/region_info.h"
#include "common/mutation.h"
#include "common/table_schema.h"
#include "storage/layout.h"
#include "storage/stored_cell.h"

namespace basalt::storage {

// The rows of a store file that count. After a split, two regions hold slices of one file.
struct SliceRecord {
  FileId file;
  RowRange rows;

  bool operator==(const SliceRecord&) const = default;
};

// Slices in row order that do not overlap.
using RunRecord = std::vector<SliceRecord>;

// A write that must not be applied again if its client repeats it.
struct NonceRecord {
  Nonce nonce;
  uint64_t row_hash = 0;
  Timestamp applied_at = 0;
  std::string result;  // The cells that it answered with.

  bool operator==(const NonceRecord&) const = default;
};

// The nonces that were applied in about one second, 16 bytes for each.
struct NonceBatch {
  Timestamp started_at = 0;
  std::string keys;

  bool operator==(const NonceBatch&) const = default;
};

// The truth about a region: a file that it does not name holds none of the region's data.
struct Manifest {
  uint64_t number = 0;
  Epoch epoch = 0;
  // The server whose log holds the edits after `flushed_sequence`. Empty once the region is closed.
  std::string log;
  SequenceId flushed_sequence = 0;
  // A read point below this one would miss versions that flushes and compactions have dropped.
  SequenceId intact_sequence = 0;
  Timestamp last_major_compaction = 0;
  // The region's clock, which never goes back.
  Timestamp last_stamp = 0;
  // Each family's runs, newest first.
  std::map<FamilyId, std::vector<RunRecord>> stores;
  // Files that were replaced but still have readers.
  std::vector<FileId> pinned_files;
  // The region's files of this epoch with this number or a higher one may still be being written.
  uint64_t first_unfinished_file = 0;
  // Both oldest first. Answers are large, so the second reaches much further back.
  std::vector<NonceRecord> nonces;
  std::vector<NonceBatch> spent_nonces;

  // The files in `stores` and the pinned ones.
  std::vector<FileId> NamedFiles() const;
  bool operator==(const Manifest&) const = default;
};

// The region's newest manifest, or nothing if it has none. Safe while the owner commits.
Result<std::optional<Manifest>> LoadManifest(FileSystem& file_system, const Layout& layout,
                                             std::string_view region);
// For a region that must have one.
Result<Manifest> LoadExistingManifest(FileSystem& file_system, const Layout& layout, std::string_view region);
Status MissingManifest(const Layout& layout, std::string_view region);

// Makes `manifest`, whose number follows the newest, durable. kFenced means that `server` must not go on: it
// has been fenced, another has committed first, or it cannot tell whether the manifest took effect. After any
// other error nothing has changed.
Status CommitManifest(FileSystem& file_system, const Layout& layout, std::string_view server,
                      std::string_view region, const Manifest& manifest);

}  // namespace basalt::storage
