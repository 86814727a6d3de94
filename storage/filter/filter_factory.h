#pragma once

// Turns each kind of filter value into its ScanFilter. For this folder only.

#include <memory>

#include "basalt/filter.h"
#include "storage/filter/scan_filter.h"

namespace basalt::storage {

struct FilterContext {
  Status& failure;
  size_t& held_bytes;  // By the filters that have started so far.
  bool reversed = false;
  // HBase ignores a hint within the row in a reversed scan. Only filters that count cells can tell, so a
  // filter that stands alone gives such hints all the same.
  bool hints_within_row = true;
  int depth = 1;
};

using StartedFilter = Result<std::unique_ptr<ScanFilter>>;

StartedFilter StartAny(const Filter& filter, const FilterContext& context);

// composite_filters.cc
StartedFilter Start(const FilterList& filter, const FilterContext& context);
StartedFilter Start(const SkipFilter& filter, const FilterContext& context);
StartedFilter Start(const WhileMatchFilter& filter, const FilterContext& context);

// comparing_filters.cc
StartedFilter Start(const RowFilter& filter, const FilterContext& context);
StartedFilter Start(const FamilyFilter& filter, const FilterContext& context);
StartedFilter Start(const QualifierFilter& filter, const FilterContext& context);
StartedFilter Start(const ValueFilter& filter, const FilterContext& context);
StartedFilter Start(const ColumnValueFilter& filter, const FilterContext& context);
StartedFilter Start(const SingleColumnValueFilter& filter, const FilterContext& context);
StartedFilter Start(const SingleColumnValueExcludeFilter& filter, const FilterContext& context);
StartedFilter Start(const DependentColumnFilter& filter, const FilterContext& context);

// row_filters.cc
StartedFilter Start(const PrefixFilter& filter, const FilterContext& context);
StartedFilter Start(const InclusiveStopFilter& filter, const FilterContext& context);
StartedFilter Start(const MultiRowRangeFilter& filter, const FilterContext& context);
StartedFilter Start(const FuzzyRowFilter& filter, const FilterContext& context);
StartedFilter Start(const RandomRowFilter& filter, const FilterContext& context);
StartedFilter Start(const PageFilter& filter, const FilterContext& context);

// column_filters.cc
StartedFilter Start(const ColumnPrefixFilter& filter, const FilterContext& context);
StartedFilter Start(const MultipleColumnPrefixFilter& filter, const FilterContext& context);
StartedFilter Start(const ColumnRangeFilter& filter, const FilterContext& context);
StartedFilter Start(const ColumnPaginationFilter& filter, const FilterContext& context);
StartedFilter Start(const ColumnCountGetFilter& filter, const FilterContext& context);
StartedFilter Start(const TimestampsFilter& filter, const FilterContext& context);
StartedFilter Start(const FirstKeyOnlyFilter& filter, const FilterContext& context);
StartedFilter Start(const FirstKeyValueMatchingQualifiersFilter& filter, const FilterContext& context);
StartedFilter Start(const KeyOnlyFilter& filter, const FilterContext& context);

Status RefuseNegative(int64_t number, std::string_view what);

}  // namespace basalt::storage
