#include "mapreduce/runner/streaming_client.h"

#include <absl/strings/str_join.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <deque>

#include "common/errors.h"
#include "filesystem/descriptor.h"
#include "filesystem/file_errors.h"

namespace basalt::mapreduce {
namespace {

constexpr size_t kLinesKept = 20;
constexpr int kPollMillis = 200;

std::optional<int> PercentAfter(std::string_view line, std::string_view word) {
  const size_t at = line.find(word);
  if (at == std::string_view::npos) return std::nullopt;
  int percent = 0;
  const auto [end, error] = std::from_chars(line.begin() + at + word.size(), line.end(), percent);
  return error == std::errc() && end != line.end() && *end == '%' ? std::optional(percent) : std::nullopt;
}

class ClientLog {
 public:
  ClientLog(const internal::Step& step, Reporter& reporter) : step_(step), reporter_(reporter) {}

  void Add(std::string_view bytes) {
    for (const char byte : bytes) {
      if (byte != '\n') {
        line_.push_back(byte);
      } else {
        Heed(std::exchange(line_, {}));
      }
    }
  }

  std::string Tail() const { return absl::StrJoin(tail_, "\n") + line_; }

 private:
  void Heed(const std::string& line) {
    const std::optional<int> mapped = PercentAfter(line, " map ");
    const std::optional<int> reduced = PercentAfter(line, " reduce ");
    if (mapped && reduced) {
      const bool is_mapping = *mapped < 100 || step_.reducers == 0;
      reporter_.Progress({is_mapping ? step_.map_activity : step_.reduce_activity,
                          (is_mapping ? *mapped : *reduced) / 100.0});
      return;
    }
    for (const std::string_view start : {"Running job: ", "Task Id : "}) {
      if (const size_t at = line.find(start); at != std::string::npos) reporter_.Note(line.substr(at));
    }
    // Stack traces and counters are indented, and would crowd out the cause.
    if (line.empty() || line.starts_with('\t')) return;
    tail_.push_back(line);
    if (tail_.size() > kLinesKept) tail_.pop_front();
  }

  const internal::Step& step_;
  Reporter& reporter_;
  std::string line_;
  std::deque<std::string> tail_;
};

Result<pid_t> Spawn(std::vector<std::string>& command, const Descriptor& output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDERR_FILENO);
  // Asio's sockets are not closed on exec.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  return Error(ErrorCode::kNotFound,
               "{}. Put Hadoop's mapred on the PATH, set HADOOP_HOME, or set HADOOP_STREAMING to the command "
               "that runs Hadoop Streaming",
               FileError(error, "run", command.front()).message());
}

}  // namespace

Status RunStreamingClient(std::vector<std::string> command, const internal::Step& step,
                          Environment& environment) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError(errno, "make", "a pipe");
  const Descriptor from_child(ends[0]);
  BASALT_ASSIGN(const pid_t child, Spawn(command, Descriptor(ends[1])));

  ClientLog log(step, environment.reporter());
  std::array<char, 4096> room{};
  while (!environment.cancelled()) {
    pollfd readable{from_child.number(), POLLIN, 0};
    if (poll(&readable, 1, kPollMillis) <= 0) continue;
    const ssize_t count = TEMP_FAILURE_RETRY(read(from_child.number(), room.data(), room.size()));
    if (count <= 0) break;
    log.Add({room.data(), static_cast<size_t>(count)});
  }
  if (environment.cancelled()) kill(child, SIGTERM);
  int outcome = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
    return FileError(errno, "wait for", command.front());
  if (environment.cancelled()) return {ErrorCode::kCancelled, "the job was interrupted"};
  if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0) return {};
  return Error(ErrorCode::kIoError, "the job failed on Hadoop, whose client said:\n{}", log.Tail());
}

}  // namespace basalt::mapreduce
