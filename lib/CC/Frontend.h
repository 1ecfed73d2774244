// The compile of one file.

#pragma once

#include "CommandLine.h"

namespace hivm::cc {

/// Takes what Clang's driver would give `clang -cc1`, and `Settings`. Returns the exit status.
int compile(llvm::ArrayRef<const char *> job);

} // namespace hivm::cc
