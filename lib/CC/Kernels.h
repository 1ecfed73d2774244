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
};

/// Whether the file may have code for the cube cores, going by its compile for the vector cores.
bool needsCubeCopy(const llvm::Module &module);

/// `host` is the compile for the vector cores, and `cube` the other or null. Gives `host` an
/// instrumented copy of each side's device code, and makes each kernel's own symbol a stub that
/// stages a launch. An error is worded as a whole diagnostic.
llvm::Error lowerKernels(llvm::Module &host, llvm::Module *cube, const KernelOptions &options);

/// Tells the runtime the line of each acl call and launch.
void placeHostCalls(llvm::Module &module);

} // namespace hivm::cc
