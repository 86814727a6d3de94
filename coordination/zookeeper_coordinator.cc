#include "coordination/zookeeper_coordinator.h"

#include <array>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "common/errors.h"
#include "common/log.h"
#include "common/mutex.h"
#include "common/thread_pool.h"
#include "coordination/lease.h"
#include "coordination/znodes.h"
#include "coordination/zookeeper_session.h"

namespace basalt::coordination {
namespace {

using std::chrono::milliseconds;
using Kind = ZooKeeperSession::Kind;
using Watch = ZooKeeperSession::Watch;

// Each has a child for each server that it applies to.
constexpr std::string_view kMastersZnode = "/masters";
constexpr std::string_view kDecommissionedZnode = "/draining";
constexpr std::string_view kDismissedZnode = "/dismissed";
constexpr std::array kFolders = {kMastersZnode, kRegionServersZnode, kTablesZnode, kDecommissionedZnode,
                                 kDismissedZnode};

// Short, because the first lease runs from the start of the attempt.
constexpr std::chrono::seconds kConnectPatience(3);
constexpr milliseconds kPauseAfterError(100);
// If every region server watched the list of them, each start and stop would wake them all.
constexpr std::chrono::seconds kRereadPeriod(10);
constexpr std::chrono::seconds kTableStatePatience(1);

Status Unless(ErrorCode harmless, Status status) { return status.code() == harmless ? Status() : status; }

// What was last read.
struct View {
  ClusterLocation location;
  uint16_t master_info_port = 0;
  std::set<ServerName> masters;
  std::set<ServerName> region_servers;
  std::optional<Status> dismissal;
};

class Member final : public ZooKeeperCoordinator {
 public:
  explicit Member(MemberOptions options) : options_(std::move(options)) {}

  ~Member() override {
    {
      const MutexLock lock(mutex_);
      leaving_ = true;
      changed_.NotifyAll();
    }
    if (keeper_.joinable()) keeper_.join();
    session_.reset();
  }

  Status Join() {
    const Lease::Time asked = Uptime();
    BASALT_ASSIGN(session_, ZooKeeperSession::Open(options_.quorum, options_.secret, options_.session_timeout,
                                                   kConnectPatience, [this] { NoteEvent(); }));
    lease_.emplace(session_->timeout(), asked);
    BASALT_TRY(CreateFolders());
    if (!options_.secret.empty()) BASALT_TRY(ProtectEarlierNodes());
    BASALT_TRY(RemovePredecessors());
    BASALT_TRY(session_->Create(OwnPath(), "", Kind::kEphemeral));
    BASALT_TRY(Reread());
    keeper_ = std::thread([this] { Keep(); });
    return {};
  }

  Status PublishLocation(const ClusterLocation& location) override {
    BASALT_TRY(Store(Path(kClusterIdZnode), EncodeClusterIdZnode(location.cluster_id)));
    // A node that is there belongs to the session of a dead master.
    BASALT_TRY(Store(Path(kMetaZnode), std::nullopt));
    if (location.meta_server)
      BASALT_TRY(
          session_->Create(Path(kMetaZnode), EncodeMetaZnode(*location.meta_server), Kind::kEphemeral));
    const MutexLock lock(mutex_);
    view_.location = location;
    return {};
  }

  // The keeper does the writing, so that a change to a table never fails for want of ZooKeeper.
  Status PublishTableState(const TableName& table, std::optional<rpc::TableState> state) override {
    const MutexLock lock(mutex_);
    const auto [known, is_new] = table_states_.try_emplace(table, state);
    if (!is_new && std::exchange(known->second, state) == state) return {};
    if (!state) table_states_.erase(known);
    unwritten_states_[table] = state;
    changed_.NotifyAll();
    // A new master goes through all tables, and nobody is waiting to hear of those.
    while (!is_new && unwritten_states_.contains(table) && changed_.WaitFor(mutex_, kTableStatePatience)) {
    }
    return {};
  }

  ClusterLocation Location() const override {
    const MutexLock lock(mutex_);
    return view_.location;
  }

  std::vector<ServerName> RegionServers() const override {
    const MutexLock lock(mutex_);
    return {view_.region_servers.begin(), view_.region_servers.end()};
  }

