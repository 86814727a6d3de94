// The HDFS client against real daemons and Hadoop's own client. Each test leaves all daemons running.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <random>
#include <thread>

#include "common/coding.h"
#include "common/errors.h"
#include "filesystem/hdfs/hdfs_file_system.h"
#include "filesystem/posix_file_system.h"
#include "storage/layout.h"
#include "storage/wal/log.h"
#include "tests/filesystem/real_hdfs.h"
#include "tests/support/read_log.h"
#include "tests/support/status_assertions.h"
#include "tests/support/temporary_folder.h"

namespace basalt {
namespace {

using enum ErrorCode;
using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr size_t kBlockBytes = 1 << 20;

std::string RandomBytes(size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes;
  while (bytes.size() < count) AppendBigEndian(bytes, random());
  bytes.resize(count);
  return bytes;
}

bool Eventually(absl::FunctionRef<bool()> condition) {
  for (const auto deadline = std::chrono::steady_clock::now() + 1min; !condition();
       std::this_thread::sleep_for(20ms)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

// The files on the DataNodes' disks that begin so.
std::vector<std::string> ReplicasStartingWith(std::string_view start) {
  std::vector<std::string> replicas;
  std::error_code vanished;
  for (std::filesystem::recursive_directory_iterator entry(HadoopFolder(), vanished), end;
       !vanished && entry != end; entry.increment(vanished)) {
    if (!entry->path().filename().string().starts_with("blk_")) continue;
    std::string head(start.size(), '\0');
    std::ifstream(entry->path()).read(head.data(), head.size());
    if (head == start) replicas.push_back(entry->path());
  }
  return replicas;
}

void Damage(const std::string& replica, size_t offset) {
  std::fstream(replica, std::ios::in | std::ios::out).seekp(offset) << "damage";
}

void ReviveDaemons() { RunHadoop(fmt::format("revive '{}'", HadoopFolder())); }

// Commits numbered records from several threads until it is stopped or the log fails.
class LogWriters {
 public:
  explicit LogWriters(storage::Log& log) {
    for (int thread = 0; thread < 4; ++thread) {
      threads_.emplace_back([this, &log, thread](const std::stop_token& stop) {
        while (!stop.stop_requested() && Commit(log, thread != 0)) {
        }
      });
    }
  }

  bool AwaitProgress() const {
    return Eventually([this, goal = commits_ + 200] { return commits_ >= goal; });
  }
  // The number of the last record that was acknowledged.
  uint64_t Stop() {
    threads_.clear();
    return acknowledged_;
  }

  static std::string Record(uint64_t number) { return RandomBytes(number * 7919 % 3000, number); }

 private:
  bool Commit(storage::Log& log, bool sync) {
    std::unique_lock lock(mutex_);
    const uint64_t number = ++appended_;
    const storage::LogPosition end = log.Append(3000, [&](char* to) { return PutBytes(to, Record(number)); });
    lock.unlock();
    if (!log.Wait({end, sync ? end : 0}).ok()) return false;
    for (uint64_t known = acknowledged_;
         known < number && !acknowledged_.compare_exchange_weak(known, number);) {
    }
    ++commits_;
    return true;
  }

  std::mutex mutex_;  // Keeps the records in the order of their numbers.
  uint64_t appended_ = 0;
  std::atomic<uint64_t> acknowledged_ = 0;
  std::atomic<uint64_t> commits_ = 0;
  std::vector<std::jthread> threads_;
};

class HdfsTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!HasRealHdfs()) GTEST_SKIP() << "`tests/run EXECUTABLE hdfs` runs this";
    files = ConnectToRealHdfs({fmt::format("dfs.blocksize={}", kBlockBytes)});
    ASSERT_OK(files->CreateFolder(folder));
  }

  std::string Path(const std::string& name) const { return folder + "/" + name; }
  // Through a client that knows nothing yet.
  std::string Content(const std::string& name) const {
    return Must(ReadWholeFile(*ConnectToRealHdfs(), Path(name)));
  }

  std::unique_ptr<storage::Log> StartLog() {
    EXPECT_OK(files->CreateFolder(layout.LogFolder("server")));
    return Must(
        storage::Log::Create(*files, layout.LogFolder("server"), {.segment_bytes = 3 * kBlockBytes / 2}));
  }

