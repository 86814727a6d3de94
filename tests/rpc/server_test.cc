#include "rpc/server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>
#include <random>

#include "common/coding.h"
#include "rpc/cell_block.h"
#include "rpc/channel.h"
#include "rpc/exceptions.h"
#include "rpc/frame.h"
#include "rpc/proto/base.pb.h"
#include "rpc/proto/rpc.pb.h"
#include "tests/support/call_and_wait.h"
#include "tests/support/status_assertions.h"

namespace basalt::rpc {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using Text = pb::NameBytesPair;
using TextCall = Call<Text, Text>;

constexpr auto kPatience = 60s;

Text TextOf(std::string name) {
  Text text;
  text.set_name(std::move(name));
  return text;
}

std::string WithLength(const std::string& bytes) {
  std::string framed;
  AppendBigEndian(framed, static_cast<uint32_t>(bytes.size()));
  return framed + bytes;
}

std::string ConnectionHeader(std::string service = "Test", std::string codec = "",
                             std::string compressor = "") {
  pb::ConnectionHeader header;
  header.set_service_name(std::move(service));
  header.set_cell_block_codec_class(std::move(codec));
  header.set_cell_block_compressor_class(std::move(compressor));
  return WithLength(header.SerializeAsString());
}

std::string Greeting() { return std::string(kPreamble) + ConnectionHeader(); }

std::string Request(uint32_t id, std::string method, const std::string& message,
                    uint32_t claimed_cell_bytes = 0) {
  pb::RequestHeader header;
  header.set_call_id(id);
  header.set_method_name(std::move(method));
  header.set_request_param(true);
  header.mutable_cell_block_meta()->set_length(claimed_cell_bytes);
  std::string frame;
  AppendSized(frame, header.SerializeAsString());
  AppendSized(frame, message);
  return WithLength(frame);
}

std::string Echo(uint32_t id, std::string text) {
  return Request(id, "Echo", TextOf(std::move(text)).SerializeAsString());
}

// A client that sends whatever it is told to.
class RawClient {
 public:
  struct Response {
    pb::ResponseHeader header;
    std::string text;
  };

