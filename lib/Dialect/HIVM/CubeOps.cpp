// The phases and inner flags of the matrix products.

#include "hivm/Dialect/HIVM/CubeOps.h"

#include "OpSupport.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace hivm;

static constexpr unsigned kNumMmadSyncArgs = 7;
static constexpr unsigned kNumMmadMxSyncArgs = 8;

/// MTE1 reads each of `inputs` between its two flags, and then the bias. M writes `c`.
static Phases getProductPhases(DataOp op, ArrayRef<StringRef> inputs) {
  Phases phases;
  auto addPhase = [&](Pipe pipe, StringRef name, AccessKind kind) -> Phase & {
    Phase &phase = phases.emplace_back(Phase{pipe});
    for (OpOperand &operand : op.getOperandGroup(name))
      if (isa<MemRefType>(operand.get().getType()))
        phase.accesses.push_back({&operand, kind, Extent::Part});
    return phase;
  };
  unsigned numInputs = inputs.size();
  for (unsigned index = 0; index < numInputs; ++index) {
    Phase &phase = addPhase(Pipe::MTE1, inputs[index], AccessKind::Read);
    phase.waitsBefore = SyncSlot{index, Pipe::MTE2, Pipe::MTE1};
    phase.setsAfter = SyncSlot{numInputs + index, Pipe::MTE1, Pipe::MTE2};
  }
  addPhase(Pipe::MTE1, "per_channel_bias", AccessKind::Read);
  bool clears = matchPattern(op.getOperandGroup("init_condition").front().get(), m_NonZero());
  addPhase(Pipe::M, "c", clears ? AccessKind::Write : AccessKind::ReadWrite);
  return phases;
}

FailureOr<Phases> MmadL1Op::getPhases() { return getProductPhases(*this, {"a", "b"}); }

FailureOr<Phases> BatchMmadL1Op::getPhases() { return getProductPhases(*this, {"a", "b"}); }

FailureOr<Phases> MmadMxL1Op::getPhases() {
  return getProductPhases(*this, {"a", "scaleA", "b", "scaleB"});
}

std::optional<L0Handshake> hivm::getL0Handshake(DataOp op, Arch arch) {
  if (isa<MmadMxL1Op>(op))
    return L0Handshake{0, kNumMmadMxSyncArgs};
  if (!isa<MmadL1Op, BatchMmadL1Op>(op))
    return std::nullopt;
  const Chip::Library &library = chipOf(arch).library;
  if (!library.slotsNameHalves)
    return L0Handshake{unsigned(library.productReadyEventId), kNumMmadSyncArgs};
  std::array halves = {SyncSlot{5, Pipe::M, Pipe::MTE1}, SyncSlot{6, Pipe::M, Pipe::MTE1}};
  return L0Handshake{unsigned(library.productReadyEventId), kNumMmadSyncArgs, halves, 4};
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

void HIVMDialect::registerCubeOps() {
  addOperations<
#define GET_OP_LIST
#include "hivm/Dialect/HIVM/CubeOps.cpp.inc"
      >();
}

#define GET_OP_CLASSES
#include "hivm/Dialect/HIVM/CubeOps.cpp.inc"
