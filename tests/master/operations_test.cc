#include <future>
#include <random>

#include "common/errors.h"
#include "master/table_rules.h"
#include "tests/master/master_fixture.h"

namespace basalt::master {
namespace {

using Names = std::vector<std::string>;
using testing::SizeIs;

TableDescriptor With(Attributes attributes) {
  TableDescriptor table = Descriptor();
  table.attributes = std::move(attributes);
  return table;
}

class OperationsTest : public testing::Test {
 protected:
  void Restart() {
    master_.Crash();
    master_.Start();
  }

  FakeClock clock_;
  TestMaster master_{std::make_unique<MemoryFileSystem>(), clock_};
};

TEST_F(OperationsTest, RefusesWhatHBaseRefusesOfTables) {
  const TableName missing{.qualifier = "missing"};
  EXPECT_TRUE(Fails(master_.Create({"a", "a"}), ErrorCode::kInvalidArgument, "unique"));
  EXPECT_TRUE(Fails(master_.Create({""}), ErrorCode::kInvalidArgument, "empty"));
  EXPECT_TRUE(Fails(master_.Create({std::string(32767, 'k')}), ErrorCode::kInvalidArgument, "too long"));
  EXPECT_TRUE(Fails(master_.Create({}, {kTable}), ErrorCode::kInvalidArgument, "column family"));
  EXPECT_TRUE(
      Fails(master_.Create({}, With({{"SPLIT_POLICY", "my.Own"}})), ErrorCode::kUnsupported, "my.Own"));
  EXPECT_TRUE(Fails(master_.Create({}, Descriptor({"nowhere", "t"})), ErrorCode::kNamespaceNotFound));
  EXPECT_TRUE(Fails(master_.Create({}, {TableName::Meta()}), ErrorCode::kTableExists, "hbase:meta"));
  EXPECT_TRUE(Fails(master_.Do(DisableTable, TableName::Meta()), ErrorCode::kConstraint));
  EXPECT_TRUE(Fails(master_.Do(DropTable, missing), ErrorCode::kTableNotFound));
  EXPECT_TRUE(Fails(master_.Do(EnableTable, missing), ErrorCode::kTableNotFound));

  ASSERT_OK(master_.Create());
  EXPECT_TRUE(Fails(master_.Create(), ErrorCode::kTableExists));
  EXPECT_TRUE(Fails(master_.Do(DropTable, kTable), ErrorCode::kTableNotDisabled));
  EXPECT_TRUE(Fails(master_.Do(TruncateTable, kTable, false), ErrorCode::kTableNotDisabled));
  EXPECT_TRUE(Fails(master_.Do(EnableTable, kTable), ErrorCode::kTableNotDisabled));
  EXPECT_TRUE(Fails(master_.Do(FlushTable, kTable, Names{"x"}), ErrorCode::kNoSuchColumnFamily));
  EXPECT_TRUE(
      Fails(master_.Do(AddFamily, kTable, FamilyDescriptor{"f"}), ErrorCode::kInvalidFamilyOperation));
  EXPECT_TRUE(
      Fails(master_.Do(ModifyFamily, kTable, FamilyDescriptor{"x"}), ErrorCode::kInvalidFamilyOperation));
  EXPECT_TRUE(Fails(master_.Do(DeleteFamily, kTable, "x"), ErrorCode::kInvalidFamilyOperation));
  ASSERT_OK(master_.Do(DeleteFamily, kTable, "g"));
  EXPECT_TRUE(Fails(master_.Do(DeleteFamily, kTable, "f"), ErrorCode::kInvalidFamilyOperation, "only"));

  ASSERT_OK(master_.Do(DisableTable, kTable));
  EXPECT_TRUE(Fails(master_.Do(DisableTable, kTable), ErrorCode::kTableNotEnabled));
  EXPECT_TRUE(Fails(master_.Do(FlushTable, kTable, Names{}), ErrorCode::kTableNotEnabled));
  EXPECT_TRUE(Fails(master_.Do(SplitRegion, master_.RegionOf("a"), "m"), ErrorCode::kTableNotEnabled));
}

TEST_F(OperationsTest, RefusesSplitsAndMergesThatWouldNotTileTheTable) {
  ASSERT_OK(master_.Create({"h", "p"}));
  const Names regions = {master_.RegionOf("a"), master_.RegionOf("h"), master_.RegionOf("p")};
  EXPECT_TRUE(Fails(master_.Do(SplitRegion, regions[1], "h"), ErrorCode::kInvalidArgument, "start key"));
  EXPECT_TRUE(Fails(master_.Do(SplitRegion, regions[1], "p"), ErrorCode::kInvalidArgument, "not inside"));
  EXPECT_TRUE(Fails(master_.Do(SplitRegion, regions[1], ""), ErrorCode::kInvalidArgument, "too small"));
  EXPECT_TRUE(Fails(master_.Do(SplitRegion, "nothing", "m"), ErrorCode::kUnknownRegion));
  EXPECT_TRUE(Fails(master_.Do(MergeRegions, Names{regions[0]}), ErrorCode::kMergeRegion));
  EXPECT_TRUE(
      Fails(master_.Do(MergeRegions, Names{regions[0], regions[0]}), ErrorCode::kMergeRegion, "itself"));
  EXPECT_TRUE(
      Fails(master_.Do(MergeRegions, Names{regions[0], regions[2]}), ErrorCode::kMergeRegion, "adjacent"));
  ASSERT_OK(master_.Do(MergeRegions, regions));
  EXPECT_EQ(master_.Describe(), "ENABLED f,g [:]");
}

TEST_F(OperationsTest, ATableThatIsMadeAgainIsEmptyEvenIfTheClockStandsStill) {
  for (int round = 0; round < 3; ++round) {
    ASSERT_OK(master_.Create());
    Restart();
    EXPECT_EQ(master_.Describe(), "ENABLED f,g [:]");
    master_.Put("a");
    ASSERT_OK(master_.Do(DisableTable, kTable));
    ASSERT_OK(master_.Do(DropTable, kTable));
    clock_.Jump(-std::chrono::milliseconds(round));
  }
}

TEST_F(OperationsTest, AFamilyThatIsAddedAgainIsEmpty) {
  ASSERT_OK(master_.Create());
  master_.Put("a", "g");
  ASSERT_OK(master_.Do(DisableTable, kTable));
  ASSERT_OK(master_.Do(DeleteFamily, kTable, "g"));
  ASSERT_OK(master_.Do(AddFamily, kTable, FamilyDescriptor{"g"}));
  Restart();
  ASSERT_OK(master_.Do(EnableTable, kTable));
  EXPECT_EQ(master_.Describe(), "ENABLED f,g [:]");
}

TEST_F(OperationsTest, ANamespacesQuotaMustBeAPositiveNumber) {
  const auto with_quota = [](const char* value) {
    return NamespaceDescriptor{"lab", {{"hbase.namespace.quota.maxtables", value}}};
  };
  EXPECT_TRUE(
      Fails(master_.Do(CreateNamespace, with_quota("many")), ErrorCode::kInvalidArgument, "maxtables"));
  ASSERT_OK(master_.Do(CreateNamespace, with_quota("5")));
  EXPECT_TRUE(Fails(master_.Do(ModifyNamespace, with_quota("0")), ErrorCode::kConstraint, "maxtables"));
}

TEST_F(OperationsTest, NamespacesAndSwitchesOutliveARestart) {
  const NamespaceDescriptor sales{"sales", {{"owner", "me"}}};
  ASSERT_OK(master_.Do(CreateNamespace, NamespaceDescriptor{"sales"}));
  ASSERT_OK(master_.Do(DeleteNamespace, "sales"));
  EXPECT_TRUE(Must(master_.catalog().SetSwitch(Switch::kMerge, false)));
  Restart();
  EXPECT_TRUE(Fails(master_.Do(ModifyNamespace, sales), ErrorCode::kNamespaceNotFound));
  ASSERT_OK(master_.Do(CreateNamespace, sales));
  ASSERT_OK(master_.Create({}, Descriptor({"sales", "t"})));
  Restart();
  EXPECT_EQ(Must(master_.runner().cluster().namespaces.Find("sales")), sales);
  EXPECT_FALSE(master_.catalog().IsOn(Switch::kMerge));
  EXPECT_TRUE(master_.catalog().IsOn(Switch::kSplit));
  EXPECT_TRUE(Fails(master_.Do(CreateNamespace, sales), ErrorCode::kNamespaceExists));
  EXPECT_TRUE(Fails(master_.Do(DeleteNamespace, "sales"), ErrorCode::kConstraint, "1 table"));
  EXPECT_TRUE(Fails(master_.Do(DeleteNamespace, "default"), ErrorCode::kConstraint, "reserved"));
}

TEST_F(OperationsTest, ARepeatedNonceGetsItsProcedureEvenFromTheNextMaster) {
  const auto create = [&](const Nonce& nonce) {
    return master_.runner().OnTable(kTable, nonce,
                                    [](const Operation& op) { return CreateTable(op, Descriptor(), {}); });
  };
  const uint64_t id = Must(create({7, 8}));
  const std::string parent = master_.RegionOf("a");
  const auto split = [&] {
    return master_.runner().OnRegion(parent, {7, 9},
                                     [&](const Operation& op) { return SplitRegion(op, parent, "m"); });
  };
  const uint64_t split_id = Must(split());
  EXPECT_EQ(Must(create({7, 8})), id);
  Restart();
  EXPECT_EQ(Must(create({7, 8})), id);
  EXPECT_EQ(Must(split()), split_id);
  EXPECT_TRUE(Fails(create({6, 8}), ErrorCode::kTableExists));
  EXPECT_TRUE(master_.runner().OutcomeOf(id).has_value());
  EXPECT_FALSE(master_.runner().OutcomeOf(~uint64_t{0}).has_value());
}

TEST_F(OperationsTest, AnUnassignedRegionStaysClosedUntilItIsAssigned) {
  ASSERT_OK(master_.Create({"m"}));
  master_.Put("an");
  const std::string region = master_.RegionOf("a");
  ASSERT_OK(master_.Do(MoveRegion, region, std::nullopt));
  EXPECT_TRUE(Fails(master_.Do(AssignRegion, region), ErrorCode::kDoNotRetryRegion));
  ASSERT_OK(master_.Do(UnassignRegion, region));
  Restart();
  EXPECT_EQ(master_.Describe(), "ENABLED f,g [:closed] [m:n/f]");
  EXPECT_TRUE(Fails(master_.Do(SplitRegion, region, "c"), ErrorCode::kDoNotRetryRegion));
  ASSERT_OK(master_.Do(AssignRegion, region));
  EXPECT_EQ(master_.Describe(), "ENABLED f,g [:a/f] [m:n/f]");
}

TEST_F(OperationsTest, SplitsARegionThatHasOutgrownItsLimitUnlessToldNotTo) {
  ASSERT_OK(master_.Create({}, With({{"MAX_FILESIZE", "50000"}, {std::string(kSanityChecksKey), "false"}})));
  std::mt19937 random(1);
  std::string value(10'000, '\0');
  std::ranges::generate(value, [&] { return static_cast<char>(random()); });
  master_.Put("abcdefgh", "f", value);
  ASSERT_OK(master_.Do(FlushTable, kTable, Names{}));

  ASSERT_OK(master_.catalog().SetSwitch(Switch::kSplit, false));
  ASSERT_OK(master_->master().DoChores());
  EXPECT_THAT(master_.catalog().RegionsOf(kTable), SizeIs(1));
  ASSERT_OK(master_.catalog().SetSwitch(Switch::kSplit, true));
  ASSERT_OK(master_->master().DoChores());
  EXPECT_THAT(master_.catalog().RegionsOf(kTable), SizeIs(2));
}

TEST(SplitBySizeTest, TheSitesLimitSplitsATableByItsUncompressedSize) {
  server::ServerOptions options = TestMaster::Options();
  options.region_server.engine.split_bytes = 50'000;
  TestMaster master(std::make_unique<MemoryFileSystem>(), SystemClock(), options);
  ASSERT_OK(master.Create());
  // Sizes count before compression, which leaves next to nothing of these.
  master.Put("abcdefgh", "f", std::string(10'000, 'v'));
  ASSERT_OK(master.Do(FlushTable, kTable, Names{}));
  ASSERT_OK(master->master().DoChores());
  EXPECT_THAT(master.catalog().RegionsOf(kTable), SizeIs(2));
}

TEST_F(OperationsTest, OperationsOnOtherTablesDoNotWait) {
  const TableName other{.qualifier = "other"};
  const auto create_other = [&](const Operation& op) { return CreateTable(op, Descriptor(other), {}); };
  ASSERT_OK(master_.Do([&](const Operation&) {
    return std::async(std::launch::async, [&] { return master_.runner().OnTable(other, {}, create_other); })
        .get()
        .status();
  }));
  EXPECT_OK(master_.catalog().FindTable(other));
}

TEST(SplitPolicyTest, KeepsRowsWithOnePrefixTogether) {
  const std::string package = "org.apache.hadoop.hbase.regionserver.";
  const auto policy = [](Attributes table, const Attributes& site = {}) {
    return Must(SplitPolicy::Of(With(std::move(table)), site));
  };
  EXPECT_EQ(policy({}).Restrict("user_17"), "user_17");
  EXPECT_EQ(policy({{"SPLIT_POLICY", package + "KeyPrefixRegionSplitPolicy"},
                    {"KeyPrefixRegionSplitPolicy.prefix_length", "2"}})
                .Restrict("user_17"),
            "us");
  const Attributes site = {{std::string(kSplitRestrictionKey), "DelimitedKeyPrefix"},
                           {std::string(kSplitDelimiterKey), "_"}};
  EXPECT_EQ(policy({}, site).Restrict("user_17"), "user");
  EXPECT_EQ(policy({}, site).Restrict("user"), "user");
  EXPECT_FALSE(policy({{"SPLIT_POLICY", package + "DisabledRegionSplitPolicy"}}).enabled);
  EXPECT_FALSE(policy({{"SPLIT_ENABLED", "false"}}).enabled);
}

}  // namespace
}  // namespace basalt::master
