#include "storage/filter/comparison.h"

#include <algorithm>
#include <cstring>

#include "basalt/bytes.h"
#include "common/errors.h"
#include "common/work_watch.h"
#include "storage/filter/decimal.h"
#include "storage/filter/filter_factory.h"
#include "storage/filter/regex.h"
#include "storage/filter/text.h"

namespace basalt::storage {
namespace {

using Order = Comparison::Order;

// Comparators that only match or not count a mismatch as "less", so with them `<` acts as `!=`.
constexpr int kMismatch = -1;
constexpr int OrderOfMatch(bool matches) { return matches ? 0 : kMismatch; }

// In nanoseconds, for text that is not ASCII.
constexpr size_t kEffortToLowerByte = 8;

int Fail(Status& failure, Status error) {
  if (failure.ok()) failure = std::move(error);
  return kMismatch;
}

bool LeavesAnyBit(const BitComparator& bits, std::string_view stored) {
  if (stored.size() != bits.value.size()) return false;
  for (size_t i = 0; i < stored.size(); ++i) {
    const char a = stored[i];
    const char b = bits.value[i];
    if (bits.op == BitwiseOperator::kAnd && (a & b) != 0) return true;
    if (bits.op == BitwiseOperator::kOr && (a | b) != 0) return true;
    if (bits.op == BitwiseOperator::kXor && a != b) return true;
  }
  return false;
}

struct OrderMaker {
  Status& failure;
  size_t& held_bytes;

  Result<Order> operator()(const BinaryComparator& binary) const {
    return Order(
        [value = std::string_view(binary.value)](std::string_view stored) { return stored.compare(value); });
  }

  Result<Order> operator()(const BinaryPrefixComparator& prefix) const { return OfPart(prefix.value, 0); }

  Result<Order> operator()(const BinaryComponentComparator& component) const {
    BASALT_TRY(RefuseNegative(component.offset, "BinaryComponentComparator's offset"));
    return OfPart(component.value, component.offset);
  }

  Result<Order> operator()(const LongComparator& number) const {
    return Order([value = number.value, &failure = failure](std::string_view stored) {
      const std::optional<int64_t> counter = DecodeCounter(stored);
      if (counter) return static_cast<int>(*counter > value) - static_cast<int>(*counter < value);
      return Fail(failure, Error(ErrorCode::kInvalidArgument,
                                 "LongComparator needs 8 bytes, but met a value of {}", stored.size()));
    });
  }

  Result<Order> operator()(const BigDecimalComparator& number) const {
    Decimal value;
    BASALT_TRY(value.Read(number.value), "BigDecimalComparator");
    return Order(
        [value = std::move(value), other = Decimal(), &failure = failure](std::string_view stored) mutable {
          const Status read = other.Read(stored);
          return read.ok() ? other.Compare(value)
                           : Fail(failure, read.While("BigDecimalComparator met a bad value"));
        });
  }

  Result<Order> operator()(const BitComparator& bits) const {
    return Order([&bits](std::string_view stored) { return OrderOfMatch(LeavesAnyBit(bits, stored)); });
  }

  Result<Order> operator()(const NullComparator& /*null*/) const {
    return Order([](std::string_view /*stored*/) { return kMismatch; });
  }

  Result<Order> operator()(const SubstringComparator& substring) const {
    LowerCaser lower;
    std::string wanted(lower(substring.text));
    return Order([lower = std::move(lower), wanted = std::move(wanted),
                  &failure = failure](std::string_view stored) mutable {
      if (Status stop = WorkWatch::Spend(kEffortToLowerByte * stored.size()); !stop.ok())
        return Fail(failure, std::move(stop));
      const std::string_view text = lower(stored);
      // Unlike string_view::find, memmem takes linear time whatever the input.
      const bool found = memmem(text.data(), text.size(), wanted.data(), wanted.size()) != nullptr;
      lower.Trim();
      return OrderOfMatch(found);
    });
  }

  Result<Order> operator()(const RegexStringComparator& pattern) const {
    BASALT_ASSIGN(auto decoder, TextDecoder::For(pattern.charset));
    BASALT_ASSIGN(auto regex, Regex::Compile(pattern.pattern, pattern.flags));
    held_bytes = regex.held_bytes();
    return Order([decoder = std::move(decoder), regex = std::move(regex),
                  &failure = failure](std::string_view stored) mutable {
      // The scan is lost already; do not run into the limit once more for each cell.
      if (!failure.ok()) return kMismatch;
      const Result<bool> found = regex.IsFoundIn(decoder.ToUtf8(stored));
      decoder.Trim();
      return found.ok() ? OrderOfMatch(*found) : Fail(failure, found.status());
    });
  }

  static Order OfPart(std::string_view value, size_t offset) {
    return [value, offset](std::string_view stored) {
      return stored.substr(std::min(offset, stored.size()), value.size()).compare(value);
    };
  }
};

}  // namespace

Result<Comparison> Comparison::Make(CompareOperator op, const Comparator& comparator, Status& failure) {
  size_t held_bytes = 0;
  BASALT_ASSIGN(Order order, std::visit(OrderMaker{failure, held_bytes}, comparator));
  return Comparison(op, std::move(order), held_bytes);
}

}  // namespace basalt::storage
