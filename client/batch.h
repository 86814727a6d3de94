#pragma once

#include <functional>
#include <vector>

#include "basalt/table.h"
#include "client/cluster.h"

namespace basalt::client {

// One of the two.
struct Action {
  const Get* get = nullptr;
  const RowChange* change = nullptr;

  std::string_view row() const { return get != nullptr ? std::string_view(get->row()) : change->row(); }
};

// Is told the size of each reply. An error ends the batch, and is the result of what is left.
using ReplyCheck = std::function<Status(size_t bytes)>;

// Table::Batch for operations that the caller keeps alive until the results arrive. From any thread.
Future<std::vector<Result<Row>>> RunBatch(TableCall call, std::vector<Action> actions,
                                          ReplyCheck check = nullptr);

}  // namespace basalt::client