  // Fences the log as a successor would, and counts its records, which must be LogWriters' with none left
  // out.
  uint64_t TakeLogOver() const {
    const auto successor = ConnectToRealHdfs();
    EXPECT_OK(storage::FenceServer(*successor, layout, "server"));
    EXPECT_OK(successor->RevokeLeases(layout.FencedLogFolder("server")));
    uint64_t count = 0;
    EXPECT_OK(storage::ReadLog(*successor, layout.FencedLogFolder("server"), [&](std::string_view record) {
      return record == LogWriters::Record(++count) ? Status()
                                                   : Error(kCorruption, "record {} is wrong", count);
    }));
    return count;
  }

  const std::string folder = NewHdfsFolder();
  const storage::Layout layout{folder};
  std::unique_ptr<LeasingFileSystem> files;
};

TEST_F(HdfsTest, HadoopReadsWhatBasaltWrote) {
  std::string all;
  char name = 'a';
  for (const size_t size : {size_t{0}, size_t{1}, size_t{512}, kBlockBytes, (3 * kBlockBytes) + 513}) {
    const std::string bytes = RandomBytes(size, size);
    const auto file = Must(files->Create(Path({name++})));
    std::mt19937 random(size);
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, size_t{1} << (random() % 19) | random() % 3);
      rest.remove_prefix(piece.size());
      ASSERT_OK(random() % 2 == 0 ? file->Append(piece) : Post(*file, piece));
    }
    ASSERT_OK(Close(*file));
    all += bytes;
  }
  EXPECT_TRUE(RunHadoop(fmt::format("fs -cat '{}/*'", folder)) == all);
  EXPECT_THAT(
      RunHadoop("fsck " + folder + " -openforwrite"),
      testing::AllOf(HasSubstr("is HEALTHY"), HasSubstr("Total blocks (validated):\t7 "),
                     HasSubstr("Average block replication:\t3.0"), testing::Not(HasSubstr("OPENFORWRITE"))));
}

