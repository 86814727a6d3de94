#pragma once

#include <optional>
#include <string>

namespace basalt {

struct Account {
  std::string name;
  std::string home;
};

// That of the user as whom this process runs. A container's user may have none.
std::optional<Account> OwnAccount();

}  // namespace basalt
