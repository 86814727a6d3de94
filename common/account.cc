#include "common/account.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

namespace basalt {

std::optional<Account> OwnAccount() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16 << 10> texts{};
  getpwuid_r(geteuid(), &entry, texts.data(), texts.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{entry.pw_name, entry.pw_dir};
}

}  // namespace basalt
