#include "tests/fuzz/target.h"

#include <numeric>

#include "common/errors.h"

namespace basalt::fuzz {

void Touch(std::string_view bytes) {
  [[maybe_unused]] const volatile unsigned sum = std::accumulate(bytes.begin(), bytes.end(), 0U);
}

void Touch(const CellView& cell) {
  for (const std::string_view part : {cell.row, cell.family, cell.qualifier, cell.value}) Touch(part);
}

std::vector<CellView> SampleCells() {
  return {
      {"row", "f", "", 9, CellType::kDeleteFamily},    {"row", "f", "", 8, CellType::kDeleteFamilyVersion},
      {"row", "f", "a", 7, CellType::kDeleteColumn},   {"row", "f", "a", 6, CellType::kDeleteVersion},
      {"row", "f", "a", 5, CellType::kPut, "a value"}, {"row", "f", "b", 4, CellType::kPut, "expires", 1000}};
}

std::unique_ptr<MemoryFileSystem> DiskWith(std::string_view bytes) {
  auto disk = std::make_unique<MemoryFileSystem>();
  BASALT_CHECK(WriteWholeFile(*disk, kPath, bytes).ok());
  return disk;
}

}  // namespace basalt::fuzz
