#include "client/write_pacer.h"

#include <gtest/gtest.h>

namespace basalt::client {
namespace {

using std::chrono::microseconds;

WritePacer::Cells CellOf(std::string_view table, std::string_view row) {
  WritePacer::Cells cells;
  WritePacer::Add(table, {.row = row, .family = "f", .qualifier = "q"}, cells);
  return cells;
}

TEST(WritePacerTest, OnlyASecondWriteToOneCellWaitsForTheNextMillisecond) {
  FakeClock clock;
  WritePacer pacer(clock);
  pacer.Acknowledged(CellOf("t", "a"));
  clock.Advance(microseconds(300));
  EXPECT_EQ(pacer.PauseFor(CellOf("t", "b")), microseconds(0));
  EXPECT_EQ(pacer.PauseFor(CellOf("u", "a")), microseconds(0));
  EXPECT_EQ(pacer.PauseFor(CellOf("t", "a")), microseconds(700));
  clock.Advance(microseconds(700));
  EXPECT_EQ(pacer.PauseFor(CellOf("t", "a")), microseconds(0));
}

}  // namespace
}  // namespace basalt::client
