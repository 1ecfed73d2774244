// The verifiers of the vector ops that move data between places.

#include "hivm/Dialect/HIVM/VectorOps.h"

#include "OpSupport.h"

using namespace mlir;
using namespace hivm;

/// The inputs and outputs have one rank, which has the given dimensions.
static LogicalResult verifyAlong(DataOp op, StringRef what = {},
                                 ArrayRef<int64_t> dimensions = {}) {
  SmallVector<Value> buffers;
  for (StringRef name : {"dst", "src"}) {
    if (op.getOperandGroup(name).empty())
      return op.emitOpError() << "needs an operand in '" << (name == "src" ? "ins" : "outs") << "'";
    for (OpOperand &operand : op.getOperandGroup(name))
      buffers.push_back(operand.get());
  }
  return success(succeeded(verifySameRank(op, buffers)) &&
                 succeeded(verifyDimensions(op, what, dimensions, getRank(buffers.front()))));
}

/// Axis -1 is the last.
static LogicalResult verifyAxis(DataOp op, StringRef what, int64_t axis) {
  return axis == -1 ? verifyAlong(op) : verifyAlong(op, what, axis);
}

LogicalResult VBrcOp::verify() {
  if (!isa<ShapedType>(getSrc().getType()))
    return success();
  return verifyAlong(*this, "broadcast_dims", getBroadcastDims());
}

LogicalResult VArangeOp::verify() {
  return verifyCount(*this, "strides", getStrides().size(), getRank(getDst()));
}

LogicalResult VReduceOp::verify() {
  bool withIndex = stringifyEnum(getArith()).contains("with_index");
  if (failed(verifyCount(*this, "outs", getDst().size(), withIndex ? 2 : 1)))
    return failure();
  return verifyAlong(*this, "reduce_dims", getReduceDims());
}

LogicalResult VSortOp::verify() {
  if (getDst().size() > 2)
    return verifyCount(*this, "outs", getDst().size(), 2);
  return verifyAxis(*this, "sort_axis", getSortAxis());
}

LogicalResult VTransposeOp::verify() {
  if (failed(verifyAlong(*this)))
    return failure();
  return verifyPermutation(*this, "permutation", getPermutation(), getRank(getDst()));
}

LogicalResult VFlipOp::verify() { return verifyAxis(*this, "flip_axis", getFlipAxis()); }

LogicalResult VInterleaveOp::verify() {
  if (failed(verifyCount(*this, "ins", getSrc().size(), getInterleaveChannelNums())))
    return failure();
  return verifyAlong(*this);
}

LogicalResult VDeinterleaveOp::verify() {
  if (int64_t channels = getChannelNum(); channels < 1)
    return emitOpError() << "needs at least 1 channel, but has " << channels;
  bool all = getIndexMode() == DeinterleaveMode::ALL_CHANNELS;
  if (failed(verifyCount(*this, "outs", getDst().size(), all ? getChannelNum() : 1)))
    return failure();
  return verifyAlong(*this);
}

LogicalResult VConcatOp::verify() { return verifyAlong(*this, "dim", int64_t(getDim())); }

LogicalResult VPadOp::verify() {
  auto verifySide = [&](StringRef what, ArrayRef<int64_t> sizes, ValueRange dynamic) {
    return succeeded(verifyCount(*this, what, sizes.size(), getRank(getDst()))) &&
           succeeded(verifyCount(*this, what, dynamic.size(),
                                 llvm::count_if(sizes, ShapedType::isDynamic)));
  };
  return success(succeeded(verifyAlong(*this)) && verifySide("low", getStaticLow(), getLow()) &&
                 verifySide("high", getStaticHigh(), getHigh()));
}

LogicalResult VGatherOp::verify() {
  if (failed(verifySameRank(*this, {getIndices(), getDst()})))
    return failure();
  return verifyAxis(*this, "gather_axis", getGatherAxis().value_or(-1));
}

LogicalResult VGatherMaskOp::verify() { return verifyCount(*this, "outs", getDst().size(), 2); }

LogicalResult VMulextendedOp::verify() {
  return success(succeeded(verifyCount(*this, "ins", getSrc().size(), 2)) &&
                 succeeded(verifyCount(*this, "outs", getDst().size(), 2)) &&
                 succeeded(verifyAlong(*this)));
}

void HIVMDialect::registerVectorOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/VectorOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/VectorOps.cpp.inc"
