#include "rpc/filter_conversion.h"

#include <array>
#include <utility>

#include "basalt/bytes.h"
#include "common/coding.h"
#include "common/errors.h"
#include "common/spelling.h"
#include "rpc/proto/filter.pb.h"

namespace basalt::rpc {
namespace {

namespace pb = hbase::pb;

constexpr std::string_view kJavaPackage = "org.apache.hadoop.hbase.filter.";

// In the order of Comparator's alternatives.
constexpr std::string_view kComparatorNames[] = {
    "BinaryComparator", "BinaryPrefixComparator", "BinaryComponentComparator",
    "LongComparator",   "BigDecimalComparator",   "BitComparator",
    "NullComparator",   "SubstringComparator",    "RegexStringComparator"};
static_assert(std::size(kComparatorNames) == std::variant_size_v<Comparator>);

// The codes in a FuzzyRowFilter's mask, as Java clients send them.
constexpr char kFixedByte = '\xFF';
constexpr char kAnyByte = 2;

bool IsClass(std::string_view java_name, std::string_view name) {
  return java_name.starts_with(kJavaPackage) && java_name.substr(kJavaPackage.size()) == name;
}

Status UnknownClass(std::string_view kind, std::string_view java_name) {
  return Error(ErrorCode::kUnsupported,
               "the {} class {} is not supported: Basalt has HBase's own {}s, but runs no Java code", kind,
               Excerpt(java_name), kind);
}

constexpr size_t kMaxFilterBytes = 16 << 20;
// Fields of all its messages together. Each takes up to a few hundred bytes once it is decoded.
constexpr size_t kMaxFilterParts = 250'000;

// Where the reading of one filter stands.
struct Reading {
  int depth;
  size_t& parts;

