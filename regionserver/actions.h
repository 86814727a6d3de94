#pragma once

// The reads and writes that single calls and batches are made of. One that fails with kWouldBlock has changed
// nothing, and can be repeated.

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

#include "common/byte_buffer.h"
#include "regionserver/operation.h"
#include "regionserver/receipts.h"
#include "regionserver/reply_cells.h"
#include "rpc/cell_block.h"
#include "rpc/proto/client.pb.h"

namespace basalt::regionserver {

// kWouldBlock if a filter, a get or a scan is so large that even decoding it belongs in a later lane.
Status CheckMayDecode(const pb::Filter& filter, Stint& stint);
template <typename Read>
Status CheckMayDecode(const Read& read, Stint& stint) {
  constexpr int kManyColumns = 4096;
  int64_t columns = 0;
  for (const pb::Column& column : read.column()) columns += 1 + column.qualifier_size();
  if (columns > kManyColumns) BASALT_TRY(stint.Require(Lane::kLong));
  return read.has_filter() ? CheckMayDecode(read.filter(), stint) : Status();
}

// Whether the filter, which may be null, runs only in the costly lane.
bool IsCostly(const Filter* filter);

Status RunGet(RowMeter& meter, storage::Region& region, const pb::Get& get, Stint& stint, pb::Result& result,
              ReplyCells& reply);

// Whether it is an increment or an append.
bool ReturnsCells(const pb::MutationProto& mutation);
void AddToResult(const storage::WriteOutcome& outcome, pb::Result& result, ReplyCells& reply);

// Applies the mutations of one call, in the order of its cell block, and collects their receipts.
class Writer {
 public:
  using Mutations = std::span<const pb::MutationProto* const>;

  Writer(const ServerState& server, std::string_view cell_block, uint64_t nonce_group)
      : server_(server), block_(cell_block), nonce_group_(nonce_group) {}

  // All of them or none. `condition` may be null; if not, it is about the mutations' one row.
  Result<storage::WriteOutcome> Apply(const RegionPtr& region, Mutations mutations,
                                      const pb::Condition* condition, Stint& stint);
  Result<storage::WriteOutcome> Apply(const RegionPtr& region, const pb::MutationProto& mutation,
                                      const pb::Condition* condition, Stint& stint);

  // Runs a coprocessor call. The only service is HBase's MultiRowMutationEndpoint.
  Status CallEndpoint(const RegionPtr& region, const pb::CoprocessorServiceCall& call, Stint& stint,
                      pb::NameBytesPair& answer);

  // Moves past the cells of an action that will not be run.
  void Skip(const pb::Action& action) { block_.Skip(action.mutation().associated_cell_count()); }

  Receipts& receipts() { return receipts_; }

 private:
  Status Decode(Mutations mutations, uint64_t nonce_group, rpc::CellBlockReader& block);
  Result<storage::WriteOutcome> ApplyToRow(const RegionPtr& region, const pb::Condition* message,
                                           Stint& stint);
  Result<storage::WriteOutcome> ApplyDecoded(const RegionPtr& region, std::span<const Condition> conditions,
                                             Stint& stint);

  const ServerState& server_;
  rpc::CellBlockReader block_;
  const uint64_t nonce_group_;
  Timestamp arrival_ = 0;
  Receipts receipts_;

  // The write at hand. A batch uses their memory again and again.
  absl::InlinedVector<Mutation, 1> mutations_;
  absl::InlinedVector<std::vector<CellView>, 1> cells_;
};

}  // namespace basalt::regionserver
