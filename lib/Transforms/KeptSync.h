// The sync that `--hivm-strip-sync` leaves in place, because insertion could not bring it back.

#pragma once

#include "mlir/IR/Operation.h"

namespace hivm {

/// The ops in `root` to leave as they are. Warns of each kernel that keeps all its sync, and of
/// each that loses cross-core sync.
llvm::DenseSet<mlir::Operation *> findKeptSync(mlir::Operation *root, bool stripsCrossCore);

} // namespace hivm
