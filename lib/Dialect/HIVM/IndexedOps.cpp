// The ops that reach global memory through computed offsets. All their code is generated.

#include "hivm/Dialect/HIVM/IndexedOps.h"

#include "OpSupport.h"

using namespace mlir;
using namespace hivm;

void HIVMDialect::registerIndexedOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/IndexedOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/IndexedOps.cpp.inc"