TEST_F(HdfsTest, ReadsWhatHadoopWroteWithEitherChecksum) {
  const TemporaryFolder local;
  const std::string bytes = RandomBytes((2 * kBlockBytes) + 777, 1);
  ASSERT_OK(WriteWholeFile(PosixFileSystem(), local.path() + "/file", bytes));
  for (const auto& [type, chunk_bytes] : {std::pair("CRC32", 4096), std::pair("CRC32C", 512)}) {
    RunHadoop(fmt::format(
        "fs -Ddfs.blocksize={} -Ddfs.checksum.type={} -Ddfs.bytes-per-checksum={} -put {}/file {}",
        kBlockBytes, type, chunk_bytes, local.path(), Path(type)));
    EXPECT_TRUE(Content(type) == bytes);
    const auto file = Must(files->Open(Path(type)));
    std::mt19937 random(1);
    // Runs of neighbouring reads, which fetch ahead, between jumps.
    for (size_t round = 0, offset = 0; round < 600; ++round) {
      if (round % 20 == 0 || offset == bytes.size()) offset = random() % bytes.size();
      std::string piece(std::min<size_t>(random() % 40'000, bytes.size() - offset), '\0');
      ASSERT_OK(file->ReadAt(offset, piece, IoMode::kMayWait));
      ASSERT_TRUE(piece == bytes.substr(offset, piece.size())) << offset;
      offset += piece.size();
    }
  }
}

TEST_F(HdfsTest, AnEventLoopGetsOnlyWhatWasReadAhead) {
  const std::string bytes = RandomBytes(kBlockBytes, 2);
  ASSERT_OK(WriteWholeFile(*files, Path("a"), bytes));
  const auto file = Must(files->Open(Path("a")));
  std::string piece(4096, '\0');
  for (const uint64_t offset : {0, 4096}) {
    EXPECT_TRUE(Fails(file->ReadAt(offset, piece, IoMode::kNoWait), kWouldBlock));
    ASSERT_OK(file->ReadAt(offset, piece, IoMode::kMayWait));
  }
  ASSERT_OK(file->ReadAt(8192, piece, IoMode::kNoWait));
  EXPECT_TRUE(piece == bytes.substr(8192, 4096));
}

// This HDFS has ten names on a page.
TEST_F(HdfsTest, ListsAFolderOfManyPages) {
  std::vector<std::string> names = {"\xC3\xA9t\xC3\xA9"};
  for (int number = 0; number < 25; ++number) names.push_back(std::to_string(number));
  for (const std::string& name : names) ASSERT_OK(files->CreateFolder(Path(name)));
  std::ranges::sort(names);
  EXPECT_TRUE(std::ranges::equal(Must(files->List(folder)), names, {}, &FolderEntry::name));
}

TEST_F(HdfsTest, OthersAreKeptOutAndToldSo) {
  ASSERT_OK(WriteWholeFile(*files, Path("a"), "private"));
  setenv("HADOOP_USER_NAME", "stranger", 1);
  const auto stranger = ConnectToRealHdfs();
  unsetenv("HADOOP_USER_NAME");
  EXPECT_TRUE(Fails(stranger->Open(Path("a")), kIoError, "Permission denied: user=stranger"));
}

TEST_F(HdfsTest, ReadsMoveOnFromDamagedReplicas) {
  const std::string mendable = RandomBytes(100'000, 3);
  const std::string lost = RandomBytes(100'000, 4);
  ASSERT_OK(WriteWholeFile(*files, Path("mendable"), mendable));
  ASSERT_OK(WriteWholeFile(*files, Path("lost"), lost));
  for (const std::string& replica : ReplicasStartingWith(lost.substr(0, 16))) Damage(replica, 50'000);
  EXPECT_TRUE(Fails(ReadWholeFile(*files, Path("lost")), kCorruption, Path("lost")));
  ASSERT_OK(files->Remove(Path("lost")));

  const std::vector<std::string> replicas = ReplicasStartingWith(mendable.substr(0, 16));
  ASSERT_EQ(replicas.size(), 3U);
  Damage(replicas[0], 50'000);
  Damage(replicas[1], 50'000);
  // The NameNode shuffles replicas that are equally near.
  for (int round = 0; round < 10; ++round) EXPECT_TRUE(Content("mendable") == mendable);
}

TEST_F(HdfsTest, AReadWithNoReplicaDoesNotWaitForANameNode) {
  std::string bytes = RandomBytes(1000, 6);
  ASSERT_OK(WriteWholeFile(*files, Path("gone"), bytes));
  const auto file = Must(files->Open(Path("gone")));
  for (const std::string& replica : ReplicasStartingWith(bytes.substr(0, 16)))
    std::filesystem::remove(replica);
  RunHadoop("haadmin -transitionToStandby nn1");
  EXPECT_TRUE(Fails(file->ReadAt(0, bytes, IoMode::kMayWait), kIoError, "no replica"));
  RunHadoop("haadmin -transitionToActive nn1");
  EXPECT_OK(files->Remove(Path("gone")));
}

TEST_F(HdfsTest, AFileHasAsManyReplicasAsTheSettingsSay) {
  const std::string bytes = RandomBytes(1000, 7);
  ASSERT_OK(WriteWholeFile(*ConnectToRealHdfs({"dfs.replication=2"}), Path("two"), bytes));
  EXPECT_EQ(ReplicasStartingWith(bytes.substr(0, 16)).size(), 2U);
  EXPECT_OK(files->Remove(Path("two")));
}

TEST_F(HdfsTest, AFencedLogAcknowledgesNothingThatItsSuccessorHasNotRead) {
  const auto log = StartLog();
  LogWriters writers(*log);
  ASSERT_TRUE(writers.AwaitProgress());
  const uint64_t read = TakeLogOver();
  ASSERT_TRUE(Eventually([&] { return !log->failure().ok(); }));
  EXPECT_TRUE(Fails(log->failure(), kFenced));
  EXPECT_GE(read, writers.Stop());
}

// After a power cut, a DataNode drops the whole of a chunk that was being added to.
TEST_F(HdfsTest, ACommitLeavesNoChunkPartlyFilled) {
  constexpr uint64_t kRecords = 100;
  const auto log = StartLog();
  const std::string logs = layout.LogFolder("server");
  const std::vector<FolderEntry> segments = Must(files->List(logs));
  ASSERT_EQ(segments.size(), 1U);
  for (uint64_t number = 1; number <= kRecords; ++number) {
    const std::string record = LogWriters::Record(number);
    const storage::LogPosition end =
        log->Append(record.size(), [&](char* to) { return PutBytes(to, record); });
    ASSERT_OK(log->Wait({end, end}));
    const auto segment = Must(files->Open(logs + "/" + segments.front().name));
    ASSERT_GT(segment->size(), end);
    ASSERT_EQ(segment->size() % 512, 0U);
  }
  EXPECT_EQ(TakeLogOver(), kRecords);
}

TEST_F(HdfsTest, WritesAndReadsOutliveDataNodes) {
  const std::string bytes = RandomBytes(3 * kBlockBytes, 5);
  ASSERT_OK(WriteWholeFile(*files, Path("old"), bytes));
  const auto old_file = Must(files->Open(Path("old")));
  const auto new_file = Must(files->Create(Path("new")));
  auto log = StartLog();
  LogWriters writers(*log);
  size_t written = 0;
  for (const char* victim : {"datanode1", "datanode2"}) {
    ASSERT_OK(Post(*new_file, bytes.substr(written, 300'001)));
    written += 300'001;
    ASSERT_TRUE(writers.AwaitProgress());
    KillDaemon(victim);
    ASSERT_OK(new_file->Sync());
  }
  ASSERT_TRUE(writers.AwaitProgress());
  ASSERT_OK(new_file->Append(bytes.substr(written)));
  ASSERT_OK(Close(*new_file));
  std::string read(bytes.size(), '\0');
  ASSERT_OK(old_file->ReadAt(0, read, IoMode::kMayWait));
  EXPECT_TRUE(read == bytes);
  EXPECT_TRUE(Content("new") == bytes);
  const uint64_t acknowledged = writers.Stop();

  // A file that is open goes back to three replicas by itself.
  const auto idle_file = Must(files->Create(Path("idle")));
  ASSERT_OK(idle_file->Append("on one DataNode"));
  ReviveDaemons();
  uint64_t seed = 100;
  EXPECT_TRUE(Eventually([&] {
    const std::string probe = RandomBytes(16, ++seed);
    std::this_thread::sleep_for(200ms);
    return idle_file->Append(probe).ok() && ReplicasStartingWith(probe).size() == 3;
  }));
  log.reset();
  EXPECT_GE(TakeLogOver(), acknowledged);
}

TEST_F(HdfsTest, WritesWaitForSafeModeToEnd) {
  RunHadoop("dfsadmin -safemode enter");
  auto written = std::async([&] { return WriteWholeFile(*files, Path("a"), "patient"); });
  const auto impatient = Must(
      hdfs::Connect(Must(Configuration::Load(HadoopFolder() + "/conf")), folder, hdfs::PatienceFor(200ms)));
  EXPECT_TRUE(Fails(impatient->Create(Path("b")), kIoError, "safe mode"));
  EXPECT_EQ(written.wait_for(0s), std::future_status::timeout);
  RunHadoop("dfsadmin -safemode leave");
  EXPECT_OK(written.get());
  EXPECT_EQ(Content("a"), "patient");
}

TEST_F(HdfsTest, WritesGoOnWhenTheOtherNameNodeTakesOver) {
  auto log = StartLog();
  LogWriters writers(*log);
  // Neither call could be repeated blindly: it would find its own work, and fail.
  std::atomic<bool> is_over = false;
  auto renames = std::async([&]() -> Status {
    for (int number = 0; !is_over; ++number) {
      BASALT_TRY(WriteWholeFile(*files, Path("draft"), ""));
      BASALT_TRY(files->Rename(Path("draft"), Path(std::to_string(number))));
    }
    return {};
  });
  EXPECT_TRUE(writers.AwaitProgress());
  KillDaemon("namenode1");
  RunHadoop("haadmin -transitionToActive --forceactive nn2");
  EXPECT_OK(WriteWholeFile(*files, Path("after"), "failover"));
  EXPECT_TRUE(writers.AwaitProgress());
  is_over = true;
  EXPECT_OK(renames.get());
  const uint64_t acknowledged = writers.Stop();
  EXPECT_GE(TakeLogOver(), acknowledged);

  // A new client now meets the standby first.
  ReviveDaemons();
  EXPECT_EQ(Content("after"), "failover");
}

}  // namespace
}  // namespace basalt
