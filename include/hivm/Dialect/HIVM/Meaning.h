// Adapts ops to the library that says what they mean.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Semantics/Meaning.h"

namespace hivm {

/// Nothing if no instruction takes such a type. An `index` is an `i64`.
std::optional<ElementType> elementTypeOf(mlir::Type type);

/// The names that a description knows the operands of `op` by, in order. Absent unless it is a data
/// op, a `memref.copy`, or an op on a block lock, the control register or the scalar cache.
std::optional<llvm::SmallVector<llvm::StringRef>> getOperandNames(mlir::Operation *op);

/// Its inherent attributes, with their defaults, and its discardable ones.
sem::Attributes getPlainAttributes(mlir::Operation *op);

std::vector<sem::DeclaredPhase> toDeclared(const Phases &phases);

/// Its operand indices are those of `op`. Absent if `op` has no operand names, if one of its types
/// is not modelled, or if it is a data op whose phases are not.
std::optional<sem::Meaning> getMeaning(mlir::Operation *op);

} // namespace hivm
