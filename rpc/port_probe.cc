#include "rpc/port_probe.h"

#include <future>

#include "rpc/stream.h"

namespace basalt::rpc {
namespace {

class Probe final : public StreamHandler {
 public:
  std::future<bool> outcome() { return outcome_.get_future(); }

  void OnOpen(Stream& stream) override {
    has_opened_ = true;
    stream.Sever();
  }
  size_t OnBytes(std::string_view bytes) override { return bytes.size(); }
  void OnClosed(const Status& /*reason*/) override { outcome_.set_value(has_opened_); }

 private:
  bool has_opened_ = false;
  std::promise<bool> outcome_;
};

}  // namespace

bool PortIsOpen(const std::string& host, uint16_t port, std::chrono::milliseconds timeout) {
  EventLoop loop("probe");
  const auto probe = std::make_shared<Probe>();
  std::future<bool> outcome = probe->outcome();
  Connect(loop, host, port, timeout, probe);
  return outcome.get();
}

}  // namespace basalt::rpc
