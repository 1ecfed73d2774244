// The verifiers and syntax of the ops that move data between memories.

#include "hivm/Dialect/HIVM/TransferOps.h"

#include "OpSupport.h"

using namespace mlir;
using namespace hivm;

template <typename OpT>
static LogicalResult verifyPlainTransfer(OpT op) {
  SmallVector<Value> buffers = {op.getSrc(), op.getDst()};
  return success(succeeded(verifySameRank(op, buffers)) && succeeded(verifySameWidth(op, buffers)));
}

LogicalResult LoadOp::verify() { return verifyPlainTransfer(*this); }

LogicalResult StoreOp::verify() { return verifyPlainTransfer(*this); }

LogicalResult CopyOp::verify() { return verifyPlainTransfer(*this); }

LogicalResult FixpipeOp::verify() {
  return verifyUnitFlags(*this, getUnitFlagModeAttr(), getUnitFlagCond());
}

static ParseResult parseFixpipeAttrs(OpAsmParser &parser, NamedAttrList &attrs) {
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(attrs))
    return failure();
  if (attrs.erase("enable_nz2nd"))
    attrs.set("dma_mode", DmaModeAttr::get(parser.getContext(), DmaMode::nz2nd));
  // An attribute of the wrong kind would otherwise be dropped, and its default used.
  return FixpipeOp::verifyInherentAttrs(
      OperationName(FixpipeOp::getOperationName(), parser.getContext()), attrs,
      [&] { return parser.emitError(location); });
}

static void printFixpipeAttrs(OpAsmPrinter &printer, FixpipeOp op, DictionaryAttr attrs) {
  SmallVector<StringRef> elided = {"operandSegmentSizes", "dual_dst_mode", "unit_flag_mode"};
  if (op.getDmaMode() == DmaMode::normal)
    elided.push_back("dma_mode");
  if (op.getPreQuant() == PreQuantMode::NO_QUANT)
    elided.push_back("pre_quant");
  if (op.getPreRelu() == PreReluMode::NO_RELU)
    elided.push_back("pre_relu");
  if (!op.getChannelSplit())
    elided.push_back("channel_split");
  if (op.getC0PadEn())
    elided.push_back("c0_pad_en");
  printer.printOptionalAttrDict(attrs.getValue(), elided);
}

void HIVMDialect::registerTransferOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/TransferOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/TransferOps.cpp.inc"
