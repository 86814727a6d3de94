// The log on a file whose flushes take a round trip, as on HDFS.

#include <deque>
#include <mutex>

#include "filesystem/pipelined_file.h"
#include "tests/storage/wal/log_fixture.h"

namespace basalt::storage {
namespace {

using Depth = PipelinedFile::Depth;
using testing::ElementsAre;

// Its files' flushes end only when the test says so.
class SlowNetwork final : public MemoryFileSystem {
 public:
  Result<std::unique_ptr<WritableFile>> Create(const std::string& path) override {
    BASALT_ASSIGN(auto file, MemoryFileSystem::Create(path));
    return std::make_unique<File>(*this, std::move(file));
  }

  std::vector<Depth> UnderWay() {
    const std::scoped_lock lock(mutex_);
    std::vector<Depth> depths;
    depths.reserve(flushes_.size());
    for (const auto& [depth, done] : flushes_) depths.push_back(depth);
    return depths;
  }

  // False if there is none.
  bool EndOldestFlush() {
    std::unique_lock lock(mutex_);
    if (flushes_.empty()) return false;
    PipelinedFile::Done done = std::move(flushes_.front().second);
    flushes_.pop_front();
    lock.unlock();
    done({});
    return true;
  }

 private:
  class File final : public PipelinedFile {
   public:
    File(SlowNetwork& network, std::unique_ptr<WritableFile> file)
        : network_(network), file_(std::move(file)) {}

    Status Append(std::string_view bytes) override { return file_->Append(bytes); }
    Status Post(std::string_view bytes) override { return file_->Append(bytes); }
    void Flush(Depth depth, Done done) override {
      const std::scoped_lock lock(network_.mutex_);
      network_.flushes_.emplace_back(depth, std::move(done));
    }
    Status Sync() override {
      while (network_.EndOldestFlush()) {
      }
      return file_->Sync();
    }
    Status Close() override { return Sync(); }

   private:
    SlowNetwork& network_;
    std::unique_ptr<WritableFile> file_;
  };

  std::mutex mutex_;
  std::deque<std::pair<Depth, PipelinedFile::Done>> flushes_;
};

TEST(PipelinedLogTest, SeveralCommitsAreUnderWayAndEachIsShownOnlyWhenItEnds) {
  SlowNetwork files;
  ASSERT_OK(files.CreateFolder(kFolder));
  const auto log = Must(Log::Create(files, kFolder, {}));
  while (files.EndOldestFlush()) {
  }
  std::vector<LogBarrier> barriers;
  for (const bool sync : {true, true, false}) {
    const LogPosition position = Append(*log, "record");
    log->Request(barriers.emplace_back(LogBarrier{position, sync ? position : 0}));
    ASSERT_TRUE(Eventually([&] { return files.UnderWay().size() == barriers.size(); }));
  }
  EXPECT_THAT(files.UnderWay(), ElementsAre(Depth::kSynced, Depth::kSynced, Depth::kWritten));
  for (const LogBarrier& barrier : barriers) {
    EXPECT_FALSE(log->Reached(barrier));
    ASSERT_TRUE(files.EndOldestFlush());
    EXPECT_TRUE(log->Reached(barrier));
  }
}

}  // namespace
}  // namespace basalt::storage
