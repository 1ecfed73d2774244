// Finds the loops that do nothing but wait for global memory to change.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace hivm::lowering {

/// Whether there is a loop that may go on until memory changes. Without one, nothing polls.
bool hasOpenEndedLoop(mlir::Operation *root);
/// Whether only a write from elsewhere can end the loop, once it has gone round.
bool onlyWaits(mlir::scf::WhileOp loop);

} // namespace hivm::lowering
