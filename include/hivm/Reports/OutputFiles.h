// Files that appear together or not at all.

#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

namespace hivm {

/// Until `commit`, every existing file stays as it was, even if the process is interrupted.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  ~OutputFiles();

  /// "-" is standard output. A symbolic link, a pipe or a device is written through.
  llvm::Error add(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write);
  llvm::Error commit();

  /// Fails if two of `paths` name one file. Empty ones name none.
  static llvm::Error checkDistinct(llvm::ArrayRef<std::string> paths);
  static bool isStandardOutput(llvm::StringRef path);
  /// A path that names the same file from any folder.
  static std::string anchored(llvm::StringRef path);

private:
  std::vector<std::pair<std::string, llvm::sys::fs::TempFile>> pending;
};

/// Runs a tool's `main`, and returns its status, or 2 if standard output is closed or fails.
int runCheckingOutput(llvm::StringRef tool, llvm::function_ref<int()> main);

} // namespace hivm
