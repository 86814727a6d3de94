#pragma once

#include <memory>
#include <string>
#include <utility>

#include "common/clock.h"
#include "filesystem/memory_file_system.h"
#include "server/standalone.h"
#include "tests/support/status_assertions.h"

namespace basalt {

// A whole standalone server in this process, on free ports and a file system in memory.
class TestServer {
 public:
  static server::ServerOptions Options() {
    server::ServerOptions options{.root = "/data"};
    options.region_server.engine.memory_budget_bytes = uint64_t{256} << 20;
    options.region_server.engine.log_segment_bytes = uint64_t{256} << 10;
    return options;
  }

  explicit TestServer(server::ServerOptions options = Options(),
                      std::unique_ptr<MemoryFileSystem> file_system = std::make_unique<MemoryFileSystem>(),
                      Clock& clock = SystemClock())
      : options_(std::move(options)), file_system_(std::move(file_system)), clock_(clock) {
    Start();
    options_.discovery_address.port = server_->discovery_port();
    options_.master_address.port = server_->master_name().port;
    options_.region_server_address.port = server_->region_server().name().port;
  }

  // For hbase.zookeeper.quorum.
  std::string quorum() const { return "127.0.0.1:" + std::to_string(options_.discovery_address.port); }
  MemoryFileSystem& file_system() { return *file_system_; }
  server::Standalone* operator->() { return server_.get(); }

  // Ends the server without closing its regions.
  void Crash() { server_.reset(); }
  // After a crash, on the same ports and files.
  void Start() { server_ = Must(server::Standalone::Start(*file_system_, clock_, options_)); }

 private:
  server::ServerOptions options_;
  const std::unique_ptr<MemoryFileSystem> file_system_;
  Clock& clock_;
  std::unique_ptr<server::Standalone> server_;
};

}  // namespace basalt
