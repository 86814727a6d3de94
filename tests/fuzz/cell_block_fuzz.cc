// A count of cells in one byte, and then a cell block.

#include "common/errors.h"
#include "rpc/cell_block.h"
#include "tests/fuzz/target.h"

namespace basalt::fuzz {

std::vector<std::string> Seeds() {
  const std::vector<CellView> cells = SampleCells();
  std::vector<std::string> seeds;
  for (const bool with_tags : {false, true}) {
    ByteBuffer block;
    rpc::AppendToCellBlock(cells, block, with_tags);
    seeds.emplace_back(1, static_cast<char>(cells.size())).append(block.view());
  }
  return seeds;
}

Status Parse(std::string_view input) {
  ByteReader in(input);
  const auto count = in.BigEndian<uint8_t>();
  rpc::CellBlockReader(in.rest()).Skip(count);
  std::vector<CellView> cells;
  BASALT_TRY(rpc::CellBlockReader(in.rest()).Read(count, cells));

  ByteBuffer block;
  rpc::AppendToCellBlock(cells, block, /*with_tags=*/true);
  std::vector<CellView> again;
  BASALT_CHECK(rpc::CellBlockReader(block.view()).Read(count, again).ok() && again == cells);
  return {};
}

}  // namespace basalt::fuzz
