#pragma once

#include <cstddef>
#include <span>

#include "basalt/cell.h"
#include "common/errors.h"
#include "regionserver/stint.h"
#include "rpc/cell_block.h"
#include "rpc/data_conversion.h"

namespace basalt::regionserver {

// Puts the cells of reads into a reply, once there is memory for them.
class ReplyCells {
 public:
  explicit ReplyCells(rpc::ReplyBlock block) : block_(block) {}

  const rpc::ReplyBlock& block() const { return block_; }
  size_t bytes() const { return block_.bytes != nullptr ? block_.bytes->size() : inline_bytes_; }

  // Needs a cell block.
  Status AddToBlock(std::span<const CellView> cells, Stint& stint) const {
    const size_t more = rpc::CellBlockBytes(cells, block_.with_tags);
    BASALT_TRY(stint.ReserveReply(block_.bytes->size() + more));
    rpc::AppendToCellBlock(cells, more, *block_.bytes, block_.with_tags);
    return {};
  }

  // To the cell block if there is one, and otherwise into `result`.
  Status Add(std::span<const CellView> cells, Stint& stint, pb::Result& result) {
    if (block_.bytes != nullptr) {
      BASALT_TRY(AddToBlock(cells, stint));
      result.set_associated_cell_count(result.associated_cell_count() + static_cast<int32_t>(cells.size()));
      return {};
    }
    const size_t more = rpc::CellBlockBytes(cells, false);
    // They are held as messages, and once more as the bytes that are sent.
    BASALT_TRY(
        stint.ReserveReply((2 * (inline_bytes_ + more)) + ((inline_cells_ + cells.size()) * kMessageBytes)));
    rpc::AddToResult(cells, result, {});
    inline_bytes_ += more;
    inline_cells_ += cells.size();
    return {};
  }

  // For the cells of a write, which has happened and so cannot wait.
  void AddNow(std::span<const CellView> cells, pb::Result& result) {
    rpc::AddToResult(cells, result, block_);
    if (block_.bytes == nullptr) inline_bytes_ += rpc::CellBlockBytes(cells, false);
  }

 private:
  static constexpr size_t kMessageBytes = 256;

  rpc::ReplyBlock block_;
  size_t inline_bytes_ = 0;
  size_t inline_cells_ = 0;
};

}  // namespace basalt::regionserver
