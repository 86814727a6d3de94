// The grammar:
//   any     = all { "OR" all }
//   all     = operand { "AND" operand }
//   operand = "SKIP" operand | "WHILE" operand | "(" any ")" | name "(" { argument } ")"

#include "basalt/filter_language.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>
#include <utility>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "common/spelling.h"

namespace basalt {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kArgumentEnds = " \t\r\n,)";
constexpr std::string_view kWordEnds = " \t\r\n,()'";

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

// The problem, the text around `at`, and a mark under that place.
Status ErrorAt(std::string_view text, size_t at, std::string_view problem) {
  constexpr size_t kShownEachSide = 50;
  const size_t from = at - std::min(at, kShownEachSide);
  const std::string before = (from > 0 ? "..." : "") + ToPrintable(text.substr(from, at - from));
  return Error(ErrorCode::kInvalidArgument, "bad filter at position {}: {}\n  {}{}{}\n  {}^", at + 1, problem,
               before, ToPrintable(text.substr(at, kShownEachSide)),
               text.size() - at > kShownEachSide ? "..." : "", std::string(before.size(), ' '));
}

struct Argument {
  size_t at = 0;
  bool quoted = false;
  std::string text;
};

// Hands out a filter's arguments in order. After a mistake it hands out defaults, so the caller checks once,
// at the end.
class Arguments {
 public:
  Arguments(std::string_view text, std::vector<Argument> arguments, size_t closer_at, std::string usage)
      : text_(text), arguments_(std::move(arguments)), end_{.at = closer_at}, usage_(std::move(usage)) {}

  bool HasMore() const { return next_ < arguments_.size(); }

  Status Finish() {
    if (HasMore()) Fail(arguments_[next_], "there are too many arguments");
    return status_;
  }

  std::string Bytes() {
    const Argument& argument = Next();
    if (!argument.quoted) Fail(argument, "expected text in single quotes");
    return argument.text;
  }

  std::optional<std::string> BytesUnlessEmpty() {
    std::string bytes = Bytes();
    return bytes.empty() ? std::nullopt : std::optional(std::move(bytes));
  }

  bool Boolean() {
    const Argument& argument = Next();
    const bool value = EqualsIgnoringCase(argument.text, "true");
    if (argument.quoted || !(value || EqualsIgnoringCase(argument.text, "false"))) {
      Fail(argument, "expected true or false, without quotes");
    }
    return value;
  }

  template <typename T>
  T Number() {
    const Argument& argument = Next();
    const char* end = argument.text.data() + argument.text.size();
    T number = 0;
    const auto [stop, error] = std::from_chars(argument.text.data(), end, number);
    if (argument.quoted || error != std::errc() || stop != end || number < 0) {
      Fail(argument,
           fmt::format("expected a number from 0 to {}, without quotes", std::numeric_limits<T>::max()));
    }
    return number;
  }

  CompareOperator Operator() {
    // In the order of CompareOperator.
    static constexpr std::string_view kSigns[] = {"<", "<=", "=", "!=", ">=", ">"};
    const Argument& argument = Next();
    const auto* sign = std::ranges::find(kSigns, argument.text);
    if (argument.quoted || sign == std::end(kSigns)) Fail(argument, "expected one of <, <=, =, !=, >=, >");
    return static_cast<CompareOperator>(sign - kSigns);
  }

  Comparator AnyComparator() {
    const std::string text = Bytes();
    if (const size_t colon = text.find(':'); colon != std::string::npos) {
      const std::string type = text.substr(0, colon);
      std::string value = text.substr(colon + 1);
      if (type == "binary") return BinaryComparator{std::move(value)};
      if (type == "binaryprefix") return BinaryPrefixComparator{std::move(value)};
      if (type == "substring") return SubstringComparator{std::move(value)};
      if (type == "regexstring") return RegexStringComparator{std::move(value)};
      if (type == "regexstringnocase") {
        return RegexStringComparator{
            std::move(value), RegexStringComparator::kDotAll | RegexStringComparator::kCaseInsensitive};
      }
    }
    Fail(Back(1),
         "expected a comparator such as 'binary:abc'; the others are binaryprefix, substring, regexstring "
         "and regexstringnocase");
    return {};
  }

