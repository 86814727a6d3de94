#include "rpc/data_conversion.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <utility>
#include <variant>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "rpc/exceptions.h"
#include "rpc/filter_conversion.h"

namespace basalt::rpc {
namespace {

using google::protobuf::RepeatedPtrField;
using AttributeList = RepeatedPtrField<pb::NameBytesPair>;
using QualifierValue = pb::MutationProto::ColumnValue::QualifierValue;

constexpr std::string_view kRawAttribute = "_raw_";
constexpr std::string_view kTtlAttribute = "_ttl";
constexpr std::string_view kReturnResultsAttribute = "_rr_";

// Java's ints travel as unsigned numbers, so a negative one, which means "no limit", arrives as more than
// this.
constexpr uint32_t kLargestInt = std::numeric_limits<int32_t>::max();

// In the order of MutationProto::DeleteType.
constexpr std::array kMarkerTypes = {CellType::kDeleteVersion, CellType::kDeleteColumn,
                                     CellType::kDeleteFamily, CellType::kDeleteFamilyVersion};

// A key of meta, or a scan's bound, may be a little longer than a row key; the engine has the exact rule.
// This keeps a huge name from being copied, and quoted in errors.
Status CheckLength(std::string_view what, std::string_view name) {
  constexpr size_t kSlackBytes = 1 << 10;
  if (name.size() <= kMaxRowBytes + kSlackBytes) return {};
  return Error(ErrorCode::kInvalidArgument, "{} of {} bytes is too long; no key may have more than {}", what,
               name.size(), kMaxRowBytes);
}

// HBase ignores attributes that nothing reads, and so does Basalt; but on a write these ask for
// protection. On a read they only claim a right, which no cell here needs.
Status RefuseSecurityAttributes(const AttributeList& attributes) {
  for (const auto& attribute : attributes) {
    if (attribute.name() == "VISIBILITY") {
      return {ErrorCode::kUnsupported, "Basalt does not support cell visibility labels"};
    }
    if (attribute.name() == "acl") return {ErrorCode::kUnsupported, "Basalt does not support cell ACLs"};
  }
  return {};
}

const std::string* FindAttribute(const AttributeList& attributes, std::string_view name) {
  for (const auto& attribute : attributes) {
    if (attribute.name() == name) return &attribute.value();
  }
  return nullptr;
}

bool FlagAttribute(const AttributeList& attributes, std::string_view name, bool if_absent) {
  const std::string* const value = FindAttribute(attributes, name);
  return value == nullptr || value->empty() ? if_absent : value->front() != 0;
}

void AddAttribute(std::string_view name, std::string value, AttributeList& attributes) {
  pb::NameBytesPair& attribute = *attributes.Add();
  attribute.set_name(std::string(name));
  attribute.set_value(std::move(value));
}

Result<TimeRange> ReadTimeRange(const pb::TimeRange& message) {
  const TimeRange range{static_cast<Timestamp>(message.from()),
                        message.has_to() ? static_cast<Timestamp>(message.to()) : kLatestTimestamp};
  if (range.from < 0 || range.to < range.from) {
    return Error(ErrorCode::kInvalidArgument, "the time range [{}, {}) is negative or ends before it starts",
                 range.from, range.to);
  }
  return range;
}

void WriteTimeRange(const TimeRange& range, pb::TimeRange& message) {
  message.set_from(range.from);
  message.set_to(range.to);
}

// Get and Scan name these fields alike.
template <typename Read>
Status ReadSelection(const Read& message, Selection& selection) {
  for (const pb::Column& column : message.column()) {
    BASALT_TRY(CheckLength("a family's name", column.family()));
    auto& qualifiers = selection.columns[column.family()];
    if (column.qualifier().empty()) qualifiers.clear();
    qualifiers.insert(column.qualifier().begin(), column.qualifier().end());
  }
  BASALT_ASSIGN(selection.time_range, ReadTimeRange(message.time_range()));
  for (const auto& range : message.cf_time_range()) {
    BASALT_ASSIGN(selection.family_time_ranges[range.column_family()], ReadTimeRange(range.time_range()));
  }
  if (message.has_filter()) {
    BASALT_ASSIGN(selection.filter, FromMessage(message.filter()));
  }
  selection.max_versions = message.max_versions() <= kLargestInt ? message.max_versions() : 0;
  if (message.store_offset() <= kLargestInt) selection.family_offset = message.store_offset();
  if (message.has_store_limit() && message.store_limit() <= kLargestInt)
    selection.family_limit = message.store_limit();
  selection.cache_blocks = message.cache_blocks();
  selection.families_on_demand = message.load_column_families_on_demand();
  return {};
}

template <typename Read>
void WriteSelection(const Selection& selection, Read& message) {
  for (const auto& [family, qualifiers] : selection.columns) {
    pb::Column& column = *message.add_column();
    column.set_family(family);
    for (const std::string& qualifier : qualifiers) column.add_qualifier(qualifier);
  }
  if (selection.time_range != TimeRange{})
    WriteTimeRange(selection.time_range, *message.mutable_time_range());
  for (const auto& [family, range] : selection.family_time_ranges) {
    pb::ColumnFamilyTimeRange& entry = *message.add_cf_time_range();
    entry.set_column_family(family);
    WriteTimeRange(range, *entry.mutable_time_range());
  }
  if (selection.filter != nullptr) ToMessage(*selection.filter, *message.mutable_filter());
  message.set_max_versions(std::min(selection.max_versions, kLargestInt));
  if (selection.family_offset > 0) message.set_store_offset(std::min(selection.family_offset, kLargestInt));
  if (selection.family_limit) message.set_store_limit(*selection.family_limit);
  if (!selection.cache_blocks) message.set_cache_blocks(false);
  if (!selection.families_on_demand) message.set_load_column_families_on_demand(false);
}

Status ReadInlineCell(const Mutation& mutation, const QualifierValue& message, CellView& cell) {
  BASALT_TRY(RefuseTags(!message.tags().empty()));
  const bool is_put = mutation.kind == MutationKind::kPut;
  const bool is_delete = mutation.kind == MutationKind::kDelete;
  if (!is_delete && !message.has_value())
    return {ErrorCode::kInvalidArgument, "a column of the mutation has no value"};

  cell.row = mutation.row;
  if (message.has_timestamp()) {
    cell.timestamp = static_cast<Timestamp>(message.timestamp());
  } else if (is_put) {
    cell.timestamp = mutation.timestamp;
  }
  if (is_delete || (is_put && message.has_delete_type())) {
    cell.type = kMarkerTypes[message.delete_type()];
  } else {
    cell.value = message.value();
  }
  if (cell.type != CellType::kDeleteFamily && cell.type != CellType::kDeleteFamilyVersion) {
    cell.qualifier = message.qualifier();
  }
  return {};
}

Status ReadCells(const pb::MutationProto& message, CellBlockReader& block, Mutation& mutation,
                 std::vector<CellView>& cells) {
  cells.clear();
  if (message.associated_cell_count() > 0) {
    BASALT_TRY(block.Read(message.associated_cell_count(), cells));
    if (!message.has_row()) mutation.row = cells.front().row;
    BASALT_TRY(CheckLength("a row key", mutation.row));
    for (const CellView& cell : cells) {
      if (cell.row == mutation.row) continue;
      return Error(ErrorCode::kInvalidArgument, "a mutation of row '{}' holds a cell of row '{}'",
                   ToPrintable(mutation.row), ToPrintable(cell.row));
    }
    return {};
  }
  BASALT_TRY(CheckLength("a row key", mutation.row));
  for (const auto& column : message.column_value()) {
    BASALT_TRY(CheckLength("a family's name", column.family()));
    for (const QualifierValue& value : column.qualifier_value()) {
      BASALT_TRY(ReadInlineCell(mutation, value, cells.emplace_back(CellView{.family = column.family()})));
    }
  }
  return {};
}

void WriteInlineCells(std::span<const CellView> cells, pb::MutationProto& message) {
  pb::MutationProto::ColumnValue* column = nullptr;
  for (const CellView& cell : cells) {
    if (column == nullptr || column->family() != cell.family) {
      column = message.add_column_value();
      column->set_family(std::string(cell.family));
    }
    QualifierValue& value = *column->add_qualifier_value();
    value.set_qualifier(std::string(cell.qualifier));
    value.set_value(std::string(cell.value));
    value.set_timestamp(cell.timestamp);
    if (const auto* const marker = std::ranges::find(kMarkerTypes, cell.type); marker != kMarkerTypes.end()) {
      value.set_delete_type(static_cast<pb::MutationProto::DeleteType>(marker - kMarkerTypes.begin()));
    }
  }
}

// HBase's clients put the value of a condition into a BinaryComparator.
Result<std::string_view> ComparandOf(const pb::Comparator& message) {
  BASALT_ASSIGN(const Comparator comparator, FromMessage(message));
  if (std::holds_alternative<NullComparator>(comparator)) return std::string_view();
  const auto* const binary = std::get_if<BinaryComparator>(&comparator);
  if (binary == nullptr) {
    return Error(ErrorCode::kUnsupported, "a condition takes a BinaryComparator, not {}; use a filter",
                 message.name());
  }
  // The comparand must be a view of the message. The value is the only field of the serialized comparator.
  const std::string_view serialized = message.serialized_comparator();
  if (!serialized.ends_with(binary->value)) {
    return Status(ErrorCode::kInvalidArgument, "the comparator of a condition has unknown fields");
  }
  return serialized.substr(serialized.size() - binary->value.size());
}

}  // namespace

Result<Selection> FromMessage(const pb::Get& message) {
  if (message.closest_row_before()) {
    return Status(ErrorCode::kUnknownProtocol, "getRowOrBefore is gone since HBase 2; use a reversed scan");
  }
  if (message.max_versions() == 0 || message.max_versions() > kLargestInt) {
    return Status(ErrorCode::kInvalidArgument, "the number of versions to get must be positive");
  }
  BASALT_TRY(CheckLength("a row key", message.row()));
  Selection selection;
  BASALT_TRY(ReadSelection(message, selection));
  return selection;
}

void ToMessage(std::string_view row, const Selection& selection, pb::Get& message) {
  message.set_row(std::string(row));
  WriteSelection(selection, message);
}

Result<ScanQuery> FromMessage(const pb::Scan& message) {
  BASALT_TRY(CheckLength("a start row", message.start_row()));
  BASALT_TRY(CheckLength("a stop row", message.stop_row()));
  ScanQuery query{message.start_row(), message.stop_row(), message.include_start_row(),
                  message.include_stop_row()};
  // Clients from before these flags ask for one row by giving it as both bounds.
  if (!message.has_include_stop_row() && !query.start_row.empty() && query.start_row == query.stop_row) {
    query.include_stop_row = true;
  }
  query.reversed = message.reversed();
  query.raw = FlagAttribute(message.attribute(), kRawAttribute, false);
  if (message.batch_size() <= kLargestInt) query.batch_size = message.batch_size();
  BASALT_TRY(ReadSelection(message, query.selection));
  return query;
}

void ToMessage(const ScanQuery& query, pb::Scan& message) {
  message.set_start_row(query.start_row);
  message.set_stop_row(query.stop_row);
  message.set_include_start_row(query.include_start_row);
  message.set_include_stop_row(query.include_stop_row);
  message.set_reversed(query.reversed);
  if (query.raw) AddAttribute(kRawAttribute, "\xFF", *message.mutable_attribute());
  if (query.batch_size > 0) message.set_batch_size(query.batch_size);
  WriteSelection(query.selection, message);
}

Result<Mutation> FromMessage(const pb::MutationProto& message, uint64_t nonce_group, CellBlockReader& block,
                             std::vector<CellView>& cells) {
  Mutation mutation{static_cast<MutationKind>(message.mutate_type()), message.row()};
  if (message.has_timestamp()) mutation.timestamp = static_cast<Timestamp>(message.timestamp());
  BASALT_TRY(ReadCells(message, block, mutation, cells));
  mutation.cells = cells;
  mutation.durability = static_cast<Durability>(message.durability());
  if (message.nonce() != 0) mutation.nonce = {nonce_group, message.nonce()};
  if (message.has_time_range()) {
    BASALT_ASSIGN(mutation.time_range, ReadTimeRange(message.time_range()));
  }
  if (message.attribute().empty()) return mutation;

  BASALT_TRY(RefuseSecurityAttributes(message.attribute()));
  mutation.return_results = FlagAttribute(message.attribute(), kReturnResultsAttribute, true);
  if (const std::string* const ttl = FindAttribute(message.attribute(), kTtlAttribute)) {
    const std::optional<int64_t> ttl_ms = DecodeCounter(*ttl);
    if (!ttl_ms)
      return Error(ErrorCode::kInvalidArgument, "a mutation's TTL has {} bytes, not 8", ttl->size());
    mutation.ttl_ms = *ttl_ms;
  }
  return mutation;
}

void ToMessage(const Mutation& mutation, pb::MutationProto& message, ByteBuffer* block) {
  message.set_row(std::string(mutation.row));
  message.set_mutate_type(static_cast<pb::MutationProto::MutationType>(mutation.kind));
  if (mutation.timestamp != kLatestTimestamp) message.set_timestamp(mutation.timestamp);
  message.set_durability(static_cast<pb::MutationProto::Durability>(mutation.durability));
  if (mutation.nonce.value != 0) message.set_nonce(mutation.nonce.value);
  if (mutation.time_range != TimeRange{}) WriteTimeRange(mutation.time_range, *message.mutable_time_range());
  if (mutation.ttl_ms != kNoTtl)
    AddAttribute(kTtlAttribute, EncodeCounter(mutation.ttl_ms), *message.mutable_attribute());
  if (!mutation.return_results)
    AddAttribute(kReturnResultsAttribute, std::string(1, 0), *message.mutable_attribute());
  if (block == nullptr) {
    WriteInlineCells(mutation.cells, message);
  } else {
    message.set_associated_cell_count(static_cast<int32_t>(mutation.cells.size()));
    AppendToCellBlock(mutation.cells, *block);
  }
}

Result<Condition> FromMessage(const pb::Condition& message) {
  BASALT_TRY(CheckLength("a row key", message.row()));
  BASALT_TRY(CheckLength("a family's name", message.family()));
  Condition condition{message.row()};
  BASALT_ASSIGN(condition.time_range, ReadTimeRange(message.time_range()));
  if (message.has_filter()) {
    BASALT_ASSIGN(condition.filter, FromMessage(message.filter()));
    return condition;
  }
  if (!message.has_comparator())
    return Status(ErrorCode::kInvalidArgument, "a condition needs a filter or a comparator");
  condition.family = message.family();
  condition.qualifier = message.qualifier();
  condition.op = static_cast<CompareOperator>(message.compare_type());
  BASALT_ASSIGN(condition.comparand, ComparandOf(message.comparator()));
  return condition;
}

void ToMessage(const Condition& condition, pb::Condition& message) {
  message.set_row(std::string(condition.row));
  WriteTimeRange(condition.time_range, *message.mutable_time_range());
  if (condition.filter != nullptr) {
    ToMessage(*condition.filter, *message.mutable_filter());
    return;
  }
  message.set_family(std::string(condition.family));
  message.set_qualifier(std::string(condition.qualifier));
  message.set_compare_type(static_cast<pb::CompareType>(condition.op));
  ToMessage(Comparator(BinaryComparator{std::string(condition.comparand)}), *message.mutable_comparator());
}

void AddToResult(std::span<const CellView> cells, pb::Result& message, ReplyBlock block) {
  if (block.bytes != nullptr) {
    message.set_associated_cell_count(message.associated_cell_count() + static_cast<int32_t>(cells.size()));
    AppendToCellBlock(cells, *block.bytes, block.with_tags);
    return;
  }
  for (const CellView& cell : cells) {
    pb::Cell& added = *message.add_cell();
    added.set_row(std::string(cell.row));
    added.set_family(std::string(cell.family));
    added.set_qualifier(std::string(cell.qualifier));
    added.set_timestamp(cell.timestamp);
    added.set_cell_type(static_cast<uint32_t>(cell.type));
    added.set_value(std::string(cell.value));
  }
}

Status ReadResult(const pb::Result& message, CellBlockReader& block, std::vector<CellView>& cells) {
  // HBase's other tags, such as ACLs, have done their work by the time that a cell is read.
  const Status read = block.Read(message.associated_cell_count(), cells);
  if (read.code() != ErrorCode::kUnsupported) BASALT_TRY(read);
  for (const pb::Cell& cell : message.cell()) {
    BASALT_ASSIGN(const CellType type, CellTypeOf(cell.cell_type()));
    cells.push_back({cell.row(), cell.family(), cell.qualifier(), static_cast<Timestamp>(cell.timestamp()),
                     type, cell.value()});
  }
  return {};
}

Status ErrorFromMessage(const pb::NameBytesPair& message) {
  return ErrorFromException(message.name(), message.value(), /*do_not_retry=*/false);
}

void ToMessage(const Status& error, pb::NameBytesPair& message) {
  const JavaException exception = ExceptionFor(error.code());
  message.set_name(std::string(exception.class_name));
  message.set_value(ExceptionText(exception, error.message()));
}

}  // namespace basalt::rpc
