#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace basalt::mapreduce {

bool IsUtf8(std::string_view bytes);
// UTF-8 with no control character but tab, line feed and carriage return.
bool IsPlainText(std::string_view bytes);

// Names are a few bytes long, which a loop compares sooner than a call of memcmp.
inline bool SameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::mismatch(a.begin(), a.end(), b.begin()).first == a.end();
}

std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
// Without the spaces and tabs around it.
std::string_view Trimmed(std::string_view text);

// For a message: in quotes, cut short, and with nothing that a terminal would obey.
std::string Shown(std::string_view bytes);

}  // namespace basalt::mapreduce
