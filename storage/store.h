#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/table_schema.h"
#include "storage/memstore/memstore.h"
#include "storage/storefile/run.h"

namespace basalt::storage {

// A store with more runs than this is compacted whatever their sizes.
inline constexpr size_t kMaxRuns = 8;

// Where one family of a region has its cells at one moment.
struct Store {
  FamilyId id = 0;
  std::string family;
  FamilySettings settings;
  std::shared_ptr<Memstore> active;
  // Being flushed.
  std::vector<std::shared_ptr<const Memstore>> frozen;
  Runs runs;

  // Cells older than this have outlived the family's TTL.
  Timestamp OldestUnexpired(Timestamp now) const { return settings.ttl_ms ? now - *settings.ttl_ms : 0; }
};

// All stores of a region at one moment. It is replaced whole and never changed, so a reader that holds one
// needs no lock and keeps its memstores and files alive.
struct Snapshot {
  std::string table;
  bool is_meta = false;
  TableSettings settings;
  std::vector<Store> stores;  // In order of family.
  // A read point below this one would miss versions that flushes and compactions have dropped.
  SequenceId intact_sequence = 0;
  // Higher than that of the snapshot which it replaced.
  uint64_t generation = 0;

  // kNoSuchColumnFamily if there is none.
  Result<const Store*> Find(std::string_view family) const;
  // Null if the family has been dropped.
  const Store* Find(FamilyId id) const;
  Store* Find(FamilyId id);
};

}  // namespace basalt::storage