  Reading Inside() const { return {depth + 1, parts}; }
};

// Filters repeat only the fields of their outermost message, so those tell its decoded size.
size_t CountFields(std::string_view message) {
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };
  size_t count = 0;
  for (ByteReader reader(message); reader.ok() && !reader.empty(); ++count) {
    switch (reader.Varint() & 7) {
      case kVarint: reader.Varint(); break;
      case kFixed64: reader.Bytes(sizeof(uint64_t)); break;
      case kSized: reader.Sized(); break;
      case kFixed32: reader.Bytes(sizeof(uint32_t)); break;
      default: break;
    }
  }
  return count;
}

// Frees the bytes, so that nested filters are not held once for each level.
template <typename Message>
Status Parse(std::string& bytes, Message& message, Reading reading) {
  // Timestamps are packed into one field; one of today takes six bytes.
  reading.parts += std::is_same_v<Message, pb::TimestampsFilter> ? bytes.size() / 6 : CountFields(bytes);
  if (reading.parts > kMaxFilterParts)
    return Error(ErrorCode::kInvalidArgument, "the filter has more than {} parts", kMaxFilterParts);
  const std::string taken = std::move(bytes);
  if (message.ParsePartialFromString(taken) && message.IsInitialized()) return {};
  return Error(ErrorCode::kInvalidArgument, "its message is damaged or incomplete");
}

// Each kind has a pair of functions, Read and Write, between its value and its message.

template <typename T, typename... Kinds>
concept OneOf = (std::is_same_v<T, Kinds> || ...);
template <typename T>
concept ValueHolder = OneOf<T, BinaryComparator, BinaryPrefixComparator, BigDecimalComparator>;
template <typename T>
concept Wrapping = OneOf<T, SkipFilter, WhileMatchFilter>;
template <typename T>
concept Comparing = OneOf<T, RowFilter, FamilyFilter, QualifierFilter, ValueFilter>;
template <typename T>
concept ColumnTesting = OneOf<T, ColumnValueFilter, SingleColumnValueFilter>;
template <typename T>
concept OneString = OneOf<T, SubstringComparator, PrefixFilter, InclusiveStopFilter, ColumnPrefixFilter>;
template <typename T>
concept OneNumber = OneOf<T, PageFilter, ColumnCountGetFilter, KeyOnlyFilter>;
template <typename T>
concept ManyStrings = OneOf<T, MultipleColumnPrefixFilter, FirstKeyValueMatchingQualifiersFilter>;
template <typename T>
concept Empty = OneOf<T, NullComparator, FirstKeyOnlyFilter>;

auto& OnlyField(auto& value) {
  auto& [field] = value;
  return field;
}

Result<Filter> ReadFilter(pb::Filter& message, Reading reading);

pb::ByteArrayComparable Write(const Empty auto& /*value*/) { return {}; }
Status Read(const pb::ByteArrayComparable& /*message*/, Empty auto& /*value*/) { return {}; }

pb::ByteArrayComparable Write(const OneString auto& value) {
  pb::ByteArrayComparable message;
  message.set_value(OnlyField(value));
  return message;
}
Status Read(const pb::ByteArrayComparable& message, OneString auto& value) {
  OnlyField(value) = message.value();
  return {};
}

// Comparators.

pb::ValueComparator Write(const ValueHolder auto& comparator) {
  pb::ValueComparator message;
  message.mutable_comparable()->set_value(comparator.value);
  return message;
}
Status Read(const pb::ValueComparator& message, ValueHolder auto& comparator) {
  comparator.value = message.comparable().value();
  return {};
}

pb::ValueComparator Write(const LongComparator& comparator) {
  return Write(BinaryComparator{EncodeCounter(comparator.value)});
}
Status Read(const pb::ValueComparator& message, LongComparator& comparator) {
  const std::optional<int64_t> value = DecodeCounter(message.comparable().value());
  if (!value) return Error(ErrorCode::kInvalidArgument, "its value does not have 8 bytes");
  comparator.value = *value;
  return {};
}

pb::ValueComparator Write(const BitComparator& comparator) {
  pb::ValueComparator message = Write(BinaryComparator{comparator.value});
  message.set_bitwise_op(static_cast<pb::ValueComparator::BitwiseOp>(comparator.op));
  return message;
}
Status Read(const pb::ValueComparator& message, BitComparator& comparator) {
  if (!message.has_bitwise_op()) return Error(ErrorCode::kInvalidArgument, "it has no operator");
  comparator = {message.comparable().value(), static_cast<BitwiseOperator>(message.bitwise_op())};
  return {};
}

pb::BinaryComponentComparator Write(const BinaryComponentComparator& comparator) {
  pb::BinaryComponentComparator message;
  message.set_value(comparator.value);
  message.set_offset(comparator.offset);
  return message;
}
Status Read(const pb::BinaryComponentComparator& message, BinaryComponentComparator& comparator) {
  comparator = {message.value(), static_cast<int32_t>(message.offset())};
  return {};
}

pb::RegexStringComparator Write(const RegexStringComparator& comparator) {
  pb::RegexStringComparator message;
  message.set_pattern(comparator.pattern);
  message.set_pattern_flags(comparator.flags);
  message.set_charset(comparator.charset);
  return message;
}
Status Read(const pb::RegexStringComparator& message, RegexStringComparator& comparator) {
  comparator = {message.pattern(), message.pattern_flags(), message.charset()};
  return {};
}

// Filters that hold a comparator.

void WriteTest(CompareOperator op, const Comparator& comparator, auto& message) {
  message.set_compare_op(static_cast<pb::CompareType>(op));
  ToMessage(comparator, *message.mutable_comparator());
}
Status ReadTest(const auto& message, auto& filter) {
  if (!message.has_comparator()) return Error(ErrorCode::kInvalidArgument, "it has no comparator");
  filter.op = static_cast<CompareOperator>(message.compare_op());
  BASALT_ASSIGN(filter.comparator, FromMessage(message.comparator()));
  return {};
}

pb::ComparingFilter Write(const Comparing auto& filter) {
  pb::ComparingFilter message;
  WriteTest(filter.op, filter.comparator, *message.mutable_test());
  return message;
}
Status Read(const pb::ComparingFilter& message, Comparing auto& filter) {
  return ReadTest(message.test(), filter);
}

pb::ComparingFilter Write(const DependentColumnFilter& filter) {
  pb::ComparingFilter message;
  message.mutable_test()->set_compare_op(pb::NO_OP);
  if (filter.comparator) WriteTest(filter.op, *filter.comparator, *message.mutable_test());
  message.set_family(filter.family);
  message.set_qualifier(filter.qualifier);
  message.set_drop_dependent_column(filter.drop_dependent_column);
  return message;
}
Status Read(const pb::ComparingFilter& message, DependentColumnFilter& filter) {
  filter = {message.family(), message.qualifier(), message.drop_dependent_column()};
  return message.test().has_comparator() ? ReadTest(message.test(), filter) : Status();
}

template <ColumnTesting T>
pb::SingleColumnValueFilter Write(const T& filter) {
  pb::SingleColumnValueFilter message;
  message.set_family(filter.family);
  message.set_qualifier(filter.qualifier);
  WriteTest(filter.op, filter.comparator, message);
  if constexpr (std::is_same_v<T, SingleColumnValueFilter>) {
    message.set_filter_if_missing(filter.filter_if_missing);
    message.set_latest_version_only(filter.latest_version_only);
  }
  return message;
}
template <ColumnTesting T>
Status Read(const pb::SingleColumnValueFilter& message, T& filter) {
  filter.family = message.family();
  filter.qualifier = message.qualifier();
  if constexpr (std::is_same_v<T, SingleColumnValueFilter>) {
    filter.filter_if_missing = message.filter_if_missing();
    filter.latest_version_only = message.latest_version_only();
  }
  return ReadTest(message, filter);
}

pb::SingleColumnValueExcludeFilter Write(const SingleColumnValueExcludeFilter& filter) {
  pb::SingleColumnValueExcludeFilter message;
  *message.mutable_test() = Write(filter.test);
  return message;
}
Status Read(const pb::SingleColumnValueExcludeFilter& message, SingleColumnValueExcludeFilter& filter) {
  return Read(message.test(), filter.test);
}

// Filters of rows and columns.

pb::NumberFilter Write(const OneNumber auto& filter) {
  pb::NumberFilter message;
  message.set_number(OnlyField(filter));
  return message;
}
Status Read(const pb::NumberFilter& message, OneNumber auto& filter) {
  auto& number = OnlyField(filter);
  number = static_cast<std::remove_reference_t<decltype(number)>>(message.number());
  return {};
}

pb::NumberFilter Write(const ColumnPaginationFilter& filter) {
  pb::NumberFilter message;
  message.set_number(filter.limit);
  if (filter.column_offset) {
    message.set_column_offset(*filter.column_offset);
  } else {
    message.set_offset(filter.offset);
  }
  return message;
}
Status Read(const pb::NumberFilter& message, ColumnPaginationFilter& filter) {
  filter = {static_cast<int32_t>(message.number()), message.offset()};
  if (message.has_column_offset()) filter.column_offset = message.column_offset();
  return {};
}

pb::QualifiersFilter Write(const ManyStrings auto& filter) {
  pb::QualifiersFilter message;
  for (const std::string& qualifier : OnlyField(filter)) message.add_qualifiers(qualifier);
  return message;
}
Status Read(const pb::QualifiersFilter& message, ManyStrings auto& filter) {
  OnlyField(filter).assign(message.qualifiers().begin(), message.qualifiers().end());
  return {};
}

pb::FilterRange Write(const ColumnRangeFilter& filter) {
  pb::FilterRange message;
  if (filter.min_column) message.set_start(*filter.min_column);
  if (filter.max_column) message.set_stop(*filter.max_column);
  message.set_include_start(filter.include_min);
  message.set_include_stop(filter.include_max);
  return message;
}
Status Read(const pb::FilterRange& message, ColumnRangeFilter& filter) {
  if (message.has_start()) filter.min_column = message.start();
  if (message.has_stop()) filter.max_column = message.stop();
  filter.include_min = message.include_start();
  filter.include_max = message.include_stop();
  return {};
}

pb::MultiRowRangeFilter Write(const MultiRowRangeFilter& filter) {
  pb::MultiRowRangeFilter message;
  for (const auto& range : filter.ranges) {
    *message.add_ranges() =
        Write(ColumnRangeFilter{range.start, range.include_start, range.stop, range.include_stop});
  }
  return message;
}
Status Read(const pb::MultiRowRangeFilter& message, MultiRowRangeFilter& filter) {
  for (const pb::FilterRange& range : message.ranges()) {
    filter.ranges.push_back({range.start(), range.stop(), range.include_start(), range.include_stop()});
  }
  return {};
}

pb::FuzzyRowFilter Write(const FuzzyRowFilter& filter) {
  pb::FuzzyRowFilter message;
  message.set_is_mask_v2(true);
  for (const auto& pattern : filter.patterns) {
    pb::FuzzyRowFilter::Pattern& written = *message.add_patterns();
    written.set_row(pattern.row);
    written.set_mask(pattern.mask);
    for (char& code : *written.mutable_mask()) code = code == 0 ? kFixedByte : kAnyByte;
  }
  return message;
}
// Clients mark the fixed bytes with 0xFF or, as documented, with 0. In the first version of the mask 0 also
// stands for any byte, and HBase reads it so unless the mask has the documented 1 beside it.
Status Read(const pb::FuzzyRowFilter& message, FuzzyRowFilter& filter) {
  for (const pb::FuzzyRowFilter::Pattern& pattern : message.patterns()) {
    std::string mask = pattern.mask();
    const bool zero_is_fixed = mask.find(kFixedByte) == std::string::npos &&
                               (message.is_mask_v2() || mask.find_first_not_of('\0') != std::string::npos);
    const char fixed = zero_is_fixed ? '\0' : kFixedByte;
    for (char& code : mask) code = code == fixed ? 0 : 1;
    filter.patterns.push_back({pattern.row(), std::move(mask)});
  }
  return {};
}

pb::RandomRowFilter Write(const RandomRowFilter& filter) {
  pb::RandomRowFilter message;
  message.set_chance(filter.chance);
  return message;
}
Status Read(const pb::RandomRowFilter& message, RandomRowFilter& filter) {
  filter.chance = message.chance();
  return {};
}

pb::TimestampsFilter Write(const TimestampsFilter& filter) {
  pb::TimestampsFilter message;
  message.mutable_timestamps()->Add(filter.timestamps.begin(), filter.timestamps.end());
  message.set_can_hint(filter.can_hint);
  return message;
}
Status Read(const pb::TimestampsFilter& message, TimestampsFilter& filter) {
  filter.timestamps.assign(message.timestamps().begin(), message.timestamps().end());
  filter.can_hint = message.can_hint();
  return {};
}

// Filters made of filters. ReadKind reads them itself, for it knows the depth.

pb::WrappingFilter Write(const Wrapping auto& filter) {
  pb::WrappingFilter message;
  ToMessage(filter.filter, *message.mutable_filter());
  return message;
}

pb::FilterList Write(const FilterList& list) {
  pb::FilterList message;
  message.set_op(static_cast<pb::FilterList::Operator>(list.op));
  for (const Filter& member : list.filters) ToMessage(member, *message.add_filters());
  return message;
}

template <typename T, typename Any>
Result<Any> ReadKind(std::string_view name, std::string& bytes, Reading reading) {
  decltype(Write(std::declval<const T&>())) message;
  BASALT_TRY(Parse(bytes, message, reading), name);
  if constexpr (Wrapping<T>) {
    BASALT_ASSIGN(Filter inner, ReadFilter(*message.mutable_filter(), reading.Inside()));
    return T{std::move(inner)};
  } else if constexpr (std::is_same_v<T, FilterList>) {
    FilterList list{static_cast<FilterList::Operator>(message.op())};
    for (pb::Filter& member : *message.mutable_filters()) {
      BASALT_ASSIGN(Filter inner, ReadFilter(member, reading.Inside()));
      list.filters.push_back(std::move(inner));
    }
    return list;
  } else {
    T value;
    BASALT_TRY(Read(message, value), name);
    return value;
  }
}

// A table with a reader for each alternative of a variant, in their order.
template <typename Any, typename Variant>
struct Readers;
template <typename Any, typename... Kinds>
struct Readers<Any, std::variant<Kinds...>> {
  static constexpr std::array kAll = {&ReadKind<Kinds, Any>...};
};

template <typename... Kinds>
constexpr auto NamesOf(std::type_identity<std::variant<Kinds...>> /*variant*/) {
  return std::array{Kinds::kName...};
}

Result<Filter> ReadFilter(pb::Filter& message, Reading reading) {
  if (reading.depth > kMaxFilterDepth) {
    return Error(ErrorCode::kInvalidArgument, "filters are nested more than {} deep", kMaxFilterDepth);
  }
  // What HBase's server puts around every filter. gohbase offers it to its users.
  if (IsClass(message.name(), "FilterWrapper")) {
    pb::WrappingFilter wrapper;
    BASALT_TRY(Parse(*message.mutable_serialized_filter(), wrapper, reading), "reading a FilterWrapper");
    return ReadFilter(*wrapper.mutable_filter(), reading.Inside());
  }
  static constexpr auto kNames = NamesOf(std::type_identity<FilterVariant>());
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (!IsClass(message.name(), kNames[i])) continue;
    return Readers<Filter, FilterVariant>::kAll[i](kNames[i], *message.mutable_serialized_filter(), reading);
  }
  return UnknownClass("filter", message.name());
}

}  // namespace

