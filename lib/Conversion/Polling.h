// Finds the loops that do nothing but wait for global memory to change.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace hivm::lowering {

/// The loop around `read` that only a write from elsewhere can end, or null.
mlir::scf::WhileOp getPollingLoop(mlir::Operation *read);

} // namespace hivm::lowering
