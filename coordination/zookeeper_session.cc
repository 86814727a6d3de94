#include "coordination/zookeeper_session.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "common/errors.h"
#include "common/mutex.h"

// Without it the header hides the calls that wait.
#define THREADED
#include <zookeeper/zookeeper.h>

namespace basalt::coordination {
namespace {

using std::chrono::milliseconds;

// Basalt's nodes hold a name or a sentence.
constexpr size_t kMaxNodeBytes = 16 << 10;

Status Outcome(int code, std::string_view action, const std::string& path) {
  ErrorCode kind = ErrorCode::kIoError;
  switch (code) {
    case ZOK: return {};
    case ZNONODE: kind = ErrorCode::kNotFound; break;
    case ZNODEEXISTS: kind = ErrorCode::kAlreadyExists; break;
    case ZNOAUTH:
      return Error(ErrorCode::kInvalidArgument,
                   "ZooKeeper does not let this process {} {}; is basalt.zookeeper.secret the cluster's?",
                   action, path);
    case ZSESSIONEXPIRED:
    case ZINVALIDSTATE: return {ErrorCode::kFenced, "the ZooKeeper session has expired"};
    case ZCONNECTIONLOSS:
    case ZOPERATIONTIMEOUT:
    case ZTHROTTLEDOP:
    case ZSYSTEMERROR:  // It could not make a socket, and will try again.
    case ZSESSIONMOVED: kind = ErrorCode::kUnreachable; break;
    default: break;
  }
  return Error(kind, "cannot {} {} in ZooKeeper: {}", action, path, zerror(code));
}

// The library cuts each at its last colon, and would take brackets for part of a name.
std::string AddressesOf(const Quorum& quorum) {
  return absl::StrJoin(quorum.members, ",", [](std::string* out, const Quorum::Member& member) {
    *out += fmt::format("{}:{}", member.host, member.port);
  });
}

class CSession final : public ZooKeeperSession {
 public:
  explicit CSession(std::function<void()> on_event) : on_event_(std::move(on_event)) {}
  ~CSession() override {
    if (handle_ != nullptr) zookeeper_close(handle_);
  }

  Status Connect(const std::string& addresses, milliseconds timeout, milliseconds patience) {
    // The library would report each attempt to connect, many times a second. Errors reach the callers anyway.
    const auto drop_message = [](const char* /*message*/) {};
    handle_ = zookeeper_init2(addresses.c_str(), OnEvent, static_cast<int>(timeout.count()), nullptr, this, 0,
                              drop_message);
    if (handle_ == nullptr) {
      return Error(ErrorCode::kUnreachable, "cannot look up ZooKeeper's hosts, {}: {}", addresses,
                   std::generic_category().message(errno));
    }
    // By default it looks every host up before each packet, so that slow DNS would end the session. It still
    // does so whenever it connects.
    BASALT_TRY(Outcome(zoo_set_servers_resolution_delay(handle_, -1), "keep the addresses of", addresses));
    const auto deadline = std::chrono::steady_clock::now() + patience;
    const MutexLock lock(mutex_);
    while (!has_connected_) {
      if (!connected_.WaitFor(mutex_, deadline - std::chrono::steady_clock::now()))
        return Error(ErrorCode::kUnreachable, "ZooKeeper does not answer at {}", addresses);
    }
    return {};
  }

  // The library sends it before any later call, also after it has connected anew.
  Status LogIn(const std::string& secret) {
    const std::string login = "basalt:" + secret;
    BASALT_TRY(Outcome(
        zoo_add_auth(handle_, "digest", login.data(), static_cast<int>(login.size()), nullptr, nullptr),
        "log in as", "basalt"));
    access_ = {static_cast<int32_t>(protected_.size()), protected_.data()};
    return {};
  }

  milliseconds timeout() const override { return milliseconds(zoo_recv_timeout(handle_)); }

