#pragma once

// Between the values of hbase.thrift and the client's.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "basalt/row.h"
#include "basalt/status.h"
#include "gateway/caller.h"
#include "gateway/hbase_types.h"

namespace basalt::gateway {

using ThriftAttributes = std::map<std::string, std::string>;

// "family" has no qualifier, and "family:" has the empty one.
struct Column {
  explicit Column(std::string_view name);
  // For where a whole family makes no sense.
  static Result<Column> WithQualifier(std::string_view name);

  std::string_view family;
  std::optional<std::string_view> qualifier;
};

template <typename Request>
void SetAttributes(const ThriftAttributes& attributes, Request& request) {
  for (const auto& [name, value] : attributes) request.Attribute(name, value);
}

std::vector<hbase::thrift::TCell> CellsOf(const Row& row);

// A call names a row key, a column or an attribute once, and the cluster gets it with every cell or row. This
// keeps a small call from growing without bound on the way.
class Expansion {
 public:
  explicit Expansion(Caller& caller) : caller_(caller) {}

  Status Add(size_t bytes);
  static size_t BytesOf(const ThriftAttributes& attributes);
  static size_t BytesOf(const std::vector<std::string>& columns);

 private:
  Caller& caller_;
  size_t bytes_ = 0;
};

}  // namespace basalt::gateway