  explicit RawClient(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  ~RawClient() { close(socket_); }

  void Send(std::string_view bytes) const { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void StopSending() const { shutdown(socket_, SHUT_WR); }

  // Fewer bytes if the server closes the connection.
  std::string Read(size_t count) const {
    std::string bytes(count, 0);
    bytes.resize(std::max<ssize_t>(recv(socket_, bytes.data(), count, MSG_WAITALL), 0));
    return bytes;
  }

  Response ReadResponse() const {
    const std::string frame = Read(ByteReader(Read(kLengthBytes)).BigEndian<uint32_t>());
    ByteReader reader(frame);
    Response response;
    EXPECT_OK(Parse(reader.Sized(), response.header));
    if (Text text; Parse(reader.Sized(), text).ok()) response.text = text.name();
    return response;
  }

  bool IsClosed() const { return Read(1).empty(); }

 private:
  int socket_;
};

class ServerTest : public testing::Test {
 protected:
  void Start(const ServerOptions& options = {}) {
    server_ = Must(Server::Bind(clock_, options));
    server_->Handle<Text, Text>("Test", "Echo", [](TextCall call) {
      call.response() = call.request();
      call.response_cells().Append(call.request_cells());
      call.Finish();
    });
    server_->Handle<Text, Text>("Test", "Hold", [this](TextCall call) {
      const MutexLock lock(mutex_);
      held_.push_back(std::move(call));
      arrived_.NotifyAll();
    });
    server_->HandleAtOnce<Text, Text>("Test", "Inflate", [this](const Text& /*request*/, Text& response) {
      ++inflated_;
      response.set_name(std::string(1 << 20, 'x'));
      return Status();
    });
    server_->HandleOn<Text, Text>(pool_, "Test", "Fail", [](const Text& request, Text& /*response*/) {
      return Status(ErrorCode::kTableNotFound, request.name());
    });
    server_->SetRegistryResponse([] { return std::make_unique<Text>(TextOf("cluster id")); });
    server_->Start();
  }

  void TearDown() override {
    if (server_) server_->Stop();
    pool_.Stop();
  }

  std::unique_ptr<Channel> Connect() {
    return Channel::Open(client_loop_, {"127.0.0.1", server_->port(), "Test"});
  }

  static std::future<Result<std::string>> Send(Channel& channel, std::string_view method, std::string text,
                                               std::string_view cells = {},
                                               std::chrono::milliseconds timeout = kPatience) {
    std::promise<Result<std::string>> promise;
    auto future = promise.get_future();
    channel.Call(method, TextOf(std::move(text)), cells, timeout,
                 [promise = std::move(promise)](const Result<Reply>& reply) mutable {
                   Text answer;
                   const Status status = reply.ok() ? Parse(reply->message, answer) : reply.status();
                   promise.set_value(
                       status.ok() ? Result<std::string>(answer.name() + std::string(reply->cells)) : status);
                 });
    return future;
  }

  TextCall NextHeld() {
    const MutexLock lock(mutex_);
    while (held_.empty()) arrived_.Wait(mutex_);
    TextCall call = std::move(held_.front());
    held_.pop_front();
    return call;
  }

  static void AnswerWithOwnText(TextCall call) {
    call.response().set_name(call.request().name() + std::string(call.request_cells()));
    call.Finish();
  }

  FakeClock clock_;
  EventLoop client_loop_{"client"};
  std::unique_ptr<Server> server_;
  ThreadPool pool_{"worker", 2};
  std::atomic<int> inflated_ = 0;
  Mutex mutex_;
  ConditionVariable arrived_;
  std::deque<TextCall> held_;
};

TEST_F(ServerTest, PipelinedCallsOfEverySizeGetTheirOwnAnswers) {
  Start({.loops = 3});
  std::mt19937 random(1);
  std::array channels = {Connect(), Connect(), Connect(), Connect()};
  std::vector<std::pair<std::string, std::future<Result<std::string>>>> calls;
  for (int index = 0; index < 400; ++index) {
    const std::string cells(random() % (size_t{1} << (random() % 22)), static_cast<char>(index));
    const std::string name = std::to_string(index);
    calls.emplace_back(name + cells, Send(*channels[index % 4], "Echo", name, cells));
  }
  for (auto& [expected, answer] : calls) ASSERT_TRUE(Must(answer.get()) == expected);
}

TEST_F(ServerTest, HeldCallsKeepTheirCellsAndMayBeAnsweredInAnyOrder) {
  Start();
  const auto channel = Connect();
  auto first = Send(*channel, "Hold", "first ", "cells");
  auto second = Send(*channel, "Hold", "second ", "cells");
  TextCall first_call = NextHeld();
  for (int round = 0; round < 20; ++round)
    ASSERT_OK(Send(*channel, "Echo", "", std::string(9000, 'z')).get());
  AnswerWithOwnText(NextHeld());
  EXPECT_EQ(Must(second.get()), "second cells");
  AnswerWithOwnText(std::move(first_call));
  EXPECT_EQ(Must(first.get()), "first cells");
}

TEST_F(ServerTest, AClientOnTheServersLoopIsServedWithoutASocket) {
  Start({.listener = {.max_connections = 0}});
  const auto open = [this] {
    return Channel::Open(server_->loop(0), {"127.0.0.1", server_->port(), "Test"});
  };
  auto channel = open();
  auto held = Send(*channel, "Hold", "held ", "cells");
  TextCall call = NextHeld();
  for (const size_t bytes : {0, 9000, 9'000'000, 1}) {
    const std::string cells(bytes, 'z');
    ASSERT_TRUE(Must(Send(*channel, "Echo", "a", cells).get()) == "a" + cells);
  }
  AnswerWithOwnText(std::move(call));
  EXPECT_EQ(Must(held.get()), "held cells");

  held = Send(*channel, "Hold", "");
  const TextCall abandoned = NextHeld();
  channel = open();
  EXPECT_TRUE(Fails(held.get(), ErrorCode::kUnreachable, "closed"));
  while (abandoned.CheckWanted().ok()) std::this_thread::yield();

  held = Send(*channel, "Hold", "");
  const TextCall last = NextHeld();
  server_->Stop();
  EXPECT_TRUE(Fails(held.get(), ErrorCode::kUnreachable));
}

TEST_F(ServerTest, ErrorsEndTheCallAndNotTheConnection) {
  Start();
  const auto channel = Connect();
  const Status failed = Send(*channel, "Fail", "t1").get().status();
  EXPECT_EQ(failed.code(), ErrorCode::kTableNotFound);
  EXPECT_EQ(failed.message(), "t1");
  EXPECT_TRUE(Fails(Send(*channel, "BulkLoadHFile", "").get(), ErrorCode::kInvalidArgument,
                    "'BulkLoadHFile' of Test"));
  auto dropped = Send(*channel, "Hold", "");
  NextHeld();
  EXPECT_TRUE(Fails(dropped.get(), ErrorCode::kServerNotRunning));
  Text answer;
  ASSERT_OK(CallAndWait(*channel, "Echo", TextOf("alive"), answer, kPatience));
  EXPECT_EQ(answer.name(), "alive");
}

TEST_F(ServerTest, RefusesCallsBeyondItsLimitUntilOneEnds) {
  Start({.max_calls_in_flight = 1});
  const auto channel = Connect();
  auto held = Send(*channel, "Hold", "");
  EXPECT_TRUE(Fails(Send(*channel, "Echo", "").get(), ErrorCode::kCallQueueTooBig));
  AnswerWithOwnText(NextHeld());
  EXPECT_OK(held.get());
  EXPECT_OK(Send(*channel, "Echo", "").get());
}

TEST_F(ServerTest, KnowsWhenACallIsNoLongerWanted) {
  Start();
  auto channel = Connect();
  auto answer = Send(*channel, "Hold", "");
  const TextCall call = NextHeld();
  EXPECT_OK(call.CheckWanted());
  clock_.Advance(kPatience + 1ms);
  EXPECT_TRUE(Fails(call.CheckWanted(), ErrorCode::kTimedOut));
  channel.reset();
  EXPECT_TRUE(Fails(answer.get(), ErrorCode::kUnreachable, "closed"));
  while (call.CheckWanted().code() != ErrorCode::kUnreachable) std::this_thread::yield();
}

TEST_F(ServerTest, AChannelOutlivesACallThatTimedOut) {
  Start();
  const auto channel = Connect();
  auto patient = Send(*channel, "Hold", "patient");
  EXPECT_TRUE(Fails(Send(*channel, "Hold", "hasty", {}, 1ms).get(), ErrorCode::kTimedOut));
  TextCall patient_call = NextHeld();
  AnswerWithOwnText(NextHeld());
  AnswerWithOwnText(std::move(patient_call));
  EXPECT_EQ(Must(patient.get()), "patient");
}

TEST_F(ServerTest, AChannelFailsEveryCallOnceEitherEndHasStopped) {
  Start();
  const auto channel = Connect();
  auto waiting = Send(*channel, "Hold", "");
  const TextCall call = NextHeld();
  server_->Stop();
  EXPECT_TRUE(Fails(waiting.get(), ErrorCode::kUnreachable));
  EXPECT_TRUE(channel->broken());
  EXPECT_TRUE(Fails(Send(*Connect(), "Echo", "").get(), ErrorCode::kUnreachable, "refused"));
  client_loop_.Stop();
  EXPECT_TRUE(Fails(Send(*channel, "Echo", "").get(), ErrorCode::kUnreachable));
  EXPECT_TRUE(Fails(Send(*Connect(), "Echo", "").get(), ErrorCode::kUnreachable));
}

TEST_F(ServerTest, APortInUseIsOneClearError) {
  Start();
  EXPECT_TRUE(Fails(Server::Bind(clock_, {.port = server_->port()}), ErrorCode::kAlreadyExists,
                    std::to_string(server_->port()) + ": the port is already in use"));
}

TEST_F(ServerTest, ClosesConnectionsBeyondItsLimit) {
  Start({.listener = {.max_connections = 1}});
  const auto channel = Connect();
  ASSERT_OK(Send(*channel, "Echo", "").get());
  EXPECT_TRUE(RawClient(server_->port()).IsClosed());
}

TEST_F(ServerTest, TakesRequestsOneByteAtATime) {
  Start();
  const RawClient client(server_->port());
  for (const char byte : Greeting() + Echo(7, "slow") + "\xFF\xFF\xFF\xFF" + Echo(8, "after a ping"))
    client.Send({&byte, 1});
  EXPECT_EQ(client.ReadResponse().text, "slow");
  EXPECT_EQ(client.ReadResponse().text, "after a ping");
}

TEST_F(ServerTest, StopsReadingFromAClientThatDoesNotRead) {
  Start({.listener = {.max_unsent_bytes = 1 << 20}});
  constexpr int kCalls = 100;
  const RawClient client(server_->port());
  std::string requests = Greeting();
  for (int id = 0; id < kCalls; ++id) requests += Request(id, "Inflate", TextOf("").SerializeAsString());
  client.Send(requests);
  while (inflated_ == 0) std::this_thread::yield();
  ASSERT_OK(Send(*Connect(), "Echo", "others are served").get());
  EXPECT_LT(inflated_, kCalls / 2);
  for (uint32_t id = 0; id < kCalls; ++id) ASSERT_EQ(client.ReadResponse().header.call_id(), id);
}

TEST_F(ServerTest, GivesUpWaitingCallsOfAClientThatIsFarBehind) {
  Start({.listener = {.max_unsent_bytes = 1}});
  const RawClient client(server_->port());
  const std::string empty = TextOf("").SerializeAsString();
  client.Send(Greeting() + Request(1, "Hold", empty) + Request(2, "Hold", empty));
  TextCall large = NextHeld();
  const TextCall waiting = NextHeld();
  EXPECT_OK(waiting.CheckWanted());
  large.response().set_name(std::string(1 << 20, 'x'));
  large.Finish();
  while (waiting.CheckWanted().ok()) std::this_thread::yield();
  EXPECT_TRUE(Fails(waiting.CheckWanted(), ErrorCode::kCallQueueTooBig));
}

TEST_F(ServerTest, AnswersTheOtherPreambles) {
  Start();
  const RawClient registry(server_->port());
  registry.Send("Regist");
  const RawClient::Response response = registry.ReadResponse();
  EXPECT_EQ(response.header.call_id(), kConnectionCallId);
  EXPECT_EQ(response.text, "cluster id");
  EXPECT_TRUE(registry.IsClosed());

  const RawClient secure(server_->port());
  secure.Send("Securi");
  EXPECT_THAT(secure.ReadResponse().header.exception().exception_class_name(),
              EndsWith("SecurityNotEnabledException"));
  secure.Send(std::string("HBas\0\x51", 6) + WithLength("a Kerberos ticket"));
  EXPECT_EQ(ByteReader(secure.Read(8)).BigEndian<int64_t>(), static_cast<uint32_t>(-88));
  secure.Send(ConnectionHeader() + Echo(1, "simple"));
  EXPECT_EQ(secure.ReadResponse().text, "simple");
}

TEST_F(ServerTest, RefusesEachCallToAnUnknownServiceByName) {
  Start();
  const RawClient client(server_->port());
  client.Send(std::string(kPreamble) + ConnectionHeader("Other") + Echo(1, "a") + Echo(2, "b"));
  for (const uint32_t id : {1, 2}) {
    const pb::ResponseHeader header = client.ReadResponse().header;
    EXPECT_EQ(header.call_id(), id);
    EXPECT_TRUE(header.exception().do_not_retry());
    EXPECT_THAT(header.exception().stack_trace(), HasSubstr("'Echo' of the unknown service 'Other'"));
  }
}

TEST_F(ServerTest, SaysWhyItClosesAConnection) {
  Start();
  const std::string preamble(kPreamble);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"GET / HTTP/1.1\r\n", "FatalConnectionException: Expected HEADER=HBas but received HEADER=GET "},
      {"HBas\x01\x50", "WrongVersionException"},
      {std::string("HBas\0\x07", 6), "BadAuthException"},
      {preamble + "\x7F\xFF\xFF\xFF", "too long"},
      {preamble + WithLength("\xFF\xFF"), "not a valid hbase.pb.ConnectionHeader"},
      {preamble + ConnectionHeader("Test", "CellCodec"), "UnsupportedCellCodecException"},
      {preamble + ConnectionHeader("Test", std::string(kKeyValueCodec), "Gzip"), "compressor 'Gzip'"},
      {Greeting() + WithLength(""), "header is malformed"},
      {Greeting() + WithLength("\x7F too short"), "header is malformed"},
  };
  for (const auto& [bytes, reason] : cases) {
    const RawClient client(server_->port());
    client.Send(bytes);
    const pb::ResponseHeader header = client.ReadResponse().header;
    EXPECT_EQ(header.call_id(), kConnectionCallId) << reason;
    EXPECT_THAT(header.exception().stack_trace(), HasSubstr(reason));
    EXPECT_TRUE(client.IsClosed()) << reason;
  }
}

TEST_F(ServerTest, RefusesAMalformedCallAndGoesOn) {
  Start();
  const RawClient client(server_->port());
  client.Send(Greeting() + Request(1, "Echo", "\xFF") + Request(2, "Echo", "") +
              Request(3, "Echo", TextOf("").SerializeAsString(), 99) + Echo(4, "fine"));
  for (const char* reason : {"not a valid", "required field", "shorter than"}) {
    const pb::ExceptionResponse exception = client.ReadResponse().header.exception();
    EXPECT_THAT(exception.stack_trace(), HasSubstr(reason));
    EXPECT_TRUE(exception.do_not_retry());
  }
  EXPECT_EQ(client.ReadResponse().text, "fine");
}

TEST_F(ServerTest, TellsAnOversizedCallSoBeforeItCloses) {
  Start({.max_request_bytes = 1000});
  const auto channel = Connect();
  EXPECT_TRUE(Fails(Send(*channel, "Echo", "", std::string(5 << 20, 'x')).get(), ErrorCode::kRequestTooBig,
                    "limit of 1000"));
  EXPECT_TRUE(channel->broken());
}

TEST_F(ServerTest, SurvivesDamagedStreams) {
  Start();
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    std::string bytes = Greeting() + Echo(1, "one") + Echo(2, "two");
    for (int flips = 0; flips < 2; ++flips) bytes[random() % bytes.size()] = static_cast<char>(random());
    const RawClient client(server_->port());
    client.Send(bytes);
    client.StopSending();
    EXPECT_LT(client.Read(1 << 16).size(), 1 << 16);
  }
  EXPECT_EQ(Must(Send(*Connect(), "Echo", "alive").get()), "alive");
}

TEST(EventLoopTest, RunsDeferredTasksFirstAndNoCancelledTimer) {
  EventLoop loop("test");
  std::string order;
  std::promise<void> done;
  loop.Post([&] {
    loop.Cancel(loop.RunAfter(0ms, [&] { order += " cancelled"; }));
    loop.RunAfter(1h, [&] { order += " dropped"; });
    loop.RunAfter(1ms, [&] {
      order += " timer";
      done.set_value();
    });
    loop.Defer([&] { order += " deferred"; });
    order += "posted";
  });
  done.get_future().wait();
  loop.Stop();
  EXPECT_FALSE(loop.Post([&] { order += " late"; }));
  EXPECT_EQ(order, "posted deferred timer");
}

}  // namespace
}  // namespace basalt::rpc
