#pragma once

#include <absl/functional/any_invocable.h>

#include <string_view>
#include <utility>

#include "basalt/filter.h"
#include "basalt/status.h"

namespace basalt::storage {

// The test `stored bytes OP comparator`, ready to run. For one thread at a time.
class Comparison {
 public:
  // The sign of the stored bytes minus the comparator's.
  using Order = absl::AnyInvocable<int(std::string_view stored)>;

  // A test that cannot be made, as of a counter with the wrong width, stores the reason in `failure` unless
  // that holds an error already. `comparator` and `failure` must outlive the result.
  static Result<Comparison> Make(CompareOperator op, const Comparator& comparator, Status& failure);

  bool Holds(std::string_view stored) {
    return op_ != CompareOperator::kNoOp && Satisfies(op_, order_(stored));
  }

  // Of a compiled pattern; other comparators take next to nothing.
  size_t held_bytes() const { return held_bytes_; }

 private:
  Comparison(CompareOperator op, Order order, size_t held_bytes)
      : op_(op), order_(std::move(order)), held_bytes_(held_bytes) {}

  CompareOperator op_;
  Order order_;
  size_t held_bytes_;
};

}  // namespace basalt::storage
