// Finds the IR in a file or a log, without parsing it.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace hivm::syntax {

/// The pass of a dump whose banner is missing or unreadable.
inline constexpr llvm::StringLiteral kUnknownPass = "unknown";

/// A function or global: an op that stands alone in a dump, or directly in its module.
struct Definition {
  llvm::StringRef name;
  llvm::StringRef text;
  /// Its first tensor type outside an attribute, if any.
  const char *tensor = nullptr;
};

/// What follows one `IR Dump` banner, or all of a file that has none.
struct Dump {
  /// Empty if there is no banner.
  llvm::StringRef pass;
  bool before = false;
  bool passFailed = false;
  /// Whether the compiler reported an error since the last dump.
  bool followsError = false;
  const char *banner = nullptr;
  unsigned line = 1;

  /// Whole lines, from the one after the banner to the last that holds IR.
  llvm::StringRef text;
  unsigned textLine = 1;
  /// The lines of `text` that are not IR.
  std::vector<llvm::StringRef> noise;
  std::vector<Definition> definitions;
  bool isModule = false;
  /// With `--mlir-print-ir-module-scope`, the function that the pass ran on.
  llvm::StringRef subject;
  const char *tensor = nullptr;
  /// Where the text stops, if it stops in the middle of the IR.
  const char *cut = nullptr;

  bool empty() const { return !isModule && definitions.empty(); }
};

/// Returns at least one dump. Blanks a prefix, such as a timestamp, that a dump's lines share with
/// its banner.
std::vector<Dump> findDumps(std::string &text);

} // namespace hivm::syntax
