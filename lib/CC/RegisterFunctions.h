// What the runtime has to know of a register function, and only the compiler sees.

#pragma once

#include "llvm/IR/Module.h"

namespace hivm::cc {

/// Tells the runtime where each `__simd_vf__` function starts and ends, and which loops surround
/// each use of an address register. It has to run before anything is inlined.
void delimitRegisterFunctions(llvm::Module &module);

} // namespace hivm::cc
