#include "storage/filter/scan_filter.h"

#include "common/errors.h"
#include "storage/filter/filter_factory.h"

namespace basalt::storage {
namespace {

// In simple tests of one cell.
constexpr size_t kLongRunningCost = 1000;
constexpr size_t kCostOfSearch = 8;

constexpr size_t kMaxHeldBytes = size_t{48} << 20;
constexpr size_t kBytesOfPart = 160;

size_t CostOf(const Comparator& comparator) {
  if (std::holds_alternative<SubstringComparator>(comparator)) return kCostOfSearch;
  return std::holds_alternative<RegexStringComparator>(comparator) ? kLongRunningCost : 1;
}

struct CostPerCell {
  size_t operator()(const FilterList& list) const {
    size_t cost = 1;
    for (const Filter& member : list.filters) cost += member.Visit(*this);
    return cost;
  }
  size_t operator()(const SkipFilter& skip) const { return skip.filter.Visit(*this); }
  size_t operator()(const WhileMatchFilter& loop) const { return loop.filter.Visit(*this); }
  size_t operator()(const FuzzyRowFilter& fuzzy) const { return fuzzy.patterns.size(); }
  size_t operator()(const SingleColumnValueExcludeFilter& filter) const {
    return CostOf(filter.test.comparator);
  }
  size_t operator()(const DependentColumnFilter& filter) const {
    return filter.comparator ? CostOf(*filter.comparator) : 1;
  }
  template <typename T>
  size_t operator()(const T& filter) const {
    if constexpr (requires { filter.comparator; }) {
      return CostOf(filter.comparator);
    } else {
      return 1;
    }
  }
};

// Not counting the filters inside it.
template <typename T>
size_t PartsOf(const T& filter) {
  size_t parts = 1;
  if constexpr (requires { filter.ranges; }) parts += filter.ranges.size();
  if constexpr (requires { filter.patterns; }) parts += filter.patterns.size();
  if constexpr (requires { filter.prefixes; }) parts += filter.prefixes.size();
  if constexpr (requires { filter.qualifiers; }) parts += filter.qualifiers.size();
  if constexpr (requires { filter.timestamps; }) parts += filter.timestamps.size() / 8;
  return parts;
}

}  // namespace

Status RefuseNegative(int64_t number, std::string_view what) {
  return number < 0 ? Error(ErrorCode::kInvalidArgument, "{} must not be negative, but is {}", what, number)
                    : Status();
}

StartedFilter StartAny(const Filter& filter, const FilterContext& context) {
  if (context.depth > kMaxFilterDepth) {
    return Error(ErrorCode::kInvalidArgument, "filters are nested more than {} deep", kMaxFilterDepth);
  }
  if (context.held_bytes > kMaxHeldBytes) {
    return Error(ErrorCode::kInvalidArgument, "the filter takes more than {} MiB once it is compiled",
                 kMaxHeldBytes >> 20);
  }
  return filter.Visit([&](const auto& kind) {
    context.held_bytes += kBytesOfPart * PartsOf(kind);
    return Start(kind, context);
  });
}

Result<std::unique_ptr<ScanFilter>> MakeScanFilter(const Filter& filter, bool reversed, Status& failure,
                                                   size_t* held_bytes) {
  size_t bytes = 0;
  StartedFilter started = StartAny(filter, {.failure = failure, .held_bytes = bytes, .reversed = reversed});
  if (held_bytes != nullptr) *held_bytes += bytes;
  return started;
}

size_t TestsPerCell(const Filter& filter) { return filter.Visit(CostPerCell{}); }

bool MayRunLong(const Filter& filter) { return TestsPerCell(filter) >= kLongRunningCost; }

}  // namespace basalt::storage
