#include "storage/filter/comparison.h"

#include "basalt/bytes.h"
#include "common/coding.h"
#include "tests/support/status_assertions.h"

namespace basalt::storage {
namespace {

using namespace std::string_literals;
using enum CompareOperator;
using Regex = RegexStringComparator;

Result<bool> Check(std::string_view stored, CompareOperator op, const Comparator& comparator) {
  Status failure;
  Result<Comparison> comparison = Comparison::Make(op, comparator, failure);
  if (!comparison.ok()) return comparison.status();
  const bool holds = comparison->Holds(stored);
  if (!failure.ok()) return failure;
  return holds;
}

std::string DecimalBytes(int64_t unscaled, int32_t scale) {
  std::string bytes;
  AppendBigEndian(bytes, scale);
  return bytes + EncodeCounter(unscaled);
}

TEST(ComparisonTest, OrdersStoredBytesAgainstTheComparator) {
  struct Case {
    std::string stored;
    int order;
    Comparator comparator;
  };
  const Case cases[] = {
      {"a", -1, BinaryComparator{"ab"}},
      {"\x80", 1, BinaryComparator{"a"}},
      {"abc", 0, BinaryPrefixComparator{"ab"}},
      {"a", -1, BinaryPrefixComparator{"ab"}},
      {"xxabz", 0, BinaryComponentComparator{"ab", 2}},
      {"x", -1, BinaryComponentComparator{"ab", 2}},
      {EncodeCounter(-5), -1, LongComparator{3}},
      {EncodeCounter(INT64_MAX), 1, LongComparator{INT64_MIN}},
      {DecimalBytes(150, 2), 0, BigDecimalComparator{DecimalBytes(15, 1)}},
      {DecimalBytes(-151, 2), -1, BigDecimalComparator{DecimalBytes(-15, 1)}},
      {DecimalBytes(-1, 0), -1, BigDecimalComparator{DecimalBytes(0, 9)}},
      {DecimalBytes(0, -3), 0, BigDecimalComparator{DecimalBytes(0, 9)}},
      {DecimalBytes(1, -18), 0, BigDecimalComparator{DecimalBytes(1'000'000'000'000'000'000, 0)}},
      {DecimalBytes(1, INT32_MIN), 1, BigDecimalComparator{DecimalBytes(INT64_MAX, INT32_MAX)}},
      {"\x01\x10", 0, BitComparator{"\x02\x30", BitwiseOperator::kAnd}},
      {"\x01\x10", -1, BitComparator{"\x02\x20", BitwiseOperator::kAnd}},
      {"\x01", -1, BitComparator{"\x01\x01", BitwiseOperator::kOr}},
      {"\0"s, 0, BitComparator{"\x01", BitwiseOperator::kOr}},
      {"a", -1, BitComparator{"a", BitwiseOperator::kXor}},
      {"", -1, NullComparator{}},
      {"Dark RED", 0, SubstringComparator{"k rE"}},
      {"", 0, SubstringComparator{""}},
      {"blue", -1, SubstringComparator{"red"}},
      {"ÉCOLE Привет", 0, SubstringComparator{"école пРИ"}},
      {"ΟΔΟΣ", 0, SubstringComparator{"ος"}},
      {"A\xFFZ", 0, SubstringComparator{"a\uFFFDz"}},
  };
  for (const auto& [stored, order, comparator] : cases) {
    for (const CompareOperator op :
         {kLess, kLessOrEqual, kEqual, kNotEqual, kGreaterOrEqual, kGreater, kNoOp}) {
      EXPECT_EQ(Must(Check(stored, op, comparator)), Satisfies(op, order))
          << ToPrintable(stored) << ", comparator " << comparator.index();
    }
  }
}

TEST(ComparisonTest, RegularExpressionsMeanWhatTheyDoInJava) {
  struct Case {
    Regex regex;
    std::vector<std::string> found;
    std::vector<std::string> not_found;
  };
  const Case cases[] = {
      {{""}, {"", "a"}, {}},
      {{"b+c"}, {"abbcd"}, {"ac"}},
      {{"^a.c$"}, {"a\nc", "a叶c", "abc\n", "abc\r\n"}, {"abc\n\n", "x\nabc"}},
      {{"a.c", 0}, {"a\vc"}, {"a\nc", "a\rc", "a\u2028c"}},
      {{"a.c", Regex::kUnixLines}, {"a\rc"}, {"a\nc"}},
      {{"^b$", Regex::kMultiline}, {"a\r\nb\r\nc", "a\rb"}, {"ab"}},
      {{"é[a-c]", Regex::kCaseInsensitive}, {"éB"}, {"Éb"}},
      {{"(?iu)é[^a]"}, {"Éb"}, {"ÉA"}},
      {{"(a(?i)b)c"}, {"aBc"}, {"aBC", "Abc"}},
      {{R"((?i){2}\p{Lu})"}, {"é"}, {"1"}},
      {{"(?i:a)b"}, {"Ab"}, {"AB"}},
      {{"a.[", Regex::kLiteral}, {"xa.["}, {"ab["}},
      {{R"(\Qa.\\E+b)"}, {R"(a.\\b)"}, {R"(ax\b)"}},
      {{"a b # comment\n c", Regex::kComments}, {"abc"}, {"a b c"}},
      {{"^[a-z&&[^aeiou]][0[5-7]]$"}, {"b0", "z6"}, {"a0", "b1"}},
      {{R"(^[]\-a-]+$)"}, {"]-a"}, {"b"}},
      {{"^[[:alpha:]]$"}, {":", "h"}, {"b"}},
      {{R"(^\w\d\s\W$)"}, {"_1 é"}, {"é1 é", "a٣ é"}},
      {{R"((?U)^\w\d$)"}, {"é٣"}, {"-1"}},
      {{R"(\bcat\b)"}, {"a cat."}, {"cats", "écat"}},
      {{R"(^\p{Lower}\p{IsHan}\p{InGreek}\pL\P{Punct}\p{sc=Latin}$)"}, {"a松αé1z"}, {"é松αé1z", "a松αé.z"}},
      {{R"(\u0041\x42\0103\x{44}\uD83D\uDE00\cI\N{DIGIT ONE})"}, {"ABCD😀\t1"}, {"ABCD"}},
      {{R"(^(a)(?<n>b)\k<n>\11$)"}, {"abba1"}, {"abba"}},
      {{R"((?<!x)a{2,3}+a)"}, {"aaaa"}, {"aaa"}},
      {{R"([^\s\S])"}, {}, {"a", ""}},
      {{R"(^a\uFFFDb$)"},
       {"a\xFF"
        "b",
        "a\xE4\xB8"
        "b",
        "a\xED\xA0\x80"
        "b"},
       {"a\xC0\x80"
        "b"}},
      {{R"(^\x00\xFF$)", Regex::kDotAll, "ISO-8859-1"}, {"\0\xFF"s}, {"\0\xFE"s}},
      {{"^中文$", Regex::kDotAll, "GBK"}, {"\xD6\xD0\xCE\xC4"}, {"中文"}},
      {{"^(a|b)*$"}, {std::string(100'000, 'a')}, {}},
  };
  for (const auto& [regex, found, not_found] : cases) {
    for (const std::string& text : found) {
      EXPECT_TRUE(Must(Check(text, kEqual, regex))) << regex.pattern << " in " << ToPrintable(text);
    }
    for (const std::string& text : not_found) {
      EXPECT_FALSE(Must(Check(text, kEqual, regex))) << regex.pattern << " in " << ToPrintable(text);
    }
  }
}

TEST(ComparisonTest, RefusesBadPatternsByName) {
  for (const std::string pattern :
       {"[", "(a", "a)", "*a", "a**", "a{", "a{,2}", "a{3,2}", "[b-a]", "\\", "\\y", "\\x1", "\\p{Nope}",
        "\\p", "(*FAIL)", "(?R)", "(?", "\\k<n>", "(?<=a+)b"}) {
    EXPECT_TRUE(Fails(Check("", kEqual, Regex{pattern}), ErrorCode::kInvalidArgument,
                      "'" + pattern + "' is not valid"));
  }
  EXPECT_TRUE(
      Fails(Check("", kEqual, Regex{std::string(50'000, '[')}), ErrorCode::kInvalidArgument, "nested"));
  EXPECT_TRUE(Fails(Check("", kEqual, Regex{"a", Regex::kCanonicalEquivalence}), ErrorCode::kUnsupported,
                    "CANON_EQ"));
  EXPECT_TRUE(Fails(Check("", kEqual, Regex{"a", 0, "KLINGON"}), ErrorCode::kUnsupported, "KLINGON"));
}

TEST(ComparisonTest, SearchesALongTextAsAShortOne) {
  const std::string text = std::string(100'000, 'x') + " ab-ab\r\n12";
  for (const char* pattern : {R"(\b(\w+)-\1\R\d{2}$)", ".*(?<=a{1})b", "(?i)(X|y)+? AB", "^x{2}{3}"})
    EXPECT_TRUE(Must(Check(text, kEqual, Regex{pattern}))) << pattern;
  for (const char* pattern : {".*ba", "^x*y", "(ab|12){2}"})
    EXPECT_FALSE(Must(Check(text, kEqual, Regex{pattern}))) << pattern;
}

TEST(ComparisonTest, ALeadingWildcardCostsNothingOnALongLine) {
  const std::string text = "ba" + std::string(100'000, 'x') + "b";
  for (const char* pattern : {".*ab.*", "(?i).*?AB"})
    EXPECT_FALSE(Must(Check(text, kEqual, Regex{pattern, 0}))) << pattern;
  EXPECT_FALSE(Must(Check("ab", kEqual, Regex{".*+b", 0})));
  for (const char* pattern : {".*", ".*xb$", ".*^ba", ".*c|a"})
    EXPECT_TRUE(Must(Check(text, kEqual, Regex{pattern, 0}))) << pattern;
  EXPECT_TRUE(Fails(Check("", kEqual, Regex{".**"}), ErrorCode::kInvalidArgument, "nothing to repeat"));
}

TEST(ComparisonTest, ReportsWhatCannotBeCompared) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
  EXPECT_TRUE(
      Fails(Check(std::string(60, 'a') + "!", kEqual, Regex{"^(a|aa)+$"}), kInvalid, "backtracks too much"));
  EXPECT_TRUE(Fails(Check("12", kEqual, LongComparator{12}), kInvalid, "8 bytes"));
  EXPECT_TRUE(Fails(Check("12", kEqual, BigDecimalComparator{DecimalBytes(12, 0)}), kInvalid, "not 2"));
  EXPECT_TRUE(Fails(Check("a", kEqual, BinaryComponentComparator{"a", -1}), kInvalid, "offset"));
}

}  // namespace
}  // namespace basalt::storage
