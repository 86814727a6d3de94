#include "common/spelling.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "basalt/bytes.h"

namespace basalt {

size_t SpellingDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]);
  };
  std::vector distance(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = distance[i][j];
      best = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1,
                       distance[i - 1][j - 1] + (same(i - 1, j - 1) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i - 1, j - 2) && same(i - 2, j - 1)) {
        best = std::min(best, distance[i - 2][j - 2] + 1);
      }
    }
  }
  return distance[a.size()][b.size()];
}

std::string_view NearestSpelling(std::string_view typed, std::span<const std::string_view> known) {
  constexpr size_t kLongestCompared = 300;
  typed = typed.substr(0, kLongestCompared);
  return std::ranges::min(known, {},
                          [typed](std::string_view name) { return SpellingDistance(typed, name); });
}

std::string Excerpt(std::string_view bytes) {
  constexpr size_t kBytesShown = 200;
  return ToPrintable(bytes.substr(0, kBytesShown)) + (bytes.size() > kBytesShown ? "..." : "");
}

std::string WithUnit(int64_t number) {
  for (const auto& [shift, unit] : {std::pair(40, 't'), std::pair(30, 'g'), std::pair(20, 'm')}) {
    if (number > 0 && number % (int64_t{1} << shift) == 0) return std::to_string(number >> shift) + unit;
  }
  return std::to_string(number);
}

std::string Counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace basalt
