// The constants that an id can take, as far as casts and selects show.

#pragma once

#include "mlir/IR/OpDefinition.h"

namespace hivm {

struct PossibleIds {
  struct Constant {
    llvm::APInt value;
    /// Null for an attribute.
    mlir::Operation *definition;
  };
  llvm::SmallVector<Constant, 2> constants;
  /// False if the id may also take other values.
  bool complete = true;
};

/// Remembers its answers, since selects share their operands.
class IdTracer {
public:
  PossibleIds trace(mlir::OpFoldResult id);

private:
  PossibleIds traceValue(mlir::Value value, unsigned depth);
  PossibleIds traceDefinition(mlir::Value value, unsigned depth);

  llvm::DenseMap<mlir::Value, PossibleIds> known;
};

} // namespace hivm
