// Work on MLIR text that comes before parsing or after printing.

#pragma once

#include "hivm/VendorSyntax/Input.h"
#include "llvm/ADT/StringExtras.h"

#include <optional>

namespace hivm::syntax {

/// Turns UTF-8 or UTF-16, with any BOM, line ends and colours, into UTF-8 with LF line ends.
llvm::Expected<std::string> decode(std::string bytes);

/// Whether `c` can be part of an op's, an attribute's or a symbol's name.
inline bool isNameChar(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

/// The length of the string literal or comment that starts `rest`, or 0. Neither outlasts its line.
size_t literalLength(llvm::StringRef rest);

/// Overwrites all but the line ends with spaces, so that what follows keeps its position.
void blank(llvm::MutableArrayRef<char> text);

/// Writes a replacement for the start of `rest` to `out` and returns how many characters it
/// stands for, or returns 0.
using RewriteRule = llvm::function_ref<size_t(llvm::StringRef rest, std::string &out)>;

/// Offers `rule` each name, attribute and string literal that is not inside a literal or comment.
std::string rewriteTokens(llvm::StringRef text, RewriteRule rule);

/// A position in a text, and what is wrong there.
struct TextFault {
  const char *position;
  std::string message;
};

/// Finds what would crash MLIR. Above all, that is where `text` passes `limits`, counting through
/// aliases: the parser, the printer and the verifier all recurse, and would overflow the stack.
std::optional<TextFault> findParserHazard(llvm::StringRef text, InputLimits limits);

} // namespace hivm::syntax