  std::vector<ServerName> BackupMasters() const override {
    const MutexLock lock(mutex_);
    std::vector<ServerName> backups(view_.masters.begin(), view_.masters.end());
    std::erase(backups, view_.location.master);
    return backups;
  }

  std::optional<Status> Dismissal() const override {
    const MutexLock lock(mutex_);
    return view_.dismissal;
  }

  uint16_t MasterInfoPort() const override {
    const MutexLock lock(mutex_);
    return view_.master_info_port;
  }

  milliseconds session_timeout() const override { return session_->timeout(); }
  bool HoldsLease() const override { return lease_->IsHeld(Uptime()); }

  Result<Roster> ConfirmRoster() override {
    // A member of the ensemble may answer reads from an old state, but never from one before our own write.
    BASALT_TRY(session_->Set(OwnPath(), ""));
    BASALT_ASSIGN(const auto master, ReadServer(kMasterZnode, DecodeMasterZnode));
    if (master != options_.name) return Deposed();
    Roster roster;
    BASALT_ASSIGN(roster.decommissioned, ReadNames(kDecommissionedZnode, Watch::kNo));
    BASALT_ASSIGN(const auto dismissed, ReadNames(kDismissedZnode, Watch::kNo));
    BASALT_ASSIGN(roster.region_servers, ReadNames(kRegionServersZnode, Watch::kNo));
    BASALT_ASSIGN(const auto masters, ReadNames(kMastersZnode, Watch::kNo));

    const auto is_gone = [&](const ServerName& server) {
      return !roster.region_servers.contains(server) && !masters.contains(server);
    };
    for (const ServerName& server : dismissed) {
      if (is_gone(server)) BASALT_TRY(Store(Path(kDismissedZnode, server), std::nullopt));
    }
    for (const ServerName& server : roster.decommissioned) {
      if (is_gone(server)) BASALT_TRY(SetDecommissioned(server, false));
    }
    std::erase_if(roster.decommissioned, is_gone);
    return roster;
  }

  void WatchRoster(std::function<void()> callback) override {
    const MutexLock lock(mutex_);
    on_roster_change_ = std::move(callback);
  }

  Status SetDecommissioned(const ServerName& server, bool decommissioned) override {
    return Store(Path(kDecommissionedZnode, server),
                 decommissioned ? std::optional<std::string>("") : std::nullopt);
  }

  Status Dismiss(const ServerName& server, std::string_view complaint) override {
    return Store(Path(kDismissedZnode, server), std::string(complaint));
  }

 private:
  bool is_master() const { return options_.role == Role::kMaster; }
  std::string_view own_folder() const { return is_master() ? kMastersZnode : kRegionServersZnode; }
  std::string OwnPath() const { return Path(own_folder(), options_.name); }
  std::string Path(std::string_view znode) const { return options_.quorum.parent_znode + std::string(znode); }
  template <typename Name>
  std::string Path(std::string_view folder, const Name& child) const {
    return fmt::format("{}/{}", Path(folder), child.ToString());
  }
  static Status Deposed() { return {ErrorCode::kFenced, "this is no longer the active master"}; }

  // Makes, changes or removes a persistent node.
  Status Store(const std::string& path, const std::optional<std::string>& data) {
    if (!data) return Unless(ErrorCode::kNotFound, session_->Remove({&path, 1}));
    const Status created = session_->Create(path, *data, Kind::kPersistent);
    return created.code() == ErrorCode::kAlreadyExists ? session_->Set(path, *data) : created;
  }

  Result<std::set<ServerName>> ReadNames(std::string_view folder, Watch watch) {
    BASALT_ASSIGN(const auto children, session_->Children(Path(folder), watch));
    std::set<ServerName> names;
    for (const std::string& child : children) {
      BASALT_ASSIGN(ServerName name, ServerName::Parse(child), "reading " + Path(folder));
      names.insert(std::move(name));
    }
    return names;
  }

  Result<std::optional<ServerName>> ReadServer(
      std::string_view znode, Result<std::optional<ServerName>> (*decode)(std::string_view)) {
    BASALT_ASSIGN(const auto data, session_->Get(Path(znode), Watch::kYes));
    if (!data) return std::nullopt;
    return decode(*data);
  }

