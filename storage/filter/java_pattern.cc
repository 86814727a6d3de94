#include "storage/filter/java_pattern.h"

#include <absl/strings/ascii.h>
#include <unicode/uchar.h>
#include <unicode/utf16.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "basalt/filter.h"
#include "common/errors.h"
#include "storage/filter/java_classes.h"
#include "storage/filter/text.h"

namespace basalt::storage {
namespace {

using Flags = RegexStringComparator;
using icu::UnicodeSet;

constexpr size_t kMaxPatternBytes = 64 << 10;
constexpr size_t kMaxTranslatedBytes = 4 << 20;
constexpr int kMaxClassDepth = 100;
constexpr int32_t kAllFlags = (Flags::kUnicodeCharacterClass << 1) - 1;
constexpr UChar32 kEnd = -1;

// By the place of their bits; '\0' for those that have no letter.
constexpr std::string_view kFlagLetters("dixm\0su\0U", 9);

// Java's lines end at \n, \r, \r\n, U+0085, U+2028 and U+2029 or, with kUnixLines, at \n alone.
struct LineSyntax {
  std::string_view any_character;
  std::string_view line_start;
  std::string_view line_end;
  std::string_view last_line_end;
};
constexpr LineSyntax kJavaLines = {
    R"([^\n\r\x{85}\x{2028}\x{2029}])",
    R"((?:(?:\A|(?<=[\n\x{85}\x{2028}\x{2029}])|(?<=\r)(?!\n))(?!\z)))",
    R"((?=\z|[\r\x{85}\x{2028}\x{2029}]|(?<!\r)\n))",
    R"((?=(?:\r\n|[\r\x{85}\x{2028}\x{2029}]|(?<!\r)\n)?\z))",
};
constexpr LineSyntax kUnixLines = {R"([^\n])", R"((?:(?<![^\n])(?!\z)))", R"((?![^\n]))", R"((?=\n?\z))"};

// Letters of any script count for \b, although they do not for \w.
constexpr std::string_view kWordBoundary = R"((?(?<=[\p{L}\p{Nd}_])(?![\p{L}\p{Nd}_])|(?=[\p{L}\p{Nd}_])))";

bool IsAsciiIn(UChar32 c, bool (*test)(unsigned char)) { return c >= 0 && c < 0x80 && test(c); }

// Decodes the pattern, and turns \Q...\E into escapes of single characters as Java does before all else.
std::vector<UChar32> ReadCharacters(std::string_view pattern, bool literal) {
  TextDecoder decoder;
  const std::string_view valid = decoder.ToUtf8(pattern);
  const auto text = icu::UnicodeString::fromUTF8({valid.data(), static_cast<int32_t>(valid.size())});
  std::vector<UChar32> characters;
  bool quoted = literal;
  for (int32_t at = 0; at < text.length();) {
    const UChar32 c = text.char32At(at);
    at += U16_LENGTH(c);
    const bool escapes = c == '\\' && !literal && at < text.length();
    if (escapes && text[at] == (quoted ? u'E' : u'Q')) {
      quoted = !quoted;
      ++at;
    } else if (quoted) {
      for (const char unit : fmt::format("\\x{{{:x}}}", c)) characters.push_back(unit);
    } else {
      characters.push_back(c);
      if (escapes && text[at] == '\\') characters.push_back(text[at++]);
    }
  }
  return characters;
}

class Translator {
 public:
  Translator(std::string_view pattern, int32_t flags, bool callouts)
      : pattern_(ReadCharacters(pattern, (flags & Flags::kLiteral) != 0)),
        callout_(callouts ? "(?C)" : ""),
        flags_(flags) {}

  Result<std::string> Run() {
    for (SkipComments(); Peek() != kEnd; SkipComments()) {
      TranslateNext();
      if (out_.size() > kMaxTranslatedBytes) Fail("its classes are too large");
    }
    if (!outer_flags_.empty()) Fail("a group is not closed");
    if (!error_.empty()) return Status(ErrorCode::kInvalidArgument, error_);
    return callout_.empty() ? std::move(out_) : fmt::format("{}(?:{})", callout_, out_);
  }

 private:
  // Reading. After a failure the pattern seems to end, so every loop does.

