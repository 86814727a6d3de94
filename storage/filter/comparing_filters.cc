// The filters that hold a comparator.

#include <algorithm>
#include <utility>

#include "common/errors.h"
#include "storage/filter/comparison.h"
#include "storage/filter/filter_factory.h"

namespace basalt::storage {
namespace {

template <typename ColumnFilter>
bool IsInColumn(const CellView& cell, const ColumnFilter& filter) {
  return cell.qualifier == filter.qualifier && cell.family == filter.family;
}

class RowTest final : public ScanFilter {
 public:
  explicit RowTest(Comparison comparison) : comparison_(std::move(comparison)) {}

  bool RejectsRowKey(std::string_view row) override { return rejected_ = !comparison_.Holds(row); }
  Verdict Judge(const CellView& /*cell*/) override {
    return rejected_ ? Verdict::kNextRow : Verdict::kInclude;
  }
  bool RejectsRow() override { return rejected_; }
  void Reset() override { rejected_ = false; }

 private:
  Comparison comparison_;
  bool rejected_ = false;
};

template <std::string_view CellView::* kPart, Verdict kOtherwise>
class CellTest final : public ScanFilter {
 public:
  explicit CellTest(Comparison comparison) : comparison_(std::move(comparison)) {}

  Verdict Judge(const CellView& cell) override {
    return comparison_.Holds(cell.*kPart) ? Verdict::kInclude : kOtherwise;
  }

 private:
  Comparison comparison_;
};

class ColumnValue final : public ScanFilter {
 public:
  ColumnValue(Comparison comparison, const ColumnValueFilter& filter)
      : comparison_(std::move(comparison)), filter_(filter) {}

  Verdict Judge(const CellView& cell) override {
    if (!IsInColumn(cell, filter_)) return found_ ? Verdict::kNextRow : Verdict::kNextColumn;
    found_ = true;
    return comparison_.Holds(cell.value) ? Verdict::kInclude : Verdict::kSkip;
  }
  void Reset() override { found_ = false; }
  bool NeedsFamily(std::string_view family) const override { return family == filter_.family; }

 private:
  Comparison comparison_;
  const ColumnValueFilter& filter_;
  bool found_ = false;
};

class SingleColumnValue final : public ScanFilter {
 public:
  SingleColumnValue(Comparison comparison, const SingleColumnValueFilter& filter, bool exclude_column)
      : comparison_(std::move(comparison)), filter_(filter), exclude_column_(exclude_column) {}

  Verdict Judge(const CellView& cell) override {
    if (matched_) return Verdict::kInclude;
    if (!HasRejectedRow() && IsInColumn(cell, filter_)) {
      found_ = true;
      matched_ = comparison_.Holds(cell.value);
    }
    return HasRejectedRow() ? Verdict::kNextRow : Verdict::kInclude;
  }
  void EditRow(std::vector<CellView>& cells) override {
    if (exclude_column_)
      std::erase_if(cells, [&](const CellView& cell) { return IsInColumn(cell, filter_); });
  }
  bool RejectsRow() override { return found_ ? !matched_ : filter_.filter_if_missing; }
  void Reset() override { found_ = matched_ = false; }
  bool JudgesWholeRows() const override { return true; }
  // A row that lacks the column may pass, and may have cells in any family.
  bool NeedsFamily(std::string_view family) const override {
    return !filter_.filter_if_missing || family == filter_.family;
  }
  bool HasRejectedRow() const override { return found_ && !matched_ && filter_.latest_version_only; }

 private:
  Comparison comparison_;
  const SingleColumnValueFilter& filter_;
  const bool exclude_column_;
  bool found_ = false;
  bool matched_ = false;
};

class DependentColumn final : public ScanFilter {
 public:
  DependentColumn(std::optional<Comparison> comparison, const DependentColumnFilter& filter)
      : comparison_(std::move(comparison)), filter_(filter) {}

  Verdict Judge(const CellView& cell) override {
    if (!IsInColumn(cell, filter_)) return Verdict::kInclude;
    if (comparison_ && !comparison_->Holds(cell.value)) return Verdict::kSkip;
    timestamps_.push_back(cell.timestamp);
    return filter_.drop_dependent_column ? Verdict::kSkip : Verdict::kInclude;
  }
  void EditRow(std::vector<CellView>& cells) override {
    std::erase_if(cells, [&](const CellView& cell) {
      return !std::ranges::binary_search(timestamps_, cell.timestamp, std::greater());
    });
  }
  void Reset() override { timestamps_.clear(); }
  bool JudgesWholeRows() const override { return true; }

 private:
  std::optional<Comparison> comparison_;
  const DependentColumnFilter& filter_;
  std::vector<Timestamp> timestamps_;  // Newest first, as versions come.
};

template <typename T, typename Value, typename... Args>
StartedFilter StartComparing(const Value& filter, const FilterContext& context, const Args&... args) {
  BASALT_ASSIGN(auto comparison, Comparison::Make(filter.op, filter.comparator, context.failure),
                Value::kName);
  context.held_bytes += comparison.held_bytes();
  return std::make_unique<T>(std::move(comparison), args...);
}

}  // namespace

StartedFilter Start(const RowFilter& filter, const FilterContext& context) {
  return StartComparing<RowTest>(filter, context);
}

StartedFilter Start(const FamilyFilter& filter, const FilterContext& context) {
  return StartComparing<CellTest<&CellView::family, Verdict::kNextRow>>(filter, context);
}

StartedFilter Start(const QualifierFilter& filter, const FilterContext& context) {
  return StartComparing<CellTest<&CellView::qualifier, Verdict::kSkip>>(filter, context);
}

StartedFilter Start(const ValueFilter& filter, const FilterContext& context) {
  return StartComparing<CellTest<&CellView::value, Verdict::kSkip>>(filter, context);
}

StartedFilter Start(const ColumnValueFilter& filter, const FilterContext& context) {
  return StartComparing<ColumnValue>(filter, context, filter);
}

StartedFilter Start(const SingleColumnValueFilter& filter, const FilterContext& context) {
  return StartComparing<SingleColumnValue>(filter, context, filter, /*exclude_column=*/false);
}

StartedFilter Start(const SingleColumnValueExcludeFilter& filter, const FilterContext& context) {
  return StartComparing<SingleColumnValue>(filter.test, context, filter.test, /*exclude_column=*/true);
}

StartedFilter Start(const DependentColumnFilter& filter, const FilterContext& context) {
  std::optional<Comparison> comparison;
  if (filter.comparator) {
    BASALT_ASSIGN(comparison, Comparison::Make(filter.op, *filter.comparator, context.failure),
                  DependentColumnFilter::kName);
    context.held_bytes += comparison->held_bytes();
  }
  return std::make_unique<DependentColumn>(std::move(comparison), filter);
}

}  // namespace basalt::storage
