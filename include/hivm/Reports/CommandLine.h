// LLVM's parser of command lines, without its trap for mistyped flags.

#pragma once

#include "llvm/Support/CommandLine.h"

namespace hivm {

/// LLVM reads any unknown flag that starts with "h", such as a mistyped `--hivm-prove-sync`, as its
/// own `-h` and more: it prints the help and exits with 0. A `-h` of ours takes that one's place.
inline bool parseCommandLine(llvm::ArrayRef<const char *> words, llvm::StringRef overview,
                             llvm::raw_ostream &errors) {
  static llvm::cl::opt<bool> asksForHelp("h", llvm::cl::ReallyHidden);
  if (llvm::any_of(words, [](llvm::StringRef word) { return word == "-h"; })) {
    const char *help[] = {words.front(), "--help"};
    return llvm::cl::ParseCommandLineOptions(2, help, overview, &errors);
  }
  return llvm::cl::ParseCommandLineOptions(int(words.size()), words.data(), overview, &errors);
}

} // namespace hivm