  void Fail(std::string_view why) {
    if (error_.empty()) error_ = why;
    at_ = pattern_.size();
  }
  UChar32 Peek(size_t ahead = 0) const {
    return at_ + ahead < pattern_.size() ? pattern_[at_ + ahead] : kEnd;
  }
  UChar32 Take() { return at_ < pattern_.size() ? pattern_[at_++] : kEnd; }
  bool TakeIf(std::string_view text) {
    for (size_t i = 0; i < text.size(); ++i) {
      if (Peek(i) != text[i]) return false;
    }
    at_ += text.size();
    return true;
  }
  // ASCII text, and then `closer`.
  std::string TakeUntil(char closer) {
    std::string text;
    while (Peek() != closer && IsAsciiIn(Peek(), absl::ascii_isprint)) text += static_cast<char>(Take());
    if (Take() != closer) Fail(fmt::format("a '{}' is missing", closer));
    return text;
  }
  // Stops before the number would pass `max`.
  int32_t TakeNumber(int radix, int min_digits, int max_digits, int32_t max) {
    int64_t number = 0;
    int digits = 0;
    for (; digits < max_digits && IsAsciiIn(Peek(), absl::ascii_isxdigit); ++digits) {
      const int digit = u_digit(Peek(), static_cast<int8_t>(radix));
      if (digit < 0 || (number * radix) + digit > max) break;
      number = (number * radix) + digit;
      Take();
    }
    if (digits < min_digits) Fail("an escape or a repetition lacks digits");
    return static_cast<int32_t>(number);
  }
  void SkipComments() {
    while (Has(Flags::kComments) && (IsAsciiIn(Peek(), absl::ascii_isspace) || Peek() == '#')) {
      if (Take() != '#') continue;
      while (Peek() != kEnd && Peek() != '\n' && Peek() != '\r') Take();
    }
  }

  bool Has(int32_t flags) const { return (flags_ & flags) != 0; }
  const LineSyntax& Lines() const { return Has(Flags::kUnixLines) ? kUnixLines : kJavaLines; }

  // Structure.

  void TranslateNext() {
    const bool may_repeat = std::exchange(may_repeat_, true);
    switch (const UChar32 c = Take()) {
      case '(': return OpenGroup();
      case ')': return CloseGroup();
      case '|': may_repeat_ = false; return Emit("|");
      case '*':
      case '+':
      case '?': return may_repeat ? Repeat(static_cast<char>(c)) : Fail("a repetition has nothing to repeat");
      case '{':
        if (!may_repeat) Emit("(?:)");  // Java lets a count repeat nothing.
        return Repeat('{');
      case '^': return Emit(Has(Flags::kMultiline) ? Lines().line_start : R"((?:\A))");
      case '$': return Emit(Has(Flags::kMultiline) ? Lines().line_end : Lines().last_line_end);
      case '.':
        if (SkipLeadingWildcard()) return;
        return Emit(Has(Flags::kDotAll) ? R"(\p{Any})" : Lines().any_character);
      case '[': return Emit(ReadClass(1));
      case '\\': return TranslateEscape();
      default: return Emit(WithOtherCases({c, c}));
    }
  }

  // After ".". A search finds ".*x" wherever it finds "x", but fails to in the square of a line's length.
  bool SkipLeadingWildcard() {
    if (!out_.empty() || Has(Flags::kComments) || Peek(1) == '+' || !TakeIf("*")) return false;
    TakeIf("?");
    may_repeat_ = false;
    return true;
  }

  void Repeat(char sign) {
    out_ += sign;
    if (sign == '{') {
      const std::string counts = TakeUntil('}');
      if (counts.empty() || counts[0] == ',' || std::ranges::count(counts, ',') > 1 ||
          counts.find_first_not_of("0123456789,") != std::string::npos) {
        return Fail(R"(a repetition must look like {2}, {2,} or {2,5}; write \{ for the character)");
      }
      out_ += counts + '}';
    }
    SkipComments();
    if (Peek() == '?' || Peek() == '+') out_ += static_cast<char>(Take());
    out_ += callout_;
    may_repeat_ = false;
  }

  void OpenGroup() {
    may_repeat_ = false;
    outer_flags_.push_back(flags_);
    for (const std::string_view kind : {"?:", "?=", "?!", "?>", "?<=", "?<!"}) {
      if (TakeIf(kind)) return Emit(fmt::format("({}", kind));
    }
    if (TakeIf("?<")) {
      groups_.push_back(TakeUntil('>'));
    } else if (TakeIf("?")) {
      return ChangeFlags();
    } else {
      groups_.emplace_back();
    }
    Emit("(");
  }

  void CloseGroup() {
    if (outer_flags_.empty()) return Fail("a ')' closes no group");
    flags_ = outer_flags_.back();
    outer_flags_.pop_back();
    Emit(")");
  }

