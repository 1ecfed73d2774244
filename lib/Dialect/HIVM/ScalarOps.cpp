// The ops that the scalar unit runs itself.

#include "OpSupport.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace hivm;

LogicalResult PointerCastOp::verify() {
  if (getAddrs().empty())
    return emitOpError("needs an address");
  return verifyCount(*this, "dynamicSizes", getDynamicSizes().size(),
                     getType().getNumDynamicDims());
}

LogicalResult BitcastOp::verify() {
  auto from = dyn_cast<ShapedType>(getSrc().getType());
  auto to = dyn_cast<ShapedType>(getType());
  if (bool(from) != bool(to) || (from && failed(verifyCompatibleShape(from, to))))
    return emitOpError() << "cannot change the shape, as from " << getSrc().getType() << " to "
                         << getType();
  return verifySameWidth(*this, {getSrc(), getResult()});
}

LogicalResult SetCtrlOp::verify() {
  if (getIdx() >= 64)
    return emitOpError() << "names bit " << int64_t(getIdx()) << ", but the bits are 0 to 63";
  return success();
}

void HIVMDialect::registerScalarOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/ScalarOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/ScalarOps.cpp.inc"
