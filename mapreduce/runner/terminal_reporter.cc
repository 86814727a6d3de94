#include "mapreduce/runner/terminal_reporter.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "common/spelling.h"

namespace basalt::mapreduce {
namespace {

constexpr std::chrono::milliseconds kFrameTime(100);
constexpr size_t kBarColumns = 30;
constexpr std::string_view kEraseLine = "\r\x1B[K";

std::string Bar(std::optional<double> fraction, size_t frame) {
  if (!fraction)
    return fmt::format("[{:{}}]", std::string(frame % (kBarColumns - 2), ' ') + "###", kBarColumns);
  const double done = std::clamp(*fraction, 0.0, 1.0);
  const std::string filled(static_cast<size_t>(done * kBarColumns), '#');
  return fmt::format("[{:{}}] {:3.0f}%", filled, kBarColumns, done * 100);
}

// A line that wraps could not be erased.
size_t UsableColumns() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

TerminalReporter::TerminalReporter() : draws_(isatty(STDERR_FILENO) != 0) {}

TerminalReporter::~TerminalReporter() {
  const MutexLock lock(mutex_);
  EraseBar();
}

void TerminalReporter::EraseBar() {
  if (!std::exchange(activity_, {}).empty()) std::cerr << kEraseLine;
}

void TerminalReporter::Note(std::string_view message) {
  const MutexLock lock(mutex_);
  EraseBar();
  std::cerr << fmt::format("basalt: {}\n", message);
}

void TerminalReporter::Progress(const Step& step) {
  if (!draws_) return;
  const MutexLock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (step.activity == activity_ && now - drawn_at_ < kFrameTime) return;
  activity_ = step.activity;
  drawn_at_ = now;
  const std::string line = fmt::format("{:9} {}  {}", step.activity, Bar(step.fraction, frames_++),
                                       step.noun.empty() ? "" : Counted(step.count, step.noun));
  std::cerr << fmt::format("{}{}", kEraseLine, line.substr(0, UsableColumns()));
}

}  // namespace basalt::mapreduce
