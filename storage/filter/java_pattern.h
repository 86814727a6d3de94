#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "basalt/status.h"

namespace basalt::storage {

// Rewrites a pattern of java.util.regex, with RegexStringComparator's flags, as one for PCRE2 in UTF mode.
//
// The two dialects look alike but differ in classes, escapes, line ends and case. So the result leans on none
// of PCRE2's options: each class, and each letter whose case is ignored, is spelled out as ranges of code
// points. With kCaseInsensitive, "a[b-d&&[^c]]" becomes the equivalent of "[Aa][BDbd]".
//
// With `callouts`, the result calls out at its start, before each group and after each repetition. No search
// can then take longer than one pass over the text between two of them.
Result<std::string> TranslateJavaPattern(std::string_view pattern, int32_t flags, bool callouts = false);

}  // namespace basalt::storage