  // After "(?": either "i-s)", for the rest of the enclosing group, or "i-s:", which opens one.
  void ChangeFlags() {
    for (bool on = true; Peek() != ')' && Peek() != ':';) {
      const UChar32 letter = Take();
      if (letter == '-' && std::exchange(on, false)) continue;
      const size_t bit = IsAsciiIn(letter, absl::ascii_isalpha) ? kFlagLetters.find(static_cast<char>(letter))
                                                                : std::string::npos;
      if (bit == std::string::npos) return Fail("'(?' begins no known group or flag");
      flags_ = on ? flags_ | (1 << bit) : flags_ & ~(1 << bit);
    }
    if (Take() == ':') return Emit("(?:");
    outer_flags_.pop_back();
  }

  // Escapes. Each function starts just after the backslash.

  void TranslateEscape() {
    if (TakeIf("A") || TakeIf("G")) return Emit(R"((?:\A))");
    if (TakeIf("z")) return Emit(R"((?:\z))");
    if (TakeIf("Z")) return Emit(Lines().last_line_end);
    if (TakeIf("b{g}")) return Fail(R"(\b{g} is not supported)");
    if (TakeIf("b")) return Emit(kWordBoundary);
    if (TakeIf("B")) return Emit(fmt::format("(?!{})", kWordBoundary));
    if (TakeIf("R")) return Emit(R"((?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}]))");
    if (TakeIf("X")) return Emit(R"(\X)");
    if (TakeIf("k<")) {
      const auto group = std::ranges::find(groups_, TakeUntil('>'));
      if (group == groups_.end()) return Fail(R"(\k names no group)");
      return EmitBackReference(group - groups_.begin() + 1);
    }
    if (Peek() >= '1' && Peek() <= '9') {
      // Further digits count only while there is such a group.
      return EmitBackReference(TakeNumber(10, 1, 9, std::max(9, static_cast<int32_t>(groups_.size()))));
    }
    if (const auto set = ReadNamedClass()) return Emit(*set);
    const UChar32 c = ReadEscapedCharacter();
    Emit(WithOtherCases({c, c}));
  }

  std::optional<UnicodeSet> ReadNamedClass() {
    if (!IsAsciiIn(Peek(), absl::ascii_isalpha)) return std::nullopt;
    const bool negated = absl::ascii_isupper(Peek());
    const char letter = absl::ascii_tolower(Peek());
    std::optional<UnicodeSet> set = ShorthandClass(letter, Has(Flags::kUnicodeCharacterClass));
    if (!set && letter != 'p') return std::nullopt;
    Take();
    if (!set) {
      const std::string name = TakeIf("{") ? TakeUntil('}') : std::string(1, static_cast<char>(Take()));
      const bool any_case = Has(Flags::kCaseInsensitive) && (name == "Lu" || name == "Ll" || name == "Lt");
      set = PropertyClass(any_case ? "LC" : name, Has(Flags::kUnicodeCharacterClass));
      if (!set) Fail(fmt::format("the character property {{{}}} is unknown", name));
      set = WithOtherCases(set.value_or(UnicodeSet()));
    }
    if (negated) set->complement();
    return set;
  }

  UChar32 ReadEscapedCharacter() {
    const UChar32 c = Take();
    switch (c) {
      case 'a': return '\a';
      case 'e': return '\x1B';
      case 'f': return '\f';
      case 'n': return '\n';
      case 'r': return '\r';
      case 't': return '\t';
      case '0': return TakeNumber(8, 1, 3, 0xFF);
      case 'u': return ReadUtf16();
      case 'x': return TakeIf("{") ? ReadCodePoint() : TakeNumber(16, 2, 2, 0xFF);
      case 'N': return ReadCharacterName();
      case 'c':
        if (Peek() != kEnd) return Take() ^ 0x40;
        [[fallthrough]];
      case kEnd: Fail("it ends within an escape"); return 0;
      default:
        if (IsAsciiIn(c, absl::ascii_isalnum))
          Fail(fmt::format("\\{} is no escape here", static_cast<char>(c)));
        return c;
    }
  }

  UChar32 ReadCodePoint() {
    const UChar32 c = TakeNumber(16, 1, 8, UCHAR_MAX_VALUE);
    if (!TakeIf("}")) Fail(R"(\x{ must go on with a code point and })");
    return c;
  }

  UChar32 ReadUtf16() {
    const UChar32 lead = TakeNumber(16, 4, 4, 0xFFFF);
    const size_t after_lead = at_;
    if (!U16_IS_LEAD(lead) || !TakeIf("\\u")) return lead;
    const UChar32 trail = TakeNumber(16, 4, 4, 0xFFFF);
    if (U16_IS_TRAIL(trail)) return U16_GET_SUPPLEMENTARY(lead, trail);
    at_ = after_lead;
    return lead;
  }

