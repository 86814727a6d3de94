// Whenever the power fails, the next start finds a table as it was before an operation or as it is after.

#include "common/crash_point.h"
#include "common/errors.h"
#include "common/log.h"
#include "tests/master/master_fixture.h"

namespace basalt::master {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::IsEmpty;
using testing::SizeIs;

struct Case {
  std::string name;
  std::function<Status(TestMaster&)> operation;
  std::string after;
  std::function<Status(TestMaster&)> prepare = [](TestMaster&) { return Status(); };
};

void PrintTo(const Case& test, std::ostream* out) { *out << test.name; }

Status Disable(TestMaster& master) { return master.Do(DisableTable, kTable); }
Status Drop(TestMaster& master) { return master.Do(DropTable, kTable); }

std::vector<Case> Cases() {
  return {
      {"create", [](TestMaster& m) { return m.Create({"x", "c"}); }, "ENABLED f,g [:] [c:] [x:]",
       [](TestMaster& m) { return Disable(m).ok() ? Drop(m) : Disable(m); }},
      {"drop", Drop, "none", Disable},
      {"disable", Disable, "DISABLED f,g [:closed] [m:closed]"},
      {"enable", [](TestMaster& m) { return m.Do(EnableTable, kTable); },
       "ENABLED f,g [:a/f b/g d/f e/g] [m:n/f o/g]", Disable},
      {"truncate", [](TestMaster& m) { return m.Do(TruncateTable, kTable, true); }, "ENABLED f,g [:] [m:]",
       Disable},
      {"truncate_region", [](TestMaster& m) { return m.Do(TruncateRegion, m.RegionOf("a")); },
       "ENABLED f,g [:] [m:n/f o/g]"},
      {"alter", [](TestMaster& m) { return m.Do(DeleteFamily, kTable, "g"); },
       "ENABLED f [:a/f d/f] [m:n/f]"},
      {"split", [](TestMaster& m) { return m.Do(SplitRegion, m.RegionOf("a"), "c"); },
       "ENABLED f,g [:a/f b/g] [c:d/f e/g] [m:n/f o/g]"},
      {"merge",
       [](TestMaster& m) { return m.Do(MergeRegions, std::vector{m.RegionOf("n"), m.RegionOf("a")}); },
       "ENABLED f,g [:a/f b/g d/f e/g n/f o/g]"},
  };
}

class PowerCutTest : public testing::TestWithParam<Case> {};

TEST_P(PowerCutTest, LeavesTheTableWholeWithNoRepair) {
  const Case& test = GetParam();
  TestMaster master;
  ASSERT_OK(master.Create({"m"}));
  master.Put("adn");
  ASSERT_OK(master.Do(FlushTable, kTable, std::vector<std::string>()));
  master.Put("beo", "g");
  ASSERT_OK(test.prepare(master));
  const std::string before = master.Describe();

  PowerCuts cuts(master.file_system());
  ASSERT_OK(test.operation(master));
  ASSERT_EQ(master.Describe(), test.after);
  ASSERT_OK(master->master().DoChores());
  CrashPoint("end");
  cuts.Stop();
  EXPECT_THAT(cuts.points, Contains(test.name + ".committed"));

  bool committed = false;
  for (size_t i = 0; i < cuts.points.size(); ++i) {
    SCOPED_TRACE(fmt::format("power cut {} at {}", i, cuts.points[i]));
    committed = committed || cuts.points[i] == test.name + ".committed";
    TestMaster restarted(std::move(cuts.disks[i]));
    ASSERT_OK(restarted->master().DoChores());
    EXPECT_THAT(restarted.Describe(), AnyOf(test.after, committed ? test.after : before));
    EXPECT_THAT(restarted.Paths(".fenced"), IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Operations, PowerCutTest, testing::ValuesIn(Cases()),
                         testing::PrintToStringParamName());

TEST(StartTest, SurvivesAPowerCutDuringTheFirstStart) {
  auto file_system = std::make_unique<MemoryFileSystem>();
  PowerCuts cuts(*file_system);
  const TestMaster first(std::move(file_system));
  cuts.Stop();
  ASSERT_THAT(cuts.points, Contains("root.drafted"));
  for (size_t i = 0; i < cuts.points.size(); ++i) {
    SCOPED_TRACE(cuts.points[i]);
    TestMaster restarted(std::move(cuts.disks[i]));
    EXPECT_OK(restarted.Create());
    EXPECT_THAT(restarted.runner().cluster().namespaces.All(), SizeIs(2));
  }
}

TEST(StartTest, SurvivesAPowerCutDuringRecovery) {
  TestMaster master;
  ASSERT_OK(master.Create({"m"}));
  master.Put("an");
  master.Crash();
  PowerCuts cuts(master.file_system());
  master.Start();
  ASSERT_OK(master->master().DoChores());
  cuts.Stop();
  ASSERT_THAT(cuts.points, Contains("start.committed"));
  for (size_t i = 0; i < cuts.points.size(); ++i) {
    SCOPED_TRACE(cuts.points[i]);
    EXPECT_EQ(TestMaster(std::move(cuts.disks[i])).Describe(), "ENABLED f,g [:a/f] [m:n/f]");
  }
}

TEST(FailureTest, ASplitThatFailsAtAnyFileOperationLeavesTheRowsServed) {
  SetLogLevel(LogLevel::kOff);
  for (uint64_t nth = 0;; ++nth) {
    SCOPED_TRACE(nth);
    std::atomic<bool> fatal = false;
    server::ServerOptions options = TestMaster::Options();
    options.master.on_fatal_error = [&](const Status&) { fatal = true; };
    TestMaster master(std::make_unique<MemoryFileSystem>(), SystemClock(), options);
    ASSERT_OK(master.Create());
    master.Put("an");
    master.file_system().FailOperation(nth);
    const Status split = master.Do(SplitRegion, master.RegionOf("a"), "m");
    if (master.file_system().failure_pending()) {
      EXPECT_OK(split);
      break;
    }
    if (!master->master().DoChores().ok() || fatal) {
      master.Crash();
      EXPECT_TRUE(fatal);
      master.Start();
    }
    EXPECT_THAT(master.Describe(), AnyOf("ENABLED f,g [:a/f n/f]", "ENABLED f,g [:a/f] [m:n/f]"));
  }
  SetLogLevel(LogLevel::kInfo);
}

}  // namespace
}  // namespace basalt::master
