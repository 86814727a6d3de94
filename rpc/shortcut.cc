#include "rpc/shortcut.h"

#include <optional>
#include <utility>

#include "common/clock.h"
#include "common/errors.h"
#include "rpc/reactor.h"

namespace basalt::rpc {
namespace {

// Enough for a usual batch or reply of a scan, for which new memory would cost more than the copy.
constexpr size_t kLargestKeptBytes = 4 << 20;
constexpr std::chrono::milliseconds kTurn{2};

// What one end has written becomes the other's input, buffer and all.
class ShortcutEnd final : public Stream,
                          public LoopResource,
                          public std::enable_shared_from_this<ShortcutEnd> {
 public:
  ShortcutEnd(EventLoop& loop, std::string peer, std::shared_ptr<StreamHandler> handler)
      : loop_(loop), peer_(std::move(peer)), handler_(std::move(handler)) {}

  void Open(const std::shared_ptr<ShortcutEnd>& other) {
    other_ = other;
    loop_.reactor().Keep(shared_from_this()) ? handler_->OnOpen(*this) : Abort();
  }

  EventLoop& loop() override { return loop_; }
  const std::string& peer() const override { return peer_; }
  std::string PeerAddress() const override { return "127.0.0.1"; }
  size_t unsent_bytes() const override { return output_.size(); }
  std::shared_ptr<const void> PinInput() override { return input_; }
  Status AwaitRest(size_t /*arrived_bytes*/, size_t /*whole_bytes*/) override { return {}; }
  void EndAwaiting() override {}

  void Send(std::string_view bytes) override { Output().Append(bytes); }
  void Send(ByteBuffer bytes) override { Send(bytes.view()); }

  ByteBuffer& Output() override {
    PumpSoon();
    return output_;
  }

  void HoldInput(bool held) override {
    held_ = held;
    PumpSoon();
  }

  void Close() override {
    closing_ = true;
    PumpSoon();
  }

  void Sever() override { Close(); }
  void Abort() override { End("this process is shutting the connection down"); }

 private:
  // Posted and not deferred, or calls that follow each other's answers would keep the loop from its sockets.
  void PumpSoon() {
    if (!std::exchange(pump_due_, true)) loop_.Post([self = shared_from_this()] { self->Pump(); });
  }

  void Pump() {
    pump_due_ = false;
    Deliver();
    const bool is_last = closing_;
    const std::shared_ptr<ShortcutEnd> other = other_.lock();
    if (other && !output_.empty()) other->Receive(output_);
    if (!is_last) return;
    // It gets no later turn.
    while (other && other->Deliver()) {
    }
    End("the connection was closed");
    if (other) other->End("the connection was closed");
  }

  // Leaves `bytes` empty.
  void Receive(ByteBuffer& bytes) {
    const std::string_view rest = input_->view().substr(std::exchange(consumed_, 0));
    const auto next = rest.empty() && input_.use_count() == 1 ? input_ : std::make_shared<ByteBuffer>();
    if (rest.empty()) {
      std::swap(*next, bytes);
    } else {
      next->Append(rest);
      next->Append(bytes.view());
    }
    input_ = next;
    bytes.Truncate(0);
    if (bytes.capacity() > kLargestKeptBytes) bytes = {};
    Deliver();
  }

  // Whether its turn has ended before the messages did.
  bool Deliver() {
    std::optional<Instant> end_of_turn;  // Only set if a second message follows.
    while (handler_ && !held_ && !closing_ && consumed_ < input_->size()) {
      const size_t used = handler_->OnBytes(input_->view().substr(consumed_));
      consumed_ += used;
      if (used == 0 || consumed_ == input_->size()) break;
      const Instant now = SystemClock().Steady();
      if (!end_of_turn) end_of_turn = now + kTurn;
      if (now <= *end_of_turn) continue;
      PumpSoon();
      return true;
    }
    if (consumed_ < input_->size() || input_->capacity() <= kLargestKeptBytes) return false;
    input_ = std::make_shared<ByteBuffer>();
    consumed_ = 0;
    return false;
  }

  void End(std::string_view reason) {
    const auto self = shared_from_this();
    const std::shared_ptr<StreamHandler> handler = std::exchange(handler_, nullptr);
    loop_.reactor().Forget(self);
    if (handler) handler->OnClosed(Error(ErrorCode::kUnreachable, "{}: {}", peer_, reason));
  }

  EventLoop& loop_;
  const std::string peer_;
  std::shared_ptr<StreamHandler> handler_;  // Null once the stream has ended.
  std::weak_ptr<ShortcutEnd> other_;
  std::shared_ptr<ByteBuffer> input_ = std::make_shared<ByteBuffer>();
  size_t consumed_ = 0;
  ByteBuffer output_;
  bool held_ = false;
  bool closing_ = false;
  bool pump_due_ = false;
};

}  // namespace

void OfferShortcut(EventLoop& loop, std::string address, Listener::HandlerFactory factory) {
  loop.Post([&loop, address = std::move(address), factory = std::move(factory)] {
    loop.reactor().shortcuts()[address] = factory;
  });
}

bool TakeShortcut(EventLoop& loop, const std::string& address,
                  const std::shared_ptr<StreamHandler>& handler) {
  const auto offer = loop.reactor().shortcuts().find(address);
  if (offer == loop.reactor().shortcuts().end()) return false;
  const auto near = std::make_shared<ShortcutEnd>(loop, address, handler);
  const auto far = std::make_shared<ShortcutEnd>(loop, "this process", offer->second());
  far->Open(near);
  near->Open(far);
  return true;
}

}  // namespace basalt::rpc