  Status CreateFolders() {
    const std::string& parent = options_.quorum.parent_znode;
    std::vector<std::string> paths;
    for (size_t end = 1; end <= parent.size(); ++end) {
      if (end == parent.size() || parent[end] == '/') paths.push_back(parent.substr(0, end));
    }
    for (const std::string_view folder : kFolders) paths.push_back(Path(folder));
    for (const std::string& path : paths) {
      // Under a node that is another's, even making one that exists is refused.
      BASALT_ASSIGN(const auto existing, session_->Get(path, Watch::kNo));
      if (!existing)
        BASALT_TRY(Unless(ErrorCode::kAlreadyExists, session_->Create(path, "", Kind::kPersistent)));
    }
    return {};
  }

  // Those from before the cluster had a secret. The parent goes last, and so shows that this was finished.
  Status ProtectEarlierNodes() {
    const std::string parent = Path("").empty() ? "/" : Path("");
    BASALT_ASSIGN(const bool is_done, session_->IsProtected(parent));
    if (is_done) return {};
    for (const std::string_view folder : kFolders) {
      BASALT_TRY(session_->Protect(Path(folder)));
      BASALT_ASSIGN(const auto children, session_->Children(Path(folder), Watch::kNo));
      for (const std::string& child : children)
        BASALT_TRY(
            Unless(ErrorCode::kNotFound, session_->Protect(fmt::format("{}/{}", Path(folder), child))));
    }
    for (const std::string_view znode : {kClusterIdZnode, kMasterZnode, kMetaZnode})
      BASALT_TRY(Unless(ErrorCode::kNotFound, session_->Protect(Path(znode))));
    return session_->Protect(parent);
  }

  Status RemovePredecessors() {
    BASALT_ASSIGN(const auto members, ReadNames(own_folder(), Watch::kNo));
    BASALT_ASSIGN(const auto master, ReadServer(kMasterZnode, DecodeMasterZnode));
    for (const ServerName& member : members) {
      if (member.Address() != options_.name.Address()) continue;
      // In one step: if its session has just ended, the second node may be another master's already.
      std::vector<std::string> paths = {Path(own_folder(), member)};
      if (member == master) paths.push_back(Path(kMasterZnode));
      BASALT_TRY(Unless(ErrorCode::kNotFound, session_->Remove(paths)));
    }
    return {};
  }

  Result<ClusterLocation> ReadLocation(bool stand_for_election) {
    ClusterLocation location;
    BASALT_ASSIGN(location.master, ReadServer(kMasterZnode, DecodeMasterZnode));
    if (has_won_ && location.master != options_.name) return Deposed();
    if (!location.master && stand_for_election) {
      BASALT_TRY(
          Unless(ErrorCode::kAlreadyExists,
                 session_->Create(Path(kMasterZnode), EncodeMasterZnode(options_.name, options_.info_port),
                                  Kind::kEphemeral)));
      BASALT_ASSIGN(location.master, ReadServer(kMasterZnode, DecodeMasterZnode));
    }
    has_won_ = location.master == options_.name;
    BASALT_ASSIGN(location.meta_server, ReadServer(kMetaZnode, DecodeMetaZnode));
    if (location.meta_server != location.master) location.meta_server.reset();
    // After meta's node, because it is written before that.
    BASALT_ASSIGN(const auto cluster_id, session_->Get(Path(kClusterIdZnode), Watch::kYes));
    if (cluster_id) {
      BASALT_ASSIGN(location.cluster_id, DecodeClusterIdZnode(*cluster_id));
    }
    return location;
  }

  Status Reread() {
    View view;
    BASALT_ASSIGN(const auto complaint, session_->Get(Path(kDismissedZnode, options_.name), Watch::kYes));
    if (complaint) {
      view.dismissal = complaint->empty()
                           ? Status()
                           : Error(ErrorCode::kFenced, "the master refuses this server: {}", *complaint);
    }
    BASALT_ASSIGN(view.location, ReadLocation(is_master() && !complaint));
    BASALT_ASSIGN(const auto master, session_->Get(Path(kMasterZnode), Watch::kNo));
    if (master) view.master_info_port = InfoPortInMasterZnode(*master);
    BASALT_ASSIGN(view.masters, ReadNames(kMastersZnode, Watch::kYes));
    BASALT_ASSIGN(view.region_servers, ReadNames(kRegionServersZnode, has_won_ ? Watch::kYes : Watch::kNo));
    {
      const MutexLock lock(mutex_);
      if (view.region_servers != view_.region_servers && on_roster_change_) on_roster_change_();
      // What this master has published may be newer than what was read.
      if (view_.location.meta_server == options_.name) view.location = view_.location;
      view_ = std::move(view);
    }
    options_.on_change();
    return {};
  }

