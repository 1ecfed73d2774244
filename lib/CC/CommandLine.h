// bisheng's command line, as Clang's and ours.

#pragma once

#include "Toolkit.h"

#include "llvm/ADT/ArrayRef.h"

namespace hivm::cc {

/// What the compile of one file needs to know beyond Clang's own flags.
struct Settings {
  /// An architecture, or a part.
  std::string target = "dav-2201";
  /// The folder of our headers.
  std::string headers;
  /// `Toolkit::root`, or empty.
  std::string toolkit;
  bool hasAutoSync = true;
  /// A file is Ascend C whatever its extension.
  bool allAreAscendC = false;
  /// "vec" or "cube", if the architecture's name says which core the file is for.
  std::string core;
  /// Each kernel is itself a SIMT function.
  bool isSimt = false;

  /// As flags of a compile job.
  std::vector<std::string> spell() const;
  /// Takes those flags out of a job's command line.
  static Settings extract(std::vector<const char *> &arguments);
};

struct CommandLine {
  /// `resources` is the folder of our headers and our runtime.
  static llvm::Expected<CommandLine> translate(llvm::ArrayRef<const char *> arguments,
                                               llvm::StringRef resources);

  /// For Clang's driver, without the program's name.
  std::vector<std::string> clangArguments;
};

bool hasAscendCExtension(llvm::StringRef file);

} // namespace hivm::cc
