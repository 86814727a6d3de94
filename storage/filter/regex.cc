#include "storage/filter/regex.h"

#include <algorithm>
#include <array>
#include <limits>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "common/work_watch.h"
#include "storage/filter/java_pattern.h"

namespace basalt::storage {
namespace {

// PCRE2's own limit starts afresh at each place where a match may begin, and one of its steps can pass over
// the whole text. So a quick search gets a limit that shrinks with the square of the length. If that is not
// enough, the search starts again with callouts, which count all of its steps and can stop it.
constexpr uint64_t kMostQuickWork = uint64_t{1} << 26;
constexpr uint64_t kMostQuickSteps = 10'000;
constexpr size_t kEffortOfQuickSearch = 2'000;

// For one text, under watch.
constexpr uint64_t kMaxSteps = 20'000'000;
constexpr uint64_t kMoreStepsPerByte = 10;
constexpr size_t kMaxStackBytes = 16 << 20;
// Passing over this many bytes counts as a step too.
constexpr uint64_t kBytesPerStep = 8;
constexpr size_t kEffortOfStep = 16;

constexpr size_t kEffortOfCompiling = 10'000;
constexpr size_t kFirstStackBytes = 64 << 10;
constexpr size_t kShownPatternBytes = 200;

std::string MessageFor(int error) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(error, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

PCRE2_SPTR Units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

// Backslashes stay as they are, for a pattern is full of them.
std::string NameOf(std::string_view pattern) {
  std::string shown;
  for (const char byte : pattern.substr(0, kShownPatternBytes))
    shown += byte == '\\' ? "\\" : ToPrintable({&byte, 1});
  return fmt::format("the regular expression '{}{}'", shown,
                     pattern.size() > kShownPatternBytes ? "..." : "");
}

struct WatchedSearch {
  uint64_t steps_left;
  size_t position = 0;
  Status stop;
};

int CountStep(pcre2_callout_block* block, void* state) {
  WatchedSearch& search = *static_cast<WatchedSearch*>(state);
  const size_t from = std::exchange(search.position, block->current_position);
  const uint64_t steps =
      1 + ((std::max(from, search.position) - std::min(from, search.position)) / kBytesPerStep);
  if (steps > search.steps_left) return PCRE2_ERROR_MATCHLIMIT;
  search.steps_left -= steps;
  Status stop = WorkWatch::Spend(kEffortOfStep * steps);
  if (stop.ok()) return 0;
  search.stop = std::move(stop);
  return PCRE2_ERROR_CALLOUT;
}

bool IsAnswer(int outcome) { return outcome >= 0 || outcome == PCRE2_ERROR_NOMATCH; }

}  // namespace

Result<Regex> Regex::Compile(std::string_view pattern, int32_t flags) {
  Regex regex;
  regex.pattern_ = pattern;
  regex.flags_ = flags;
  BASALT_ASSIGN(regex.code_, regex.Translate(false));
  regex.match_.reset(pcre2_match_data_create(1, nullptr));
  regex.limits_.reset(pcre2_match_context_create(nullptr));
  pcre2_set_heap_limit(regex.limits_.get(), kMaxStackBytes >> 10);
  return regex;
}

Result<Regex::Code> Regex::Translate(bool callouts) const {
  BASALT_TRY(WorkWatch::Spend(kEffortOfCompiling));
  BASALT_ASSIGN(const std::string translated, TranslateJavaPattern(pattern_, flags_, callouts),
                NameOf(pattern_) + " is not valid");
  int error = 0;
  PCRE2_SIZE offset = 0;
  Code code(pcre2_compile(Units(translated), translated.size(), PCRE2_UTF, &error, &offset, nullptr));
  if (!code)
    return Error(ErrorCode::kInvalidArgument, "{} is not valid: {}", NameOf(pattern_), MessageFor(error));
  // Where this fails, PCRE2 interprets the pattern.
  pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE);
  return code;
}

size_t Regex::held_bytes() const {
  size_t bytes = 0;
  size_t machine_bytes = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_SIZE, &bytes);
  pcre2_pattern_info(code_.get(), PCRE2_INFO_JITSIZE, &machine_bytes);
  // Twice, for the code with callouts.
  return pattern_.size() + (2 * (bytes + machine_bytes));
}

int Regex::Match(const Code& code, std::string_view text) {
  return pcre2_match(code.get(), Units(text), text.size(), 0, PCRE2_NO_UTF_CHECK, match_.get(),
                     limits_.get());
}

Result<bool> Regex::IsFoundIn(std::string_view text) {
  BASALT_TRY(WorkWatch::Spend(kEffortOfQuickSearch + text.size()));
  const uint64_t places = text.size() + 1;
  const uint64_t steps = std::min(kMostQuickWork / places / places, kMostQuickSteps);
  if (steps == 0) return SearchUnderWatch(text);
  pcre2_set_match_limit(limits_.get(), steps);
  const int outcome = Match(code_, text);
  if (IsAnswer(outcome)) return outcome >= 0;
  return SearchUnderWatch(text);
}

Result<bool> Regex::SearchUnderWatch(std::string_view text) {
  if (!watched_code_) {
    BASALT_ASSIGN(watched_code_, Translate(true));
  }
  WatchedSearch search{kMaxSteps + (kMoreStepsPerByte * text.size())};
  // For the repetitions of a plain group, which pass no callout until they end.
  pcre2_set_match_limit(limits_.get(),
                        std::min<uint64_t>(search.steps_left, std::numeric_limits<int32_t>::max()));
  pcre2_set_callout(limits_.get(), CountStep, &search);
  int outcome = Match(watched_code_, text);
  if (outcome == PCRE2_ERROR_JIT_STACKLIMIT) {
    // Few searches outgrow the thread's own stack, and another costs system calls.
    const CHandle<pcre2_jit_stack, pcre2_jit_stack_free> stack(
        pcre2_jit_stack_create(kFirstStackBytes, kMaxStackBytes, nullptr));
    pcre2_jit_stack_assign(limits_.get(), nullptr, stack.get());
    outcome = Match(watched_code_, text);
    pcre2_jit_stack_assign(limits_.get(), nullptr, nullptr);
  }
  pcre2_set_callout(limits_.get(), nullptr, nullptr);
  BASALT_TRY(search.stop);
  if (IsAnswer(outcome)) return outcome >= 0;
  return Error(ErrorCode::kInvalidArgument, "{} backtracks too much on a text of {} bytes ({}); simplify it",
               NameOf(pattern_), text.size(), MessageFor(outcome));
}

}  // namespace basalt::storage
