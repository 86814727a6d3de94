#include <fmt/core.h>

#include <random>

#include "basalt/filter.h"
#include "mapreduce/transfer/copy.h"
#include "tests/mapreduce/job_fixture.h"

namespace basalt::mapreduce {
namespace {

using JobFormatsTest = JobTest;

TEST_F(JobFormatsTest, EveryLineIsReadOnceWhereverTheSplitsFall) {
  for (split_bytes_ = 1; split_bytes_ < 24; ++split_bytes_) {
    EXPECT_EQ(TextOf(Lines("\xEF\xBB\xBFone\r\n\ntwo\rthree\r\r\nend").Map()),
              "0\tone\n8\t\n9\ttwo\n13\tthree\n19\t\n21\tend\n")
        << split_bytes_;
  }
}

TEST_F(JobFormatsTest, LongTextComesBackThroughGzip) {
  std::mt19937 random(6);
  std::string text;
  std::string lines;
  while (text.size() < (2 << 20)) {
    const std::string line(text.size() % 1000 == 7 ? 400'000 : 1 + (random() % 5), 'x');
    lines += line + "\n";
    text += line + std::array{"\n", "\r\n", "\r"}[random() % 3];
  }
  const auto only_line = [](int64_t /*offset*/, Text line, Output<Null, Text>& out) { out.Emit({}, line); };
  const std::string zipped = NewOutput();
  ASSERT_OK(RunJob(Lines(text).Map<Null, Text>(only_line).To(TextOutputFormat(zipped).Gzip())));
  const std::string first = ReadFile(output_ + "/part-m-00000.gz");
  split_bytes_ = 1000;
  EXPECT_TRUE(TextOf(From(TextInputFormat(zipped + "/*.gz")).Map<Null, Text>(only_line)) == lines);

  const auto read = [this](Text content) { return RunJob(Lines(content).Map().To(NullOutputFormat())); };
  EXPECT_TRUE(Fails(read(first + "more\n"), ErrorCode::kCorruption, "not gzip follow"));
  EXPECT_TRUE(Fails(read(first.substr(0, first.size() - 1)), ErrorCode::kCorruption, "cut short"));
  EXPECT_TRUE(Fails(RunJob(From(TextInputFormat(WriteFile("a.bz2", "BZh"))).Map().To(NullOutputFormat())),
                    ErrorCode::kUnsupported, ".bz2"));
  EXPECT_TRUE(Fails(RunJob(From(TextInputFormat("/dev/null")).Map().To(NullOutputFormat())),
                    ErrorCode::kUnsupported, "device"));
}

TEST_F(JobFormatsTest, SequenceFilesComeBackFromAnySplits) {
  std::string text;
  for (int i = 0; i < 2500; ++i) text += std::string(i % 2000, static_cast<char>('a' + (i % 26))) + "\n";
  split_bytes_ = text.size();
  const auto records = Lines(text).Map();
  const std::string expected = TextOf(records);
  for (const Compression compression : {Compression::kNone, Compression::kRecord, Compression::kBlock}) {
    for (const CompressionCodec codec : {CompressionCodec::kZlib, CompressionCodec::kGzip}) {
      split_bytes_ = text.size();
      const std::string folder = NewOutput();
      ASSERT_OK(RunJob(records.To(SequenceFileOutputFormat(folder, compression, codec))));
      const std::string bytes = ReadFile(output_ + "/part-m-00000");
      split_bytes_ = bytes.size() / 23;
      EXPECT_TRUE(TextOf(From(SequenceFileInputFormat<int64_t, Text>(folder)).Map()) == expected);

      const SequenceFileInputFormat<int64_t, Text> cut(WriteFile("cut", bytes.substr(0, bytes.size() - 1)));
      EXPECT_TRUE(Fails(RunJob(From(cut).Map().To(NullOutputFormat())), ErrorCode::kCorruption, "cut short"));
    }
  }
  const auto read = [this](const std::string& name) {
    return RunJob(From(SequenceFileInputFormat<Text, Text>(PathOf(name))).Map().To(NullOutputFormat()));
  };
  EXPECT_TRUE(Fails(read("cut"), ErrorCode::kInvalidArgument, "holds 'org.apache.hadoop.io.LongWritable'"));
  EXPECT_TRUE(Fails(read("in.txt"), ErrorCode::kInvalidArgument, "not a SequenceFile"));
}

TEST_F(JobFormatsTest, AMapFilesIndexIsNotReadAsRecords) {
  const auto lengths = Lines("a\nbc\n").Map<Text, int64_t>(
      [](int64_t /*offset*/, Text line, auto& out) { out.Emit(line, std::ssize(line)); });
  const std::string folder = NewOutput();
  ASSERT_OK(RunJob(lengths.To(SequenceFileOutputFormat(folder))));
  std::filesystem::rename(folder + "/part-m-00000", folder + "/index");
  const auto records = From(SequenceFileInputFormat<Text, int64_t>(folder)).Map();
  EXPECT_EQ(TextOf(records), "a\t1\nbc\t2\n");
  std::filesystem::copy_file(folder + "/index", folder + "/data");
  EXPECT_EQ(TextOf(records), "a\t1\nbc\t2\n");
}

TEST_F(JobFormatsTest, AnyNameInAPathMayBeAPattern) {
  for (const Text day : {"01", "02", "_temporary"}) WriteFile(fmt::format("logs/{}/web/a.log", day), day);
  WriteFile("logs/03", "a file");
  const auto lines = [this](const std::string& pattern) {
    return From(TextInputFormat(PathOf(pattern))).Map();
  };
  for (const char* const pattern : {"logs/*/web/*.log", "logs/*/web/a.log", "l*/0[1-3]/web", "logs/*/*/"})
    EXPECT_EQ(TextOf(lines(pattern)), "0\t01\n0\t02\n") << pattern;
  EXPECT_TRUE(
      Fails(RunJob(lines("logs/*/mail/*").To(NullOutputFormat())), ErrorCode::kNotFound, "no file matches"));
}

class TableJobTest : public JobTest {
 protected:
  static void KeyOnly(Text key, const Row& /*row*/, Output<Text, Null>& out) { out.Emit(key, {}); }

  void SetUp() override {
    ASSERT_OK(client_.admin().CreateTable({{.qualifier = table_}, {{"d", {{"VERSIONS", "3"}}}}}, {"c", "e"}));
    ASSERT_OK(
        RunJob(Lines("a\nb\nc\nd\ne\nf\n")
                   .Map<Null, Put>([](int64_t offset, Text line, auto& out) {
                     out.Emit({}, Put(line).Add("d", "q", 1, "old").Add("d", "q", 2, std::to_string(offset)));
                   })
                   .To(TableOutputFormat(table_))));
  }

  Parts Keys(const Scan& scan) {
    return PartsOf(From(TableInputFormat(table_, scan)).Map<Text, Null>(KeyOnly));
  }
};

TEST_F(TableJobTest, AnyScanHasASplitForEachOfItsRegions) {
  EXPECT_EQ(Keys({}), (Parts{"a\nb\n", "c\nd\n", "e\nf\n"}));
  EXPECT_EQ(Keys(Scan().From("c", false).Until("e", true)), Parts{"d\ne\n"});
  EXPECT_EQ(Keys(Scan().Reversed().From("e").Until("a")), (Parts{"e\nd\nc\n", "b\n"}));
  EXPECT_EQ(Keys(Scan().Reversed()), (Parts{"f\ne\n", "d\nc\n", "b\na\n"}));
  EXPECT_EQ(Keys(Scan().From("b").Limit(3)), Parts{"b\nc\nd\n"});
  EXPECT_EQ(Keys(Scan().Where("ValueFilter(=, 'binary:6')")), (Parts{"", "d\n", ""}));
}

TEST_F(TableJobTest, SplitsStayRightWhileRegionsChange) {
  threads_ = 1;
  std::once_flag once;
  reporter_.on_progress = [&](const Reporter::Step& /*step*/) {
    std::call_once(once, [&] {
      const auto regions = Must(table().Regions());
      EXPECT_OK(
          client_.admin().MergeRegions({regions[1].region.EncodedName(), regions[2].region.EncodedName()}));
      EXPECT_OK(client_.admin().Split(table_, "b"));
    });
  };
  EXPECT_EQ(Keys(Scan().RowsPerCall(1).Prefetch(false)), (Parts{"a\nb\n", "c\nd\n", "e\nf\n"}));
  EXPECT_EQ(Keys({}), (Parts{"a\n", "b\n", "c\nd\ne\nf\n"}));
}

TEST_F(TableJobTest, PartitionsByRegion) {
  auto keys = From(TableInputFormat(table_)).Map<Text, Null>(KeyOnly).PartitionBy(RegionPartitioner(table_));
  EXPECT_EQ(PartsOf(keys.Reducers(4).Sort()), (Parts{"a\nb\n", "c\nd\n", "e\nf\n", ""}));
  EXPECT_EQ(PartsOf(keys.Reducers(2).Sort()), (Parts{"a\nb\ne\nf\n", "c\nd\n"}));
}

TEST_F(TableJobTest, AWriteThatFailsFailsTheJob) {
  const auto changes = Lines("a\n").Map<Null, RowChange>(
      [](int64_t /*offset*/, Text line, auto& out) { out.Emit({}, Put(line).Add("none", "q", "")); });
  EXPECT_TRUE(Fails(RunJob(changes.To(TableOutputFormat(table_))), ErrorCode::kNoSuchColumnFamily));
  EXPECT_TRUE(Fails(RunJob(changes.To(TableOutputFormat("missing"))), ErrorCode::kTableNotFound));
}

TEST_F(TableJobTest, ATaskThatRunsAgainNeverCountsTwice) {
  const auto run_as = [&](const std::string& attempt, const RowChange& change) {
    RunOptions options = run();
    options.configuration.Set("mapreduce.task.attempt.id", "attempt_1_0001_m_000000_" + attempt);
    const auto emit = [change](int64_t /*offset*/, Text /*line*/, auto& out) { out.Emit({}, change); };
    return mapreduce::Run(Lines("a\n").Map<Null, RowChange>(emit).To(TableOutputFormat(table_)), options);
  };
  const RowChange count = Increment("a").Add("d", "n", 1);
  ASSERT_OK(run_as("0", count));
  for (const RowChange& change :
       std::vector<RowChange>{count, Append("a").Add("d", "q", "!"), Delete("a").Version("d", "q")})
    EXPECT_TRUE(Fails(run_as("1000", change), ErrorCode::kOutcomeUnknown, "take effect twice"));
  EXPECT_OK(run_as("1", Put("b").Add("d", "q", "again")));
  EXPECT_OK(run_as("1", Delete("c")));
  const Row row = Must(table().Get("a"));
  EXPECT_EQ(row.Value("d", "n"), EncodeCounter(1));
  EXPECT_EQ(row.Value("d", "q"), "0");
}

TEST_F(TableJobTest, ACellKeepsItsTtlThroughACopyAndAnExport) {
  ASSERT_OK(table().Put(Put("a").Add("d", "day", "v").Ttl(std::chrono::hours(24))));
  ASSERT_OK(table().Put(Put("a").Add("d", "hour", "v").Ttl(std::chrono::hours(1))));
  ASSERT_OK(table().Put(Put("z").Add("d", "hour", "v").Ttl(std::chrono::hours(1))));
  const auto ttls = [&] {
    std::vector<int64_t> found;
    for (const char* key : {"a", "z"}) {
      for (const CellView& cell : Must(table().Get(key))) found.push_back(cell.ttl_ms);
    }
    return found;
  };
  const std::vector<int64_t> expected = {86'400'000, 3'600'000, kNoTtl, 3'600'000};

  ASSERT_OK(Copy(run(), {table_, table_ + "_copy", Quorum(), Quorum()}));
  table_ += "_copy";
  EXPECT_EQ(ttls(), expected);
  for (const char* format : {"jsonl", "hbase"}) {
    ASSERT_OK(ExportTo(format, {.format = format}));
    UseNewTable();
    ASSERT_OK(ImportFiles({.paths = {PathOf(format)}})) << reporter_.notes;
    EXPECT_EQ(ttls(), expected) << format;
  }
}

TEST_F(TableJobTest, CopiesToAnotherClusterAndFindsEveryDifference) {
  TableDescriptor schema = Must(client_.admin().DescribeTable(table_));
  schema.families[0].attributes["KEEP_DELETED_CELLS"] = "TRUE";
  ASSERT_OK(client_.admin().ModifyTable(schema));
  ASSERT_OK(table().Delete(Delete("f", 5)));
  const std::vector<Cell> cells = StoredCells();

  const TestServer other;
  CopyOptions options{table_, "moved:copy", Quorum() + ":/hbase", other.quorum()};
  const CopySummary summary = Must(Copy(run(), options));
  EXPECT_EQ(summary.rows, 6);
  client_ = Client(other.quorum());
  table_ = options.new_name;
  EXPECT_EQ(StoredCells(), cells);
  EXPECT_EQ(Must(table().Get(Get("f").During({0, 2}))).Value("d", "q"), "old");
  EXPECT_EQ(Must(client_.admin().DescribeTable(table_)).families, schema.families);
  EXPECT_EQ(Must(client_.admin().GetSplitKeys(table_)), (Parts{"c", "e"}));
  EXPECT_TRUE(Fails(Copy(run(), options), ErrorCode::kTableExists, "--overwrite"));

  options.overwrite = true;
  ASSERT_OK(Copy(run(), options));
  ASSERT_OK(table().Put(Put("b").Add("d", "q", 3, "newer")));
  ASSERT_OK(table().Delete(Delete("d")));
  ASSERT_OK(table().Put(Put("z").Add("d", "q", "")));
  EXPECT_TRUE(Fails(Copy(run(), options), ErrorCode::kIoError, "in 3 rows, the first of them 'b'"));
}

}  // namespace
}  // namespace basalt::mapreduce
