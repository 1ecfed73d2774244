// A fix is a change to a file, in whole lines, or else only advice.

#pragma once

#include <string>

namespace hivm {

/// Replaces `removed` lines, from `line` on, by `text`. Lines are those of the unchanged file.
struct Edit {
  std::string file;
  unsigned line = 0;
  unsigned removed = 0;
  /// Each of its lines ends with a newline.
  std::string text;
};

/// Follows a fix that nothing has tried.
inline constexpr const char *kUncheckedAdvice = " (unchecked advice)";

} // namespace hivm