  // Reads the filter's operator and comparator.
  template <typename T>
  T WithTest(T filter) {
    filter.op = Operator();
    filter.comparator = AnyComparator();
    const bool only_matches = std::holds_alternative<SubstringComparator>(filter.comparator) ||
                              std::holds_alternative<RegexStringComparator>(filter.comparator);
    if (only_matches && filter.op != CompareOperator::kEqual && filter.op != CompareOperator::kNotEqual) {
      Fail(Back(2), "a substring or a regular expression goes only with = or !=");
    }
    return filter;
  }

  void RefuseLast(std::string_view problem) { Fail(Back(1), problem); }

 private:
  const Argument& Next() {
    if (!HasMore()) Fail(end_, "an argument is missing");
    ++next_;
    return Back(1);
  }
  const Argument& Back(size_t steps) const {
    return next_ - steps < arguments_.size() ? arguments_[next_ - steps] : end_;
  }

  void Fail(const Argument& argument, std::string_view problem) {
    if (status_.ok()) status_ = ErrorAt(text_, argument.at, fmt::format("{}. Usage: {}", problem, usage_));
  }

  const std::string_view text_;
  const std::vector<Argument> arguments_;
  const Argument end_;
  const std::string usage_;
  size_t next_ = 0;
  Status status_;
};

// The makers rely on a braced list being evaluated from left to right.

template <typename T>
Filter MakeFromBytes(Arguments& in) {
  return T{in.Bytes()};
}

template <typename T>
Filter MakeComparing(Arguments& in) {
  return in.WithTest(T{});
}

SingleColumnValueFilter ReadSingleColumnTest(Arguments& in) {
  auto filter = in.WithTest(SingleColumnValueFilter{in.Bytes(), in.Bytes()});
  if (in.HasMore()) {
    filter.filter_if_missing = in.Boolean();
    filter.latest_version_only = in.Boolean();
  }
  return filter;
}

Filter MakeDependentColumn(Arguments& in) {
  DependentColumnFilter filter{in.Bytes(), in.Bytes(), in.HasMore() && in.Boolean()};
  if (in.HasMore()) {
    filter.op = in.Operator();
    filter.comparator = in.AnyComparator();
  }
  return filter;
}

Filter MakeMultipleColumnPrefix(Arguments& in) {
  MultipleColumnPrefixFilter filter;
  std::set<std::string> seen;
  while (in.HasMore()) {
    filter.prefixes.push_back(in.Bytes());
    if (!seen.insert(filter.prefixes.back()).second) in.RefuseLast("this prefix is given twice");
  }
  return filter;
}

Filter MakeTimestamps(Arguments& in) {
  TimestampsFilter filter;
  while (in.HasMore()) filter.timestamps.push_back(in.Number<Timestamp>());
  return filter;
}

struct Syntax {
  std::string_view name;
  std::string_view parameters;
  Filter (*make)(Arguments&);
};

constexpr std::string_view kTest = "OPERATOR, 'COMPARATOR:VALUE'";
constexpr std::string_view kSingleColumnTest =
    "'FAMILY', 'QUALIFIER', OPERATOR, 'COMPARATOR:VALUE' [, FILTER_IF_MISSING, LATEST_VERSION_ONLY]";

constexpr Syntax kSyntaxes[] = {
    {ColumnCountGetFilter::kName, "LIMIT",
     [](Arguments& in) -> Filter { return ColumnCountGetFilter{in.Number<int32_t>()}; }},
    {ColumnPaginationFilter::kName, "LIMIT, OFFSET",
     [](Arguments& in) -> Filter {
       return ColumnPaginationFilter{in.Number<int32_t>(), in.Number<int32_t>()};
     }},
    {ColumnPrefixFilter::kName, "'PREFIX'", MakeFromBytes<ColumnPrefixFilter>},
    {ColumnRangeFilter::kName, "'MIN', INCLUDE_MIN, 'MAX', INCLUDE_MAX",
     [](Arguments& in) -> Filter {
       return ColumnRangeFilter{in.BytesUnlessEmpty(), in.Boolean(), in.BytesUnlessEmpty(), in.Boolean()};
     }},
    {ColumnValueFilter::kName, "'FAMILY', 'QUALIFIER', OPERATOR, 'COMPARATOR:VALUE'",
     [](Arguments& in) -> Filter { return in.WithTest(ColumnValueFilter{in.Bytes(), in.Bytes()}); }},
    {DependentColumnFilter::kName, "'FAMILY', 'QUALIFIER' [, DROP_COLUMN [, OPERATOR, 'COMPARATOR:VALUE']]",
     MakeDependentColumn},
    {FamilyFilter::kName, kTest, MakeComparing<FamilyFilter>},
    {FirstKeyOnlyFilter::kName, "", [](Arguments& /*in*/) -> Filter { return FirstKeyOnlyFilter{}; }},
    {InclusiveStopFilter::kName, "'ROW'", MakeFromBytes<InclusiveStopFilter>},
    {KeyOnlyFilter::kName, "[LENGTH_AS_VALUE]",
     [](Arguments& in) -> Filter { return KeyOnlyFilter{in.HasMore() && in.Boolean()}; }},
    {MultipleColumnPrefixFilter::kName, "'PREFIX', ...", MakeMultipleColumnPrefix},
    {PageFilter::kName, "ROWS", [](Arguments& in) -> Filter { return PageFilter{in.Number<int64_t>()}; }},
    {PrefixFilter::kName, "'PREFIX'", MakeFromBytes<PrefixFilter>},
    {QualifierFilter::kName, kTest, MakeComparing<QualifierFilter>},
    {RowFilter::kName, kTest, MakeComparing<RowFilter>},
    {SingleColumnValueExcludeFilter::kName, kSingleColumnTest,
     [](Arguments& in) -> Filter { return SingleColumnValueExcludeFilter{ReadSingleColumnTest(in)}; }},
    {SingleColumnValueFilter::kName, kSingleColumnTest,
     [](Arguments& in) -> Filter { return ReadSingleColumnTest(in); }},
    {TimestampsFilter::kName, "TIMESTAMP, ...", MakeTimestamps},
    {ValueFilter::kName, kTest, MakeComparing<ValueFilter>},
};

std::string UsageOf(const Syntax& syntax) { return fmt::format("{}({})", syntax.name, syntax.parameters); }

std::string DescribeUnknownFilter(std::string_view name) {
  if (name.empty() || name == "AND" || name == "OR") return "expected a filter, such as PrefixFilter('abc')";
  const std::string problem = fmt::format("the filter language has no {}", Excerpt(name));
  std::string names;
  for (const Syntax& syntax : kSyntaxes) {
    if (EqualsIgnoringCase(name, syntax.name))
      return fmt::format("{}; did you mean {}?", problem, syntax.name);
    names += fmt::format("{}, ", syntax.name);
  }
  return fmt::format("{}; it has {}SKIP and WHILE", problem, names);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Result<Filter> ReadWhole() {
    BASALT_ASSIGN(Filter filter, ReadList(FilterList::Operator::kMustPassOne, 1));
    if (at_ < text_.size()) return Fail("expected AND or OR, in capitals, or the end");
    return filter;
  }

 private:
  Status Fail(std::string_view problem) const { return ErrorAt(text_, at_, problem); }

  void Skip(std::string_view characters) {
    at_ = std::min(text_.find_first_not_of(characters, at_), text_.size());
  }
  std::string_view PeekUntil(std::string_view ends) const {
    return text_.substr(at_, text_.find_first_of(ends, at_) - at_);
  }
  bool TakeSign(char sign) {
    Skip(kSpaces);
    if (!text_.substr(at_).starts_with(sign)) return false;
    ++at_;
    return true;
  }
  bool TakeWord(std::string_view word) {
    Skip(kSpaces);
    if (PeekUntil(kWordEnds) != word) return false;
    at_ += word.size();
    return true;
  }

  Result<Filter> ReadList(FilterList::Operator op, int depth) {
    const bool any = op == FilterList::Operator::kMustPassOne;
    FilterList list{op};
    do {
      BASALT_ASSIGN(Filter member,
                    any ? ReadList(FilterList::Operator::kMustPassAll, depth) : ReadOperand(depth));
      list.filters.push_back(std::move(member));
    } while (TakeWord(any ? "OR" : "AND"));
    if (list.filters.size() == 1) return list.filters.front();
    return list;
  }

  Result<Filter> ReadOperand(int depth) {
    if (depth > kMaxFilterDepth)
      return Fail(fmt::format("filters are nested more than {} deep", kMaxFilterDepth));
    if (TakeWord("SKIP")) return ReadWrapped<SkipFilter>(depth);
    if (TakeWord("WHILE")) return ReadWrapped<WhileMatchFilter>(depth);
    if (!TakeSign('(')) return ReadCall();
    BASALT_ASSIGN(Filter filter, ReadList(FilterList::Operator::kMustPassOne, depth + 1));
    if (!TakeSign(')')) return Fail("expected AND, OR or )");
    return filter;
  }

  template <typename T>
  Result<Filter> ReadWrapped(int depth) {
    BASALT_ASSIGN(Filter inner, ReadOperand(depth + 1));
    return T{std::move(inner)};
  }

  Result<Filter> ReadCall() {
    const std::string_view name = PeekUntil(kWordEnds);
    const Syntax* syntax = std::ranges::find(kSyntaxes, name, &Syntax::name);
    if (syntax == std::end(kSyntaxes)) return Fail(DescribeUnknownFilter(name));
    at_ += name.size();
    TakeSign('=');  // HBase overlooks it, and "RowFilter = (...)" is found in scripts.
    if (!TakeSign('(')) return Fail(fmt::format("expected (. Usage: {}", UsageOf(*syntax)));

    // As in HBase, commas between arguments count as spaces.
    std::vector<Argument> list;
    for (Skip(" \t\r\n,"); !TakeSign(')'); Skip(" \t\r\n,")) {
      if (at_ == text_.size()) return Fail(fmt::format("expected the ) that closes {}", name));
      BASALT_ASSIGN(Argument argument, ReadArgument());
      list.push_back(std::move(argument));
    }
    Arguments arguments(text_, std::move(list), at_ - 1, UsageOf(*syntax));
    Filter filter = syntax->make(arguments);
    BASALT_TRY(arguments.Finish());
    return filter;
  }

  Result<Argument> ReadArgument() {
    Argument argument{.at = at_, .quoted = text_[at_] == '\''};
    if (!argument.quoted) {
      argument.text = PeekUntil(kArgumentEnds);
      at_ += argument.text.size();
      return argument;
    }
    while (true) {
      const size_t quote = text_.find('\'', ++at_);
      if (quote == std::string_view::npos) return ErrorAt(text_, argument.at, "this quote is never closed");
      argument.text += text_.substr(at_, quote - at_);
      at_ = quote + 1;
      if (!text_.substr(at_).starts_with('\'')) break;
      argument.text += '\'';
    }
    if (!PeekUntil(kArgumentEnds).empty())
      return Fail("expected a comma or ); write a quote within quotes as ''");
    return argument;
  }

  const std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Result<Filter> ParseFilter(std::string_view text) { return Parser(text).ReadWhole(); }

std::vector<std::string> FilterLanguageUsages() {
  std::vector<std::string> usages;
  for (const Syntax& syntax : kSyntaxes) usages.push_back(UsageOf(syntax));
  return usages;
}

}  // namespace basalt
