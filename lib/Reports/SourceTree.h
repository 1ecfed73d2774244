// The user's sources: their lines, and their paths as another checkout would have them too.

#pragma once

#include "hivm/Reports/Ruling.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace hivm {

class SourceTree {
public:
  /// An empty `root` is the current folder.
  static llvm::Expected<SourceTree> open(llvm::StringRef root, llvm::SourceMgr &sources);

  /// Relative to the root, or absolute if it lies outside.
  std::string relative(llvm::StringRef file) const;
  Ruling relative(Ruling ruling) const;
  /// Takes what `relative` returns.
  bool exists(llvm::StringRef path) const;
  /// Names the file that `path` named at first, though a program has changed its folder since.
  std::string fromStart(llvm::StringRef path) const;
  /// Empty if it cannot be read.
  llvm::StringRef line(const rt::Location &location) const;

private:
  explicit SourceTree(llvm::SourceMgr &sources) : sources(&sources) {}

  llvm::SourceMgr *sources;
  /// Absolute, with a final separator: the current folder at the start, the root as it was named,
  /// and the root without symbolic links.
  std::string start, root, realRoot;
};

} // namespace hivm