  Status Create(const std::string& path, std::string_view data, Kind kind) override {
    const int mode = kind == Kind::kEphemeral ? ZOO_EPHEMERAL : ZOO_PERSISTENT;
    return Outcome(zoo_create(handle_, path.c_str(), std::string(data).c_str(), static_cast<int>(data.size()),
                              &access_, mode, nullptr, 0),
                   "create", path);
  }

  Status Set(const std::string& path, std::string_view data) override {
    return Outcome(
        zoo_set(handle_, path.c_str(), std::string(data).c_str(), static_cast<int>(data.size()), -1), "write",
        path);
  }

  Status Remove(std::span<const std::string> paths) override {
    std::vector<zoo_op_t> steps(paths.size());
    std::vector<zoo_op_result_t> results(paths.size());
    for (size_t i = 0; i < paths.size(); ++i) zoo_delete_op_init(&steps[i], paths[i].c_str(), -1);
    return Outcome(zoo_multi(handle_, static_cast<int>(steps.size()), steps.data(), results.data()), "remove",
                   paths.front());
  }

  Result<std::optional<std::string>> Get(const std::string& path, Watch watch) override {
    // Only this call can watch a node that is missing.
    int code = watch == Watch::kYes ? zoo_exists(handle_, path.c_str(), 1, nullptr) : ZOK;
    std::array<char, kMaxNodeBytes> data{};
    int length = data.size();
    if (code == ZOK) code = zoo_get(handle_, path.c_str(), 0, data.data(), &length, nullptr);
    if (code == ZNONODE) return std::nullopt;
    BASALT_TRY(Outcome(code, "read", path));
    return std::string(data.data(), std::max(length, 0));
  }

  Result<std::vector<std::string>> Children(const std::string& path, Watch watch) override {
    String_vector found{};
    BASALT_TRY(Outcome(zoo_get_children(handle_, path.c_str(), watch == Watch::kYes, &found), "list", path));
    std::vector<std::string> names(found.data, found.data + found.count);
    deallocate_String_vector(&found);
    return names;
  }

  Result<bool> IsProtected(const std::string& path) override {
    ACL_vector found{};
    BASALT_TRY(Outcome(zoo_get_acl(handle_, path.c_str(), &found, nullptr), "read the access list of", path));
    const bool is_protected = std::all_of(found.data, found.data + found.count, [](const ACL& entry) {
      return entry.perms == ZOO_PERM_READ || std::string_view(entry.id.scheme) == "digest";
    });
    deallocate_ACL_vector(&found);
    return is_protected;
  }

  Status Protect(const std::string& path) override {
    return Outcome(zoo_set_acl(handle_, path.c_str(), -1, &access_), "protect", path);
  }

 private:
  static void OnEvent(zhandle_t* /*handle*/, int /*type*/, int state, const char* /*path*/, void* context) {
    CSession& session = *static_cast<CSession*>(context);
    if (state == ZOO_CONNECTED_STATE) {
      const MutexLock lock(session.mutex_);
      session.has_connected_ = true;
      session.connected_.NotifyAll();
    }
    session.on_event_();
  }

  const std::function<void()> on_event_;
  zhandle_t* handle_ = nullptr;
  std::array<ACL, 2> protected_ = {{{ZOO_PERM_READ, ZOO_ANYONE_ID_UNSAFE}, {ZOO_PERM_ALL, ZOO_AUTH_IDS}}};
  ACL_vector access_ = ZOO_OPEN_ACL_UNSAFE;
  Mutex mutex_;
  ConditionVariable connected_;
  bool has_connected_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

Result<std::unique_ptr<ZooKeeperSession>> ZooKeeperSession::Open(const Quorum& quorum,
                                                                 const std::string& secret,
                                                                 milliseconds timeout, milliseconds patience,
                                                                 std::function<void()> on_event) {
  auto session = std::make_unique<CSession>(std::move(on_event));
  BASALT_TRY(session->Connect(AddressesOf(quorum), timeout, patience));
  if (!secret.empty()) BASALT_TRY(session->LogIn(secret));
  return session;
}

}  // namespace basalt::coordination
