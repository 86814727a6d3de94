#pragma once

// Filters and comparators as HBase sends them: a Java class name, and the bytes of that class's own message.

#include <memory>

#include "basalt/filter.h"
#include "basalt/status.h"

namespace hbase::pb {
class Comparator;
class Filter;
}  // namespace hbase::pb

namespace basalt::rpc {

// A class that does not ship with HBase is kUnsupported. A damaged message, or a filter beyond the
// limits on size and depth, is kInvalidArgument.
Result<std::shared_ptr<const Filter>> FromMessage(const hbase::pb::Filter& message);
Result<Comparator> FromMessage(const hbase::pb::Comparator& message);

void ToMessage(const Filter& filter, hbase::pb::Filter& message);
void ToMessage(const Comparator& comparator, hbase::pb::Comparator& message);

}  // namespace basalt::rpc