  UChar32 ReadCharacterName() {
    UErrorCode error = U_ZERO_ERROR;
    const std::string name = TakeIf("{") ? TakeUntil('}') : "";
    const UChar32 c = u_charFromName(U_UNICODE_CHAR_NAME, name.c_str(), &error);
    if (U_FAILURE(error)) Fail(fmt::format("no character is named {{{}}}", name));
    return c;
  }

  // Classes.

  // After "[". Members unite; "&&" binds more loosely, and "^" most loosely of all.
  UnicodeSet ReadClass(int depth) {
    if (depth > kMaxClassDepth) Fail("its classes are nested too deeply");
    const bool negated = TakeIf("^");
    UnicodeSet result(0, UCHAR_MAX_VALUE);
    std::optional<UnicodeSet> members;
    // A "]" that comes first stands for itself.
    for (bool first = true;; first = false) {
      SkipComments();
      if (Peek() == kEnd) Fail("a character class is not closed");
      const bool ends = Peek() == kEnd || (!first && TakeIf("]"));
      if (ends || TakeIf("&&")) {
        if (members) result.retainAll(*members);
        members.reset();
        if (ends) break;
      } else {
        if (!members) members.emplace();
        members->addAll(TakeIf("[") ? ReadClass(depth + 1) : ReadClassMember());
      }
    }
    if (negated) result.complement();
    return result;
  }

  UnicodeSet ReadClassMember() {
    const bool escaped = TakeIf("\\");
    if (escaped) {
      if (const auto set = ReadNamedClass()) return *set;
    }
    const UChar32 first = escaped ? ReadEscapedCharacter() : Take();
    UChar32 last = first;
    if (Peek(1) != ']' && Peek(1) != '[' && Peek(1) != kEnd && TakeIf("-")) {
      last = TakeIf("\\") ? ReadEscapedCharacter() : Take();
    }
    if (last < first) Fail("a range of characters is out of order");
    return WithOtherCases({first, last});
  }

  UnicodeSet WithOtherCases(UnicodeSet set) const {
    if (!Has(Flags::kCaseInsensitive)) return set;
    if (Has(Flags::kUnicodeCase | Flags::kUnicodeCharacterClass)) {
      set.closeOver(USET_CASE_INSENSITIVE).removeAllStrings();
      return set;
    }
    for (UChar32 upper = 'A', lower = 'a'; upper <= 'Z'; ++upper, ++lower) {
      if (set.contains(upper) || set.contains(lower)) set.add(upper).add(lower);
    }
    return set;
  }

  // Writing.

  void Emit(std::string_view text) {
    if (text.starts_with('(')) out_ += callout_;
    out_ += text;
  }

  void Emit(UnicodeSet set) {
    set.remove(0xD800, 0xDFFF);  // Valid text has no surrogates, and PCRE2 refuses them.
    if (set.isEmpty()) return Emit(R"(\P{Any})");
    out_ += '[';
    for (int32_t i = 0; i < set.getRangeCount(); ++i) {
      out_ += fmt::format("\\x{{{:x}}}", set.getRangeStart(i));
      if (set.getRangeEnd(i) != set.getRangeStart(i)) out_ += fmt::format("-\\x{{{:x}}}", set.getRangeEnd(i));
    }
    out_ += ']';
  }

  void EmitBackReference(int64_t group) {
    Emit(fmt::format("(?{}:\\g{{{}}})", Has(Flags::kCaseInsensitive) ? "i" : "", group));
  }

  const std::vector<UChar32> pattern_;
  const std::string_view callout_;
  size_t at_ = 0;
  int32_t flags_;
  std::vector<int32_t> outer_flags_;  // For each open group, the flags that its end restores.
  std::vector<std::string> groups_;   // The names, if any, of the capturing groups so far.
  bool may_repeat_ = false;
  std::string out_;
  std::string error_;
};

}  // namespace

Result<std::string> TranslateJavaPattern(std::string_view pattern, int32_t flags, bool callouts) {
  if (pattern.size() > kMaxPatternBytes) {
    return Error(ErrorCode::kInvalidArgument, "it is longer than {} bytes", kMaxPatternBytes);
  }
  if ((flags & ~kAllFlags) != 0)
    return Error(ErrorCode::kInvalidArgument, "its flags, {:#x}, are unknown", flags);
  if ((flags & Flags::kCanonicalEquivalence) != 0) {
    return Error(ErrorCode::kUnsupported, "the flag CANON_EQ is not supported");
  }
  return Translator(pattern, flags, callouts).Run();
}

}  // namespace basalt::storage
