// The pipes, footprints and syntax of the ops that move data between memories.

#include "hivm/Dialect/HIVM/TransferOps.h"

#include "OpSupport.h"

using namespace mlir;
using namespace hivm;

/// The one phase of an op that reads `src` and writes `dst`, with a closer account of the write.
static Phases getTransfer(Operation *op, Pipe pipe, Extent extent,
                          AccessKind kind = AccessKind::Write) {
  Phases phases = hivm::detail::getOnePhase(op, pipe);
  for (Access &access : phases.front().accesses)
    if (access.kind == AccessKind::Write)
      access = {access.operand, kind, extent};
  return phases;
}

static Extent getPaddedExtent(std::optional<PadMode> mode) {
  return mode.value_or(PadMode::PadNull) == PadMode::PadNull ? Extent::Whole : Extent::Padded;
}

template <typename OpT>
static LogicalResult verifyPlainTransfer(OpT op) {
  SmallVector<Value> buffers = {op.getSrc(), op.getDst()};
  return success(succeeded(verifySameRank(op, buffers)) && succeeded(verifySameWidth(op, buffers)));
}

LogicalResult LoadOp::verify() { return verifyPlainTransfer(*this); }

FailureOr<Phases> LoadOp::getPhases() {
  return getTransfer(*this, Pipe::MTE2,
                     getInitOutBuffer() ? Extent::Unbounded : getPaddedExtent(getPadMode()));
}

LogicalResult StoreOp::verify() { return verifyPlainTransfer(*this); }

FailureOr<Phases> StoreOp::getPhases() {
  bool atomic = getAtomicKind().value_or(AtomicKind::none) != AtomicKind::none;
  return getTransfer(*this, Pipe::MTE3, Extent::Whole,
                     atomic ? AccessKind::Atomic : AccessKind::Write);
}

LogicalResult CopyOp::verify() { return verifyPlainTransfer(*this); }

static std::optional<Pipe> getCopyPipe(Space from, Space to) {
  // Before memories are assigned, a copy stays within UB.
  if (from == to && (from == Space::UB || from == Space::Private))
    return Pipe::V;
  if (from == Space::GM && (to == Space::UB || to == Space::L1))
    return Pipe::MTE2;
  if ((from == Space::UB && to == Space::L1) ||
      (to == Space::GM && (from == Space::UB || from == Space::L1)))
    return Pipe::MTE3;
  if (from == Space::L0C)
    return Pipe::FIX;
  return std::nullopt;
}

FailureOr<Phases> CopyOp::getPhases() {
  std::optional<Pipe> pipe =
      getCopyPipe(getSpace(getSrc().getType()), getSpace(getDst().getType()));
  if (!pipe)
    return failure();
  return getTransfer(*this, *pipe, getPaddedExtent(getPadMode()));
}

FailureOr<Phases> ND2NZOp::getPhases() {
  return getTransfer(*this, Pipe::MTE2, getInitOutBuffer() ? Extent::Unbounded : Extent::Part);
}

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
