// The part of Admin that is about snapshots.

#include <algorithm>
#include <tuple>

#include "basalt/admin.h"
#include "client/master_call.h"
#include "common/clock.h"
#include "common/errors.h"
#include "rpc/proto/master.pb.h"
#include "rpc/snapshot_conversion.h"

namespace basalt {
namespace {

constexpr std::chrono::milliseconds kPauseBetweenPolls(20);
// So that a rename which is cut short leaves no snapshot behind for good.
constexpr std::chrono::hours kTtlForRenaming(24);

Result<pb::SnapshotRequest> RequestAbout(std::string_view snapshot) {
  BASALT_TRY(ValidateSnapshotName(snapshot));
  pb::SnapshotRequest request;
  request.mutable_snapshot()->set_name(std::string(snapshot));
  return request;
}

Status RunRestore(client::MasterCall call, std::string_view snapshot, const TableName& table) {
  BASALT_ASSIGN(pb::SnapshotRequest request, RequestAbout(snapshot));
  request.mutable_snapshot()->set_table(table.ToString());
  return call.Run("RestoreSnapshot", request);
}

// The master would restore a disabled table of that name.
Status CheckIsNew(const Admin& admin, std::string_view table) {
  BASALT_ASSIGN(const bool exists, admin.TableExists(table));
  return exists ? Error(ErrorCode::kTableExists, "table {} already exists", table) : Status();
}

// A master goes on with a clone that it has taken on, whatever its caller was told.
bool MayYetAppear(const Admin& admin, std::string_view table, const Status& failure) {
  if (failure.code() == ErrorCode::kTableExists) return false;
  return client::IsTransient(failure) || failure.code() == ErrorCode::kOutcomeUnknown ||
         !CheckIsNew(admin, table).ok();
}

}  // namespace

Status Admin::Snapshot(std::string_view name, std::string_view table, const SnapshotOptions& options) const {
  using Kind = SnapshotDescription::Kind;
  BASALT_TRY(ValidateSnapshotName(name));
  BASALT_ASSIGN(TableName table_name, TableName::Parse(table));
  pb::SnapshotRequest request;
  rpc::ToMessage({.name = std::string(name),
                  .table = std::move(table_name),
                  .kind = options.skip_flush ? Kind::kSkipFlush : Kind::kFlush,
                  .ttl = options.ttl,
                  .max_file_bytes = options.max_file_bytes},
                 *request.mutable_snapshot());
  client::MasterCall call = StartCall();
  call.AddNonce(request);
  pb::SnapshotResponse response;
  BASALT_TRY(call.Ask("Snapshot", request, response));
  if (response.has_proc_id()) return call.Await("Snapshot", response.proc_id());

  // HBase before 2.6 takes it without a procedure.
  for (pb::Flag done; true; SystemClock().Sleep(kPauseBetweenPolls)) {
    BASALT_TRY(call.Ask("IsSnapshotDone", request, done));
    if (done.value()) return {};
    if (call.IsOverdue()) return Error(ErrorCode::kTimedOut, "the master is still taking snapshot {}", name);
  }
}

Result<std::vector<SnapshotDescription>> Admin::ListSnapshots() const {
  pb::GetCompletedSnapshotsResponse response;
  BASALT_TRY(StartCall().Ask("GetCompletedSnapshots", pb::EmptyMsg(), response));
  std::vector<SnapshotDescription> snapshots;
  for (const pb::SnapshotDescription& message : response.snapshots()) {
    BASALT_ASSIGN(snapshots.emplace_back(), rpc::FromMessage(message));
  }
  std::ranges::sort(snapshots, {}, &SnapshotDescription::name);
  return snapshots;
}

Status Admin::CloneSnapshot(std::string_view name, std::string_view new_table) const {
  BASALT_ASSIGN(const TableName table, TableName::Parse(new_table));
  BASALT_TRY(CheckIsNew(*this, new_table));
  return RunRestore(StartCall(), name, table);
}

Status Admin::RestoreSnapshot(std::string_view name) const {
  BASALT_TRY(ValidateSnapshotName(name));
  BASALT_ASSIGN(const auto snapshots, ListSnapshots());
  const auto snapshot = std::ranges::find(snapshots, name, &SnapshotDescription::name);
  if (snapshot == snapshots.end())
    return Error(ErrorCode::kSnapshotNotFound, "snapshot {} does not exist", name);
  // HBase refuses an enabled table with an error that it lets clients retry.
  const Result<TableState> state = GetTableState(snapshot->table.ToString());
  if (state.ok() && *state != TableState::kDisabled) {
    return Error(ErrorCode::kTableNotDisabled, "table {} must be disabled before snapshot {} is restored",
                 snapshot->table.ToString(), name);
  }
  if (state.status().code() != ErrorCode::kTableNotFound) BASALT_TRY(state.status());
  return RunRestore(StartCall(), name, snapshot->table);
}

Status Admin::DeleteSnapshot(std::string_view name) const {
  BASALT_ASSIGN(const pb::SnapshotRequest request, RequestAbout(name));
  pb::EmptyMsg response;
  return StartCall().Ask("DeleteSnapshot", request, response);
}

Status Admin::RenameTable(std::string_view table, std::string_view new_name) const {
  BASALT_ASSIGN(const TableState state, GetTableState(table));
  BASALT_ASSIGN(const TableName target, TableName::Parse(new_name));
  BASALT_TRY(CheckIsNew(*this, new_name));
  BASALT_TRY(DescribeNamespace(target.name_space).status());

  // Otherwise writes could come after the snapshot, and be dropped with the table.
  const bool was_disabled = state == TableState::kDisabled;
  if (!was_disabled) BASALT_TRY(DisableTable(table));
  const std::string snapshot =
      fmt::format("rename-{:x}-{:x}", cluster_->nonce_group(), cluster_->NewNonces());
  Status cloned = Snapshot(snapshot, table, {.ttl = kTtlForRenaming});
  if (cloned.ok()) {
    cloned = CloneSnapshot(snapshot, new_name);
    // With both tables in service, writes to the old one would be lost when it is dropped.
    if (!cloned.ok() && MayYetAppear(*this, new_name, cloned)) {
      return cloned.While(
          fmt::format("table {0} stays disabled, since {1} may yet be made from it. Once {1} is enabled, "
                      "drop {0}; if it does not appear, enable {0}",
                      table, new_name));
    }
  }
  std::ignore = DeleteSnapshot(snapshot);  // Failing that, it expires.
  if (!cloned.ok()) {
    if (!was_disabled) std::ignore = EnableTable(table);  // The first error is the one to report.
    return cloned;
  }
  return DeleteTable(table).While(fmt::format("table {} has been made; dropping {}", new_name, table));
}

}  // namespace basalt
