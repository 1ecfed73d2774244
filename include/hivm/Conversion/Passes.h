// The passes that lower a kernel.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace hivm {

#define GEN_PASS_DECL
#include "hivm/Conversion/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "hivm/Conversion/Passes.h.inc"

} // namespace hivm
