// The `ave` dialect: the register instructions of a dav-3510 vector function.

#pragma once

#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "hivm/Dialect/Companions/AVEDialect.h.inc"
#include "hivm/Dialect/Companions/AVEEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "hivm/Dialect/Companions/AVEAttrs.h.inc"
#define GET_OP_CLASSES
#include "hivm/Dialect/Companions/AVEOps.h.inc"
