// Makes device code tell the runtime where it is and what it touches.

#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace hivm::cc {

/// Every function that `module` defines is device code. If it `optimizes`, small functions are
/// inlined first. No other optimisation may come before this, since it would move or merge
/// accesses.
llvm::Error instrument(llvm::Module &module, bool optimizes);

bool hasOnChipAddress(const llvm::Constant *constant);

/// Removes what nothing uses, and no other file can.
void removeDeadGlobals(llvm::Module &module);

} // namespace hivm::cc
