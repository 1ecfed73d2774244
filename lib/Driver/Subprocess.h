// Runs other programs, and hands them files in a folder that does not outlive its use.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace hivm {

/// A path. The folder is removed with the last copy.
using ScratchFolder = std::shared_ptr<const std::string>;
llvm::Expected<ScratchFolder> makeScratchFolder(llvm::StringRef prefix);

/// Empty if it cannot be read.
std::string readFile(const llvm::Twine &path);
llvm::Error writeFile(const std::string &path, llvm::StringRef text);

struct ToolExit {
  /// Negative if the program crashed, ran out of time or did not start.
  int status = -1;
  bool timedOut = false;
  std::string reason, output;
};

ToolExit execute(const std::string &scratch, llvm::ArrayRef<std::string> command, unsigned seconds);

} // namespace hivm