Result<std::shared_ptr<const Filter>> FromMessage(const pb::Filter& message) {
  if (const size_t bytes = message.serialized_filter().size(); bytes > kMaxFilterBytes)
    return Error(ErrorCode::kInvalidArgument, "a filter may have {} bytes, not {}", kMaxFilterBytes, bytes);
  pb::Filter consumed = message;
  size_t parts = 0;
  BASALT_ASSIGN(const Filter filter, ReadFilter(consumed, {1, parts}));
  return filter.Share();
}

Result<Comparator> FromMessage(const pb::Comparator& message) {
  for (size_t i = 0; i < std::size(kComparatorNames); ++i) {
    if (!IsClass(message.name(), kComparatorNames[i])) continue;
    std::string consumed = message.serialized_comparator();
    size_t parts = 0;
    return Readers<Comparator, Comparator>::kAll[i](kComparatorNames[i], consumed, {0, parts});
  }
  return UnknownClass("comparator", message.name());
}

void ToMessage(const Filter& filter, pb::Filter& message) {
  message.set_name(fmt::format("{}{}", kJavaPackage, filter.name()));
  message.set_serialized_filter(
      filter.Visit([](const auto& kind) { return Write(kind).SerializeAsString(); }));
}

void ToMessage(const Comparator& comparator, pb::Comparator& message) {
  message.set_name(fmt::format("{}{}", kJavaPackage, kComparatorNames[comparator.index()]));
  message.set_serialized_comparator(
      std::visit([](const auto& kind) { return Write(kind).SerializeAsString(); }, comparator));
}

}  // namespace basalt::rpc
