#include "client/messages.h"

#include "common/errors.h"
#include "rpc/data_conversion.h"

namespace basalt::client {
namespace {

template <typename Message>
void AddAttributes(const Attributes& attributes, Message& message) {
  for (const auto& [name, value] : attributes) {
    pb::NameBytesPair& pair = *message.add_attribute();
    pair.set_name(name);
    pair.set_value(value);
  }
}

// The operator for the same test with its sides swapped.
CompareOperator Mirrored(CompareOperator op) {
  switch (op) {
    case CompareOperator::kLess: return CompareOperator::kGreater;
    case CompareOperator::kLessOrEqual: return CompareOperator::kGreaterOrEqual;
    case CompareOperator::kGreaterOrEqual: return CompareOperator::kLessOrEqual;
    case CompareOperator::kGreater: return CompareOperator::kLess;
    default: return op;
  }
}

}  // namespace

void ToMessage(const Get& get, pb::Get& message) {
  rpc::ToMessage(get.row(), get.selection(), message);
  AddAttributes(get.attributes(), message);
}

void ToMessage(const Scan& scan, const ScanQuery& rest, pb::Scan& message) {
  rpc::ToMessage(rest, message);
  AddAttributes(scan.attributes(), message);
  message.set_max_result_size(scan.options().bytes_per_call);
}

void ToMessage(const RowChange& change, uint64_t nonce, pb::MutationProto& message) {
  const bool reads =
      change.kind() == RowChange::Kind::kIncrement || change.kind() == RowChange::Kind::kAppend;
  rpc::ToMessage(Mutation{.kind = static_cast<MutationKind>(change.kind()),
                          .row = change.row(),
                          .timestamp = change.timestamp(),
                          .durability = change.durability(),
                          .time_range = change.time_range(),
                          .nonce = {.value = reads ? nonce : 0}},
                 message, nullptr);
  message.set_associated_cell_count(static_cast<int32_t>(change.cell_count()));
  AddAttributes(change.attributes(), message);
}

Status ToMessage(const Check& check, std::string_view row, pb::Condition& message) {
  if (!check.filter && check.family.empty())
    return {ErrorCode::kInvalidArgument, "a check needs a column or a filter"};
  // Servers would take any such test for "is absent".
  if (!check.filter && check.value.empty() && check.op != CompareOperator::kEqual &&
      check.op != CompareOperator::kNotEqual) {
    return {ErrorCode::kInvalidArgument, "a check can compare with an empty value only for equality"};
  }
  rpc::ToMessage(Condition{row, check.filter, check.family, check.qualifier, Mirrored(check.op), check.value,
                           check.time_range},
                 message);
  return {};
}

bool IsRepeatable(const RowChange& change) {
  if (change.kind() != RowChange::Kind::kDelete) return true;
  const std::vector<CellView> cells = change.Cells();
  return std::none_of(cells.begin(), cells.end(), [](const CellView& cell) {
    return cell.type == CellType::kDeleteVersion && cell.timestamp == kLatestTimestamp;
  });
}

Result<Row> ReadRow(const pb::Result& result, const std::shared_ptr<ReplyCells>& reply) {
  rpc::CellBlockReader block(reply->block);
  BASALT_TRY(rpc::ReadResult(result, block, reply->cells));
  return Row(reply->cells, reply);
}

Result<std::vector<Row>> ReadRows(const std::shared_ptr<Answer<pb::ScanResponse>>& answer) {
  const pb::ScanResponse& response = answer->message;
  int64_t total = 0;
  for (const uint32_t count : response.cells_per_result()) total += count;
  answer->cells.reserve(std::min<size_t>(total, answer->block.size() / sizeof(Timestamp)));
  if (total > INT32_MAX) return Status(ErrorCode::kCorruption, "the server's reply claims too many cells");
  pb::Result all;
  all.set_associated_cell_count(static_cast<int32_t>(total));
  rpc::CellBlockReader block(answer->block);
  BASALT_TRY(rpc::ReadResult(all, block, answer->cells));

  std::vector<Row> rows;
  rows.reserve(response.cells_per_result_size());
  std::span<const CellView> rest = answer->cells;
  for (int i = 0; i < response.cells_per_result_size(); ++i) {
    const uint32_t count = response.cells_per_result(i);
    const bool partial = i < response.partial_flag_per_result_size() && response.partial_flag_per_result(i);
    if (count > 0) rows.emplace_back(rest.first(count), answer, partial);
    rest = rest.subspan(count);
  }
  return rows;
}

}  // namespace basalt::client
