// The loop whose iterations pick the slot of a multi-buffer.

#pragma once

#include "mlir/IR/Value.h"

namespace hivm {

/// The loop around the op that defines `buffer`. If that loop yields the buffer, it is the
/// outermost loop that uses it on the way out. Null outside every loop.
mlir::Operation *getOwningLoop(mlir::Value buffer);

} // namespace hivm
