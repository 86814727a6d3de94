// A store file, which is read with every move that a cursor has.

#include "basalt/bytes.h"
#include "common/errors.h"
#include "common/hash.h"
#include "storage/storefile/file_cursor.h"
#include "storage/storefile/store_file_writer.h"
#include "tests/fuzz/target.h"

namespace basalt::fuzz {
namespace {

using storage::FileCursor;

// An index that has been tampered with can lead a cursor round in circles.
constexpr int kMaxMoves = 300;

std::string SampleFile(Compression compression) {
  MemoryFileSystem disk;
  storage::StoreFileWriter writer(*disk.Create(kPath), {.compression = compression, .block_bytes = 400});
  // The first block has enough rows for a guide.
  for (char row = 'a'; row < '~'; ++row) {
    writer.BeginRow(std::string("row-") + row);
    if (row == 'y') {
      for (const CellView& cell : SampleCells())
        writer.Add({cell.qualifier, cell.value, cell.timestamp, 1, cell.ttl_ms, cell.type});
    }
    // One row spans blocks.
    for (char column = 'm'; column < (row == 'z' ? 'z' : 'n'); ++column)
      writer.Add({{&column, 1}, std::string(row == 'z' ? 100 : 1, 'v'), 5, 2});
  }
  BASALT_CHECK(writer.Finish().ok());
  return *ReadWholeFile(disk, kPath);
}

void MoveInRow(FileCursor& cursor, int move) {
  switch (move % 4) {
    case 0: return cursor.NextCell();
    case 1: return cursor.NextColumn();
    case 2: return cursor.SeekColumn(std::string(cursor.cell().qualifier) + '\xFF');
    default: break;
  }
  if (!cursor.starts_column()) return cursor.NextCell();
  std::vector<CellView> cells;
  storage::PlainCells plain{cursor.row(), "f", UINT64_MAX, {}, true, 2, UINT64_MAX, &cells};
  cursor.OfferColumns(plain);
  for (const CellView& cell : cells) Touch(cell);
}

Status Walk(const storage::StoreFile& file, bool reversed) {
  storage::ReadContext context;
  FileCursor cursor(context, true);
  cursor.Attach(file);
  reversed ? cursor.SeekRowBefore("") : cursor.SeekRow("");
  for (int move = 0; move < kMaxMoves && cursor.has_row() && context.status.ok(); ++move) {
    const std::string row(cursor.row());
    if (cursor.has_cell()) {
      Touch(cursor.cell().qualifier);
      Touch(cursor.cell().value);
      MoveInRow(cursor, move);
    } else if (reversed) {
      cursor.SeekRowBefore(row);
    } else if (file.ProbeRow(row, Hash64(row), context).MayContain() && move % 2 == 0) {
      cursor.NextRow();
    } else {
      cursor.SeekRow(RowAfter(row));
    }
  }
  return context.status;
}

}  // namespace

std::vector<std::string> Seeds() {
  using enum Compression;
  return {SampleFile(kNone), SampleFile(kLz4), SampleFile(kSnappy), SampleFile(kGzip), SampleFile(kZstd)};
}

Status Parse(std::string_view input) {
  BASALT_ASSIGN(const auto file, storage::StoreFile::Open(*DiskWith(input), kPath,
                                                          std::make_shared<storage::BlockCache>(1 << 20)));
  Status first_error;
  for (const Status& status :
       {Walk(*file, false), Walk(*file, true), file->SampleRows().status(), file->VerifyBlocks()}) {
    if (first_error.ok()) first_error = status;
  }
  return first_error;
}

}  // namespace basalt::fuzz
