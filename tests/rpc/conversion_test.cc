#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "basalt/filter.h"
#include "rpc/data_conversion.h"
#include "rpc/exceptions.h"
#include "rpc/filter_conversion.h"
#include "rpc/schema_conversion.h"
#include "tests/support/status_assertions.h"

namespace basalt::rpc {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr std::array kCells = {
    CellView{"row", "f", "a", 7, CellType::kPut, "value"},
    CellView{"row", "f", "", kLatestTimestamp, CellType::kDeleteFamily, ""},
    CellView{"row", "g", "b", 9, CellType::kDeleteColumn, ""},
};

template <typename Message, typename Value>
auto RoundTrip(const Value& value) {
  Message message;
  ToMessage(value, message);
  EXPECT_TRUE(message.IsInitialized());
  return FromMessage(message);
}

TEST(CellBlockTest, HasTheLayoutOfKeyValueCodec) {
  ByteBuffer block;
  AppendToCellBlock(std::span(kCells).first(1), block);
  EXPECT_EQ(block.view(),
            "\0\0\0\x1E\0\0\0\x11\0\0\0\x05\0\x03row\x01"
            "fa\0\0\0\0\0\0\0\x07\x04value"sv);
}

TEST(CellBlockTest, MovesPastARefusedCell) {
  ByteBuffer block;
  AppendToCellBlock(kCells, block);
  block.data()[28] = 99;
  CellBlockReader reader(block.view());
  std::vector<CellView> cells;
  EXPECT_TRUE(Fails(reader.Read(2, cells), ErrorCode::kInvalidArgument, "99 is not a type"));
  cells.clear();
  ASSERT_OK(reader.Read(1, cells));
  EXPECT_THAT(cells, ElementsAre(kCells[2]));
  EXPECT_TRUE(Fails(reader.Read(INT32_MAX, cells), ErrorCode::kInvalidArgument, "ends after 0"));
}

TEST(CellBlockTest, TheOnlyTagIsTheTtl) {
  const CellView cell{.row = "r", .family = "f", .ttl_ms = 5};
  ByteBuffer block;
  AppendToCellBlock({&cell, 1}, block, /*with_tags=*/true);
  std::vector<CellView> cells;
  ASSERT_OK(CellBlockReader(block.view()).Read(1, cells));
  EXPECT_EQ(cells.at(0).ttl_ms, 5);
  char& tag_type = block.data()[block.size() - sizeof(int64_t) - 1];
  ++tag_type;
  EXPECT_TRUE(Fails(CellBlockReader(block.view()).Read(1, cells), ErrorCode::kUnsupported, "no cell tag"));
}

TEST(CellBlockTest, AClientReadsPastTagsThatItDoesNotKnow) {
  const CellView cell{.row = "r", .family = "f", .ttl_ms = 5};
  ByteBuffer block;
  AppendToCellBlock({&cell, 1}, block, /*with_tags=*/true);
  ++block.data()[block.size() - sizeof(int64_t) - 1];
  AppendToCellBlock({&cell, 1}, block, /*with_tags=*/true);
  pb::Result result;
  result.set_associated_cell_count(2);
  CellBlockReader reader(block.view());
  std::vector<CellView> cells;
  ASSERT_OK(ReadResult(result, reader, cells));
  EXPECT_EQ(cells, (std::vector<CellView>{{.row = "r", .family = "f"}, cell}));
}

TEST(CellBlockTest, NeverReadsOutsideADamagedBlock) {
  ByteBuffer block;
  AppendToCellBlock(kCells, block);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string damaged(block.view());
    damaged[random() % damaged.size()] = static_cast<char>(random());
    std::vector<CellView> cells;
    if (!CellBlockReader(damaged).Read(kCells.size(), cells).ok()) continue;
    for (const CellView& cell : cells) {
      for (const std::string_view part : {cell.row, cell.family, cell.qualifier, cell.value}) {
        ASSERT_TRUE(part.data() >= damaged.data() &&
                    part.data() + part.size() <= damaged.data() + damaged.size());
      }
    }
  }
}

TEST(ConversionTest, SchemasAndNamesComeBackTheSame) {
  const TableDescriptor table{
      {"ns", "t"}, {{"f", {{"VERSIONS", "3"}}, {{"k", "v"}}}}, {{"OWN", "1"}}, {{"a", "b"}}};
  EXPECT_EQ(RoundTrip<pb::TableSchema>(table), table);
  const NamespaceDescriptor name_space{"ns", {{"k", "v"}}};
  EXPECT_EQ(RoundTrip<pb::NamespaceDescriptor>(name_space), name_space);
  const RegionInfo region{table.name, {"a", "b"}, 12};
  EXPECT_EQ(RoundTrip<pb::RegionInfo>(region), region);
  const ServerName server{"host", 16020, 5};
  EXPECT_EQ(RoundTrip<pb::ServerName>(server), server);
}

TEST(ConversionTest, AScanComesBackTheSame) {
  const Selection selection{{{"f", {"a", ""}}, {"g", {}}},
                            {1, 9},
                            {{"f", {2, 3}}},
                            4,
                            Filter(PrefixFilter{"p"}).Share(),
                            5,
                            0,
                            false};
  const ScanQuery query =
      Must(RoundTrip<pb::Scan>(ScanQuery{"z", "a", false, true, true, true, 6, selection}));
  EXPECT_EQ(std::tie(query.start_row, query.stop_row, query.batch_size), std::make_tuple("z", "a", 6));
  EXPECT_TRUE(!query.include_start_row && query.include_stop_row && query.reversed && query.raw);
  const auto plain = [](const Selection& of) {
    return std::tie(of.columns, of.time_range, of.family_time_ranges, of.max_versions, *of.filter,
                    of.family_offset, of.family_limit, of.cache_blocks);
  };
  EXPECT_TRUE(plain(query.selection) == plain(selection));
}

