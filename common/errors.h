#pragma once

#include <fmt/core.h>

#include <utility>

#include "basalt/status.h"

namespace basalt {

template <typename... Args>
[[gnu::cold, gnu::noinline]] Status Error(ErrorCode code, fmt::format_string<Args...> format,
                                          Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

[[noreturn]] void AbortOnBrokenInvariant(const char* condition, const char* file, int line);

}  // namespace basalt

// BASALT_TRY(status [, "activity"]): returns an error to the caller.
#define BASALT_TRY(expression, ...)                                                      \
  do {                                                                                   \
    if (::basalt::Status basalt_status = (expression); !basalt_status.ok()) [[unlikely]] \
      return basalt_status __VA_OPT__(.While(__VA_ARGS__));                              \
  } while (false)

// BASALT_ASSIGN(auto name, result [, "activity"]): takes the value, or returns the error to the caller.
#define BASALT_ASSIGN(target, expression, ...) \
  BASALT_ASSIGN_THROUGH(BASALT_JOIN(basalt_result_, __LINE__), target, expression, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define BASALT_ASSIGN_THROUGH(result, target, expression, ...) \
  auto result = (expression);                                  \
  if (!result.ok()) [[unlikely]]                               \
    return result.status() __VA_OPT__(.While(__VA_ARGS__));    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define BASALT_JOIN(a, b) BASALT_JOIN_EXPANDED(a, b)
#define BASALT_JOIN_EXPANDED(a, b) a##b

// For invariants, in every build. Bad input gets a Status instead.
#define BASALT_CHECK(condition)                         \
  (__builtin_expect(static_cast<bool>(condition), true) \
       ? void()                                         \
       : ::basalt::AbortOnBrokenInvariant(#condition, __FILE__, __LINE__))
