// The verifiers and inner flags of the matrix products.

#include "hivm/Dialect/HIVM/CubeOps.h"

#include "OpSupport.h"
#include "hivm/Semantics/Meaning.h"

using namespace mlir;
using namespace hivm;

static constexpr unsigned kNumMmadSyncArgs = sem::kNumProductSlots;
static constexpr unsigned kNumMmadMxSyncArgs = 8;

std::optional<L0Handshake> hivm::getL0Handshake(DataOp op, Arch arch) {
  if (isa<MmadMxL1Op>(op))
    return L0Handshake{0, kNumMmadMxSyncArgs};
  if (!isa<MmadL1Op, BatchMmadL1Op>(op))
    return std::nullopt;
  const Chip::Library &library = chipOf(arch).library;
  if (!library.slotsNameHalves)
    return L0Handshake{unsigned(library.productReadyEventId), kNumMmadSyncArgs};
  std::array halves = {SyncSlot{sem::kFirstHalfSlot, Pipe::M, Pipe::MTE1},
                       SyncSlot{sem::kFirstHalfSlot + 1, Pipe::M, Pipe::MTE1}};
  return L0Handshake{unsigned(library.productReadyEventId), kNumMmadSyncArgs, halves,
                     sem::kCounterSlot};
}

static LogicalResult verifySyncArgs(Operation *op, ValueRange args, size_t expected) {
  return args.empty() ? success() : verifyCount(op, kSyncArgs, args.size(), expected);
}

template <typename OpT>
static LogicalResult verifyMmad(OpT op) {
  if (failed(verifySyncArgs(op, op.getSyncRelatedArgs(), kNumMmadSyncArgs)))
    return failure();
  return verifyUnitFlags(op, op.getUnitFlagModeAttr(), op.getUnitFlagCond());
}

LogicalResult MmadL1Op::verify() { return verifyMmad(*this); }

LogicalResult BatchMmadL1Op::verify() { return verifyMmad(*this); }

LogicalResult MmadMxL1Op::verify() {
  return verifySyncArgs(*this, getSyncRelatedArgs(), kNumMmadMxSyncArgs);
}

LogicalResult MmadL0Op::verify() {
  return verifyUnitFlags(*this, getUnitFlagModeAttr(), getUnitFlagCond());
}

void HIVMDialect::registerCubeOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/CubeOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/CubeOps.cpp.inc"