TEST(ConversionTest, EqualBoundsWithoutAFlagMeanThatRow) {
  pb::Scan scan;
  scan.set_start_row("r");
  scan.set_stop_row("r");
  EXPECT_TRUE(Must(FromMessage(scan)).include_stop_row);
  scan.set_include_stop_row(false);
  EXPECT_FALSE(Must(FromMessage(scan)).include_stop_row);
}

TEST(ConversionTest, AMutationComesBackTheSameInlineOrFromABlock) {
  const Mutation sent{
      MutationKind::kPut, "row", kCells, 5, Durability::kSkipWal, 1000, {1, 2}, {3, 4}, false};
  for (const bool in_block : {false, true}) {
    pb::MutationProto message;
    ByteBuffer block;
    ToMessage(sent, message, in_block ? &block : nullptr);
    CellBlockReader reader(block.view());
    std::vector<CellView> cells;
    const Mutation got = Must(FromMessage(message, 3, reader, cells));
    EXPECT_THAT(cells, ElementsAreArray(kCells));
    const auto plain = [](const Mutation& of) {
      return std::tie(of.kind, of.row, of.timestamp, of.durability, of.ttl_ms, of.time_range, of.nonce,
                      of.return_results);
    };
    EXPECT_TRUE(plain(got) == plain(sent));
  }
}

TEST(ConversionTest, AConditionComesBackTheSame) {
  for (const std::string_view comparand : {""sv, "\n\0"sv, "value"sv}) {
    pb::Condition message;
    ToMessage(Condition{"row", nullptr, "f", "q", CompareOperator::kLess, comparand, {1, 2}}, message);
    const Condition got = Must(FromMessage(message));
    EXPECT_EQ(std::tie(got.row, got.family, got.qualifier, got.comparand),
              std::make_tuple("row", "f", "q", comparand));
    EXPECT_TRUE(got.op == CompareOperator::kLess && got.time_range == (TimeRange{1, 2}));
  }
}

TEST(ConversionTest, RefusesWhatItCannotHonour) {
  const auto error_of_get = [](const std::function<void(pb::Get&)>& change) {
    pb::Get get;
    change(get);
    return FromMessage(get).status();
  };
  EXPECT_TRUE(error_of_get([](pb::Get& get) { get.add_attribute()->set_name("VISIBILITY"); }).ok());
  EXPECT_TRUE(Fails(error_of_get([](pb::Get& get) { get.set_closest_row_before(true); }),
                    ErrorCode::kUnknownProtocol));
  EXPECT_TRUE(Fails(error_of_get([](pb::Get& get) { get.mutable_time_range()->set_from(-1); }),
                    ErrorCode::kInvalidArgument, "time range"));

  pb::Condition condition;
  ToMessage(Comparator(LongComparator{1}), *condition.mutable_comparator());
  EXPECT_TRUE(Fails(FromMessage(condition), ErrorCode::kUnsupported, "LongComparator"));

  const auto error_of_put = [](const std::function<void(pb::MutationProto&)>& change) {
    pb::MutationProto put;
    ByteBuffer block;
    ToMessage(Mutation{MutationKind::kPut, "row", kCells}, put, &block);
    change(put);
    CellBlockReader reader(block.view());
    std::vector<CellView> cells;
    return FromMessage(put, 0, reader, cells).status();
  };
  EXPECT_TRUE(Fails(error_of_put([](auto& put) { put.add_attribute()->set_name("VISIBILITY"); }),
                    ErrorCode::kUnsupported, "visibility"));
  EXPECT_TRUE(Fails(error_of_put([](auto& put) { put.add_attribute()->set_name("acl"); }),
                    ErrorCode::kUnsupported, "ACL"));
  EXPECT_TRUE(Fails(error_of_put([](auto& put) { put.add_attribute()->set_name("_ttl"); }),
                    ErrorCode::kInvalidArgument, "TTL"));
  EXPECT_TRUE(Fails(error_of_put([](auto& put) { put.set_row("other"); }), ErrorCode::kInvalidArgument,
                    "cell of row 'row'"));
}

TEST(ExceptionsTest, CodesThatClientsActOnSurviveTheTrip) {
  for (const ErrorCode code :
       {ErrorCode::kNoSuchColumnFamily, ErrorCode::kNotServingRegion, ErrorCode::kRegionTooBusy,
        ErrorCode::kUnknownScanner, ErrorCode::kRowTooBig, ErrorCode::kIoError}) {
    pb::NameBytesPair message;
    ToMessage(Status(code, "why"), message);
    EXPECT_EQ(ErrorFromMessage(message).code(), code);
    EXPECT_EQ(ErrorFromMessage(message).message(), "why");
  }
}

TEST(ExceptionsTest, LastingFaultsAreNotRetried) {
  for (const ErrorCode code : {ErrorCode::kCorruption, ErrorCode::kNoSpace, ErrorCode::kUnsupported}) {
    EXPECT_EQ(ExceptionFor(code).class_name, "org.apache.hadoop.hbase.DoNotRetryIOException");
  }
}

TEST(ExceptionsTest, AnUnknownClassKeepsItsNameAndLosesItsStack) {
  const Status error = ErrorFromException("x.Odd", "x.Odd: why\n\tat x.Y.z(Y.java:1)\n", true);
  EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
  EXPECT_EQ(error.message(), "x.Odd: why");
}

}  // namespace
}  // namespace basalt::rpc
