// Turns the IR of an Ascend C file into that of an ordinary host object.

#pragma once

#include "hivm/Target/Target.h"

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace hivm::cc {

struct KernelOptions {
  std::string target;
  bool hasAutoSync;
  bool optimizes;
  /// What the file is built for, and so where a kernel runs that names no cores.
  std::optional<CoreKind> onlyCore;
};

/// Whether the file needs a second compile for the cube cores, going by its first.
bool needsCubeCopy(const llvm::Module &module, const KernelOptions &options);

/// `host` is the first compile, and `cube` the second or null. Gives `host` an
/// instrumented copy of each side's device code, and makes each kernel's own symbol a stub that
/// stages a launch. An error is worded as a whole diagnostic.
llvm::Error lowerKernels(llvm::Module &host, llvm::Module *cube, const KernelOptions &options);

/// Tells the runtime the line of each acl call and launch.
void placeHostCalls(llvm::Module &module);

} // namespace hivm::cc
