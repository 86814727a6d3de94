// Text in the filter language, which then goes the way of any filter: into a message, out of it, and to work.

#include "basalt/filter_language.h"
#include "common/errors.h"
#include "rpc/filter_conversion.h"
#include "rpc/proto/client.pb.h"
#include "storage/filter/scan_filter.h"
#include "tests/fuzz/target.h"

namespace basalt::fuzz {

std::vector<std::string> Seeds() {
  return {
      "PrefixFilter('it''s') AND (KeyOnlyFilter(true) OR PageFilter(3)) AND FirstKeyOnlyFilter()",
      "SKIP ValueFilter(!=, 'substring:a') OR WHILE RowFilter(<=, 'binary:z') AND InclusiveStopFilter('z')",
      "MultipleColumnPrefixFilter('a', 'b') OR ColumnPrefixFilter('a')",
      "ColumnRangeFilter('a', true, 'b', false)",
      "ColumnCountGetFilter(2) AND ColumnPaginationFilter(2, 1) AND TimestampsFilter(4, 5)",
      "FamilyFilter(>, 'binaryprefix:e') AND QualifierFilter(=, 'regexstringnocase:[a-c&&[^b]]+')",
      R"(ColumnValueFilter('f', 'a', =, 'regexstring:(?i)^(?<n>a|\p{Lower}){1,3}?\s\Qv\E\w*+\x41?$'))",
      "SingleColumnValueFilter('f', 'a', <, 'binary:x', true, false)",
      "DependentColumnFilter('f', 'a', true)",
      "SingleColumnValueExcludeFilter('f', 'b', >=, 'binary:e')",
  };
}

Status Parse(std::string_view input) {
  BASALT_ASSIGN(const Filter parsed, ParseFilter(input));
  hbase::pb::Filter message;
  rpc::ToMessage(parsed, message);
  BASALT_ASSIGN(const auto received, rpc::FromMessage(message));

  Status failure;
  BASALT_ASSIGN(const auto filter, storage::MakeScanFilter(*received, /*reversed=*/false, failure));
  for (const CellView& cell : SampleCells()) {
    if (cell.type != CellType::kPut || filter->IsDone() || filter->RejectsRowKey(cell.row)) continue;
    if (filter->Judge(cell) == storage::Verdict::kSeek) filter->Hint(cell);
    filter->Reset();
  }
  return failure;
}

}  // namespace basalt::fuzz
