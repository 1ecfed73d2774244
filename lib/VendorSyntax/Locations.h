// Keeps an op's place in the input beside the location that the text gives it.

#pragma once

#include "mlir/IR/Operation.h"

namespace llvm {
class SourceMgr;
} // namespace llvm
namespace mlir {
class AsmParserState;
} // namespace mlir

namespace hivm::syntax {

/// Adds their positions to the ops that `state` saw, and their names to functions' arguments.
void attachInputLocations(const mlir::AsmParserState &state, const llvm::SourceMgr &sources);

/// Leaves each op under `root` with the location that its text gave it, if it gave one.
void detachInputLocations(mlir::Operation *root);

} // namespace hivm::syntax
