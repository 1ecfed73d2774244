// The parts of the vendor's other dialects that surround `hivm` in real files. AVE.h has `ave`.

#pragma once

#include "hivm/Target/Target.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "hivm/Dialect/Companions/AnnotationDialect.h.inc"
#include "hivm/Dialect/Companions/HACCDialect.h.inc"
#include "hivm/Dialect/Companions/HFusionDialect.h.inc"
#include "hivm/Dialect/Companions/MathExtDialect.h.inc"
#include "hivm/Dialect/Companions/MemRefExtDialect.h.inc"
#include "hivm/Dialect/Companions/ScopeDialect.h.inc"
#include "hivm/Dialect/Companions/TTDialect.h.inc"

#include "hivm/Dialect/Companions/HACCEnums.h.inc"
#include "hivm/Dialect/Companions/HFusionEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/Companions/HACCAttrs.h.inc"
#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/Companions/HFusionAttrs.h.inc"

#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/AnnotationOps.h.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/MathExtOps.h.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/MemRefExtOps.h.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/ScopeOps.h.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/TTOps.h.inc"

namespace hivm {

/// Registers every companion dialect, `ave` included.
void registerCompanionDialects(mlir::DialectRegistry &registry);

namespace hacc {

/// The name in a module's `hacc.target`, or "" if it has none.
llvm::StringRef getTargetName(mlir::ModuleOp module);
void setTargetName(mlir::ModuleOp module, llvm::StringRef name);
/// The part that stands for an architecture in `hacc.target`.
llvm::StringRef getUsualPart(Arch arch);

} // namespace hacc
} // namespace hivm
