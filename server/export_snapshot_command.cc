#include "server/export_snapshot_command.h"

#include "common/errors.h"
#include "common/spelling.h"
#include "master/snapshots/export.h"
#include "server/root_folder.h"
#include "server/start_checks.h"

namespace basalt::server {

Status RunExportSnapshot(const Configuration& configuration, const std::string& data_folder,
                         const ExportSnapshotOptions& options) {
  if (options.target.empty()) return {ErrorCode::kInvalidArgument, "name a root to export the snapshot to"};
  BASALT_ASSIGN(const std::string from, ResolveRoot(configuration, data_folder));
  BASALT_ASSIGN(const std::string to, ResolveRoot(configuration, options.target));
  BASALT_ASSIGN(const auto source, FileSystemOf(configuration, from, RootUser::kCommand));
  BASALT_ASSIGN(const auto target, FileSystemOf(configuration, to, RootUser::kCommand));
  BASALT_TRY(CheckIsOutsideOtherRoots(*target, to));
  const std::string& new_name = options.new_name.empty() ? options.snapshot : options.new_name;
  BASALT_ASSIGN(const master::ExportReport report,
                master::ExportSnapshot({*source, storage::Layout(from)}, options.snapshot,
                                       {*target, storage::Layout(to)}, new_name));
  fmt::print("Exported snapshot {} to {}: {}, {} bytes\n", options.snapshot, report.path,
             Counted(report.store_files, "store file"), report.bytes);
  return {};
}

}  // namespace basalt::server
