// `hivm.disable_auto_sync`, by which a function or a scope keeps the sync that its author wrote.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace hivm {

inline constexpr llvm::StringLiteral kDisableAutoSyncAttr = "hivm.disable_auto_sync";

/// Whether `op` itself is marked. The sync ops of a marked scope are, once it has been inlined.
inline bool disablesAutoSync(mlir::Operation *op) {
  mlir::Attribute attr = op->getAttr(kDisableAutoSyncAttr);
  return attr && attr != mlir::BoolAttr::get(op->getContext(), false);
}

/// Whether `op` or something around it is marked.
inline bool isAutoSyncDisabled(mlir::Operation *op) {
  return op && (disablesAutoSync(op) || isAutoSyncDisabled(op->getParentOp()));
}

} // namespace hivm
