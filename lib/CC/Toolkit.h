// The user's own CANN installation or asc-devkit checkout, whose headers take the place of ours.

#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace hivm::cc {

struct Toolkit {
  /// That of `--toolkit`, else that of $ASCEND_HOME_PATH if it has Ascend C. "none" is none.
  static llvm::Expected<std::optional<Toolkit>> choose(std::optional<llvm::StringRef> flag);

  std::vector<std::string> includeFolders() const;
  std::vector<std::string> libraryFolders() const;

  /// As the user named it, but absolute.
  std::string folder;
  /// Where Ascend C's `include` and `impl` are.
  std::string root;
};

/// The real files, and the names that the toolkit's installer would have linked to them.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystemFor(llvm::StringRef root);

} // namespace hivm::cc
