#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/crash_point.h"
#include "master/operations/operations.h"
#include "tests/support/test_server.h"

namespace basalt::master {

inline const TableName kTable{.qualifier = "t"};

inline TableDescriptor Descriptor(const TableName& name = kTable) { return {name, {{"f"}, {"g"}}}; }

// Each path below a folder.
std::vector<std::string> PathsUnder(FileSystem& file_system, const std::string& folder);

// Keeps the disk as a power cut would leave it at each crash point, the engine's too.
class PowerCuts {
 public:
  explicit PowerCuts(MemoryFileSystem& file_system) {
    watcher_.emplace([this, &file_system](std::string_view point) {
      const std::scoped_lock lock(mutex_);
      points.emplace_back(point);
      // Every other cut loses all that is unsynced, and the rest some of it.
      disks.push_back(file_system.AfterPowerCut(disks.size() % 2 == 0 ? 0 : disks.size()));
    });
  }
  void Stop() { watcher_.reset(); }

  std::vector<std::string> points;
  std::vector<std::unique_ptr<MemoryFileSystem>> disks;

 private:
  std::mutex mutex_;
  std::optional<CrashPointWatcher> watcher_;
};

// A server that does nothing unasked, and the means to work it without a client.
class TestMaster : public TestServer {
 public:
  static server::ServerOptions Options();
  explicit TestMaster(std::unique_ptr<MemoryFileSystem> file_system = std::make_unique<MemoryFileSystem>(),
                      Clock& clock = SystemClock(), server::ServerOptions options = Options())
      : TestServer(std::move(options), std::move(file_system), clock) {}

  OperationRunner& runner() { return (*this)->master().operations(); }
  Catalog& catalog() { return runner().cluster().catalog; }

  // Runs `function(operation, arguments...)` under the lock of kTable.
  template <typename Function, typename... Arguments>
  Status Do(Function function, const Arguments&... arguments) {
    return runner()
        .OnTable(kTable, {}, [&](const Operation& op) { return function(op, arguments...); })
        .status();
  }

  Status Create(const std::vector<std::string>& split_keys = {},
                const TableDescriptor& table = Descriptor()) {
    return Do(CreateTable, table, split_keys);
  }
  // The encoded name of kTable's region that holds the row.
  std::string RegionOf(std::string_view row);
  std::shared_ptr<storage::Region> Open(const std::string& region) {
    return Must((*this)->region_server().FindRegion(region));
  }
  // One row for each letter.
  void Put(std::string_view rows, std::string_view family = "f", const std::string& value = "v");

  // Such as "ENABLED f,g [:a/f b/g] [m:n/f]": a table's state, families, and each region's start and cells as
  // its server gives them. "none" if there is no such table.
  std::string Describe(const TableName& name = kTable);
  // Those whose path contains `text`.
  std::vector<std::string> Paths(std::string_view text);
};

}  // namespace basalt::master
