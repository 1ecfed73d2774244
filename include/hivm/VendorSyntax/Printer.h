// Prints IR so that the vendor's tools parse it.

#pragma once

#include "hivm/Target/Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace hivm {

/// Prints a valid `module` in the spelling of the vendor's build for `arch`. `Input` reads it back.
void printForVendor(mlir::ModuleOp module, Arch arch, llvm::raw_ostream &os,
                    const mlir::OpPrintingFlags &flags = {});

/// The same, for the architecture of the module's target, or else for dav-2201.
void printForVendor(mlir::ModuleOp module, llvm::raw_ostream &os,
                    const mlir::OpPrintingFlags &flags = {});

} // namespace hivm
