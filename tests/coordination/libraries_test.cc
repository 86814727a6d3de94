// What Basalt assumes of ZooKeeper's C client and of Asio. The discovery endpoint stands in for ZooKeeper.

#include <dlfcn.h>
#include <netdb.h>

#include <future>
#include <semaphore>

#include "coordination/discovery_endpoint.h"
#include "coordination/zookeeper_session.h"
#include "coordination/zookeeper_wire.h"
#include "tests/support/status_assertions.h"

namespace {

// Both lead to loopback, and neither is ever asked of DNS.
constexpr std::string_view kCountedName = "counted.invalid";
constexpr std::string_view kSlowName = "slow.invalid";
std::atomic<int> look_ups = 0;
std::binary_semaphore slow_answer(0);

}  // namespace

extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  const std::string_view wanted = name == nullptr ? "" : name;
  if (wanted == kCountedName) ++look_ups;
  if (wanted == kSlowName) slow_answer.acquire();
  const auto original = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  return original(wanted == kCountedName || wanted == kSlowName ? "127.0.0.1" : name, service, hints, found);
}

namespace basalt::coordination {
namespace {

constexpr std::chrono::seconds kPatience(30);

// Tells when it has opened, and what its first packet was.
class Witness final : public rpc::StreamHandler {
 public:
  void OnOpen(rpc::Stream& stream) override {
    stream_ = &stream;
    opened.set_value();
  }
  size_t OnBytes(std::string_view bytes) override {
    const auto packet = Must(zookeeper::FirstPacket(bytes, 1000));
    if (!packet) return 0;
    first_packet.set_value(std::string(*packet));
    stream_->Close();
    return bytes.size();
  }
  void OnClosed(const Status& /*reason*/) override {}

  std::promise<void> opened;
  std::promise<std::string> first_packet;

 private:
  rpc::Stream* stream_ = nullptr;
};

class LibrariesTest : public testing::Test {
 protected:
  Status Serve(const std::string& host) {
    auto bound = DiscoveryEndpoint::Bind(znodes_, {.host = host});
    if (!bound.ok()) return bound.status();
    endpoint_ = *std::move(bound);
    endpoint_->Start();
    return {};
  }
  Result<std::unique_ptr<ZooKeeperSession>> Open(std::string_view host) {
    return ZooKeeperSession::Open({.members = {{std::string(host), endpoint_->port()}}}, "", kPatience,
                                  kPatience, [] {});
  }

  InProcessCoordinator znodes_{"/hbase"};
  std::unique_ptr<DiscoveryEndpoint> endpoint_;
};

TEST_F(LibrariesTest, AConnectedSessionNeedsNoDns) {
  ASSERT_OK(Serve("127.0.0.1"));
  const auto session = Must(Open(kCountedName));
  ASSERT_OK(session->Get("/hbase", ZooKeeperSession::Watch::kNo));
  const int before = look_ups;
  EXPECT_GT(before, 0);
  for (int call = 0; call < 10; ++call) ASSERT_OK(session->Get("/hbase", ZooKeeperSession::Watch::kNo));
  EXPECT_EQ(look_ups, before);
}

TEST_F(LibrariesTest, AMemberMayHaveAnIpv6Address) {
  if (!Serve("::1").ok()) GTEST_SKIP() << "this machine has no IPv6";
  EXPECT_OK(Must(Open("::1"))->Get("/hbase", ZooKeeperSession::Watch::kNo));
}

TEST_F(LibrariesTest, DiscoveryDeclinesAReadOnlyMember) {
  auto member = std::make_shared<Witness>();
  rpc::EventLoop loop("member");
  const auto listener = Must(rpc::Listener::Bind(loop, "127.0.0.1", 0));
  listener->Serve([member] { return member; });
  EXPECT_FALSE(Discover({.members = {{"127.0.0.1", listener->port()}}}, kPatience).ok());
  EXPECT_EQ(member->first_packet.get_future().get().back(), 0);
}

TEST_F(LibrariesTest, DiallingAnAddressDoesNotWaitBehindASlowName) {
  ASSERT_OK(Serve("127.0.0.1"));
  const auto by_address = std::make_shared<Witness>();
  const std::future<void> opened = by_address->opened.get_future();
  rpc::EventLoop loop("client");
  rpc::Connect(loop, std::string(kSlowName), endpoint_->port(), kPatience, std::make_shared<Witness>());
  rpc::Connect(loop, "127.0.0.1", endpoint_->port(), kPatience, by_address);
  EXPECT_EQ(opened.wait_for(kPatience), std::future_status::ready);
  slow_answer.release();
}

}  // namespace
}  // namespace basalt::coordination
