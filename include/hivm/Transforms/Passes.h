// The passes that check and rewrite synchronisation.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace hivm {

#define GEN_PASS_DECL
#include "hivm/Transforms/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "hivm/Transforms/Passes.h.inc"

} // namespace hivm
