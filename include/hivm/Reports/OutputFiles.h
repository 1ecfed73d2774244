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

  /// "-" is standard output.
  llvm::Error add(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write);
  llvm::Error commit();

private:
  std::vector<std::pair<std::string, llvm::sys::fs::TempFile>> pending;
};

} // namespace hivm