  void NoteEvent() {
    const MutexLock lock(mutex_);
    next_reread_ = {};
    changed_.NotifyAll();
  }

  void Keep() {
    NameThisThread("zookeeper");
    for (Status last; AwaitWork(last.ok() ? milliseconds(0) : kPauseAfterError);) {
      const Status status = Work();
      if (status.code() == ErrorCode::kFenced) {
        options_.on_lost(status);
        return;
      }
      if (last.ok() && !status.ok()) LogWarning("{}; will try again", status.message());
      if (!last.ok() && status.ok()) LogInfo("ZooKeeper answers again");
      last = status;
    }
  }

  // False once the process is leaving.
  bool AwaitWork(milliseconds at_least) {
    const Lease::Time earliest = Uptime() + at_least;
    const MutexLock lock(mutex_);
    while (!leaving_) {
      const Lease::Time due =
          unwritten_states_.empty() ? std::min(lease_->next_renewal(), next_reread_) : Lease::Time();
      const Lease::Time left = std::max(earliest, due) - Uptime();
      if (left <= Lease::Time()) return true;
      changed_.WaitFor(mutex_, left);
    }
    return false;
  }

  Status Work() {
    lease_->NoteTimeout(session_->timeout());
    if (const Lease::Time sent = Uptime(); sent >= lease_->next_renewal()) {
      const Status renewed = session_->Set(OwnPath(), "");
      if (renewed.code() == ErrorCode::kNotFound)
        return Error(ErrorCode::kFenced,
                     "{} has been removed from ZooKeeper; does another process advertise the same address?",
                     OwnPath());
      BASALT_TRY(renewed);
      lease_->NoteRenewal(sent, Uptime());
    }
    if (TakeRereadIfDue()) {
      const Status read = Reread();
      if (!read.ok()) NoteEvent();
      BASALT_TRY(read);
    }
    return WriteOneTableState();
  }

  bool TakeRereadIfDue() {
    const MutexLock lock(mutex_);
    if (Uptime() < next_reread_) return false;
    next_reread_ = Uptime() + kRereadPeriod;
    return true;
  }

  // One at a time, so that many tables cannot hold up a renewal.
  Status WriteOneTableState() {
    std::pair<TableName, std::optional<rpc::TableState>> next;
    {
      const MutexLock lock(mutex_);
      if (unwritten_states_.empty()) return {};
      next = *unwritten_states_.begin();
    }
    const auto& [table, state] = next;
    const Status stored =
        Store(Path(kTablesZnode, table), state ? std::optional(EncodeTableZnode(*state)) : std::nullopt);
    if (stored.code() == ErrorCode::kUnreachable) return stored;
    const MutexLock lock(mutex_);
    if (unwritten_states_.at(table) == state) unwritten_states_.erase(table);
    changed_.NotifyAll();
    return stored;
  }

  const MemberOptions options_;
  std::optional<Lease> lease_;
  bool has_won_ = false;  // The keeper's, once it runs.

  mutable Mutex mutex_;
  ConditionVariable changed_;
  View view_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> on_roster_change_ ABSL_GUARDED_BY(mutex_);
  std::map<TableName, std::optional<rpc::TableState>> table_states_ ABSL_GUARDED_BY(mutex_);
  std::map<TableName, std::optional<rpc::TableState>> unwritten_states_ ABSL_GUARDED_BY(mutex_);
  Lease::Time next_reread_ ABSL_GUARDED_BY(mutex_){};
  bool leaving_ ABSL_GUARDED_BY(mutex_) = false;

  std::unique_ptr<ZooKeeperSession> session_;
  // Renews the lease, follows the nodes and writes the tables' states.
  std::thread keeper_;
};

}  // namespace

Result<std::unique_ptr<ZooKeeperCoordinator>> ZooKeeperCoordinator::Join(MemberOptions options) {
  auto member = std::make_unique<Member>(std::move(options));
  BASALT_TRY(member->Join());
  return member;
}

}  // namespace basalt::coordination
