#pragma once

#include <algorithm>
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
  // An empty block makes room for `likely_results` like its first, so that it need not grow and be copied.
  explicit ReplyCells(rpc::ReplyBlock block, size_t likely_results = 1)
      : block_(block), likely_results_(likely_results) {}

  const rpc::ReplyBlock& block() const { return block_; }
  size_t bytes() const { return block_.bytes != nullptr ? block_.bytes->size() : inline_bytes_; }

  // Needs a cell block.
  Status AddToBlock(std::span<const CellView> cells, Stint& stint) const {
    const size_t more = rpc::CellBlockBytes(cells, block_.with_tags);
    BASALT_TRY(stint.ReserveReply(block_.bytes->size() + more));
    if (block_.bytes->empty() && likely_results_ > 1) {
      const size_t room = std::min(likely_results_ * (more + (more / 8)), kMostRoomInAdvance);
      if (stint.TryReserveReply(room)) block_.bytes->Reserve(room);
    }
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
  static constexpr size_t kMostRoomInAdvance = 256 << 10;

  rpc::ReplyBlock block_;
  size_t likely_results_;
  size_t inline_bytes_ = 0;
  size_t inline_cells_ = 0;
};

}  // namespace basalt::regionserver
