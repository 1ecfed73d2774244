// Turns flags, barriers, locks and the flags inside matrix products into instructions.

#include "ModelBuilder.h"

using namespace mlir;

namespace hivm::model {

void CoreBuilder::addFlag(Instruction::Kind kind, Operation *op, Pipe source, Pipe destination,
                          TermId id, unsigned slot, bool inherent) {
  if (model.target.pairStatus(model.cores[core].kind, source, destination) == PairStatus::Illegal)
    return obstacle(op, "this core has no flags between these pipes");
  Instruction &flag = emit(kind, op);
  flag.pipe = source;
  flag.otherPipe = destination;
  flag.term = id;
  flag.slot = slot;
  flag.inherent = inherent;
}

void CoreBuilder::addBarrier(Operation *op, Pipe pipe, bool inherent) {
  if (pipe != Pipe::All && (pipe == Pipe::S || !model.target.hasPipe(model.cores[core].kind, pipe)))
    return obstacle(op, "this core has no barrier for this pipe");
  Instruction &barrier = emit(Instruction::Barrier, op);
  barrier.pipe = pipe;
  barrier.inherent = inherent;
}

void CoreBuilder::addCrossCore(Operation *op, const SyncStep &step) {
  if (step.kind == SyncStep::Barrier)
    return addBarrier(op, step.pipe);
  CoreKind kind = model.cores[core].kind;
  bool waits = step.kind == SyncStep::Wait;
  Pipe pipe = waits && model.target.crossCoreWaitBlocksIssue() ? Pipe::S : step.pipe;
  CrossCoreMode mode = step.mode == CrossCoreMode::Group ? CrossCoreMode::IntraBlock : step.mode;
  if (!model.target.hasPipe(kind, pipe) || getRequiredCore(op).value_or(kind) != kind)
    return obstacle(op, "this core cannot run this op");
  if (mode == CrossCoreMode::Pair)
    return obstacle(op, "flags between a cube core and one vector core are not modelled");
  if (!waits && mode != CrossCoreMode::AllCores &&
      (!kernel.isMixed() || (mode == CrossCoreMode::SubBlocks && kind == CoreKind::Cube)))
    return obstacle(op, "this flag has no core to go to");

  TermId id = term(step.id);
  auto differsByBlock = [&](TermId guard) {
    return guard == kNoTerm || llvm::any_of(terms[guard].support.leaves, [&](AtomId leaf) {
             const Atom &atom = terms.atom(leaf);
             return atom.isVariable() || (atom.kind == Atom::Input && atom.payload == kBlockIndex);
           });
  };
  if (differsByBlock(id) || llvm::any_of(guards, differsByBlock)) {
    divergent.push_back(here());
    emit(Instruction::Nothing, op);
  }
  Instruction &flag = emit(waits ? Instruction::Await : Instruction::Signal, op);
  flag.pipe = pipe;
  flag.term = id;
  flag.mode = mode;
}

/// Blocks take turns at a lock, so it cannot hang if each takes it and releases it just once.
void CoreBuilder::addLock(Operation *op) {
  bool waitsElsewhere =
      kernel.on(model.cores[core].kind)
          .walk([](Operation *other) {
            return isCrossCoreSync(other) ? WalkResult::interrupt() : WalkResult::advance();
          })
          .wasInterrupted();
  Parts lock = partsOf(op->getOperand(0));
  bool isFixed = llvm::all_of(ArrayRef(lock).take_front(3),
                              [&](TermId part) { return terms.asConstant(part).has_value(); });
  auto [entry, isNew] = locks.try_emplace(lock, nullptr);
  bool inTurn = isa<SyncBlockLockOp>(op)     ? isNew
                : isa<SyncBlockUnlockOp>(op) ? entry->second != nullptr
                                             : entry->second == nullptr;
  if (!guards.empty() || kernel.isMixed() || waitsElsewhere || !isFixed || !inTurn)
    return obstacle(op, "a lock is modelled only if each block takes and releases it once");
  entry->second = isa<SyncBlockLockOp>(op) ? op : nullptr;
  if (isa<SyncBlockUnlockOp>(op))
    addBarrier(op, Pipe::All, /*inherent=*/true);
}

bool CoreBuilder::addSync(Operation *op) {
  if (auto set = dyn_cast<SetFlagOp>(op)) {
    addFlag(Instruction::Set, op, set.getSetPipe(), set.getWaitPipe(), term(set.getId()));
  } else if (auto wait = dyn_cast<WaitFlagOp>(op)) {
    addFlag(Instruction::Wait, op, wait.getSetPipe(), wait.getWaitPipe(), term(wait.getId()));
  } else if (auto barrier = dyn_cast<PipeBarrierOp>(op)) {
    addBarrier(op, barrier.getPipe());
  } else if (isCrossCoreSync(op)) {
    CoreKind kind = model.cores[core].kind;
    SmallVector<SyncStep, 1> steps = getSyncSteps(op, kind, kernel.isMixed());
    if (!kernel.isMixed() && getRequiredCore(op).value_or(kind) != kind)
      obstacle(op, "this core cannot run this op");
    for (const SyncStep &step : steps)
      addCrossCore(op, step);
  } else if (isa<SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp>(op)) {
    addLock(op);
  } else {
    return false;
  }
  return true;
}

void CoreBuilder::addSlot(Instruction::Kind kind, DataOp op, std::optional<SyncSlot> slot) {
  Value value = slot ? getSlotId(op, *slot) : nullptr;
  if (!value)
    return;
  TermId id = term(value);
  addBranch(op, terms.negate(terms.isZero(terms.offset(id, 1))),
            [&] { addFlag(kind, op, slot->source, slot->destination, id, slot->index); });
}

/// All the steps along K as one, which has the fewest orders that any number of them has.
void CoreBuilder::addProduct(DataOp op, const Phases &phases, const L0Handshake &handshake) {
  auto isPositive = [&](StringRef name) {
    return terms.positive(term(op.getOperandGroup(name).front().get()));
  };
  TermId hasDepth = isPositive("real_k");
  TermId hasWork = terms.both(hasDepth, terms.both(isPositive("real_m"), isPositive("real_n")));

  SmallVector<TermId, 2> halves;
  if (!handshake.halves)
    halves = {kZero, kOne};
  else
    for (SyncSlot half : *handshake.halves)
      if (Value id = getSlotId(op, half))
        halves.push_back(term(id));
  // A tile too large for half of L0 takes flags 0 and 1, whichever the slots name.
  constexpr int64_t kLargestSideInHalf = 512;
  if (!halves.empty() && halves != SmallVector<TermId, 2>{kZero, kOne})
    for (StringRef side : {"real_m", "real_n"})
      if (terms[term(op.getOperandGroup(side).front().get())].range.high > kLargestSideInHalf)
        obstacle(op, "which flags guard L0 depends on the size of this product");

  auto mayOrder = [&] {
    addFlag(Instruction::MayOrder, op, Pipe::M, Pipe::MTE1, kZero, kNone, /*inherent=*/true);
  };
  auto work = [&] {
    if (!halves.empty()) {
      addFlag(Instruction::Borrow, op, Pipe::M, Pipe::MTE1, halves[0], kNone, /*inherent=*/true);
      model.instructions.back().otherTerm = halves.size() > 1 ? halves[1] : kNoTerm;
    }
    mayOrder();
    for (auto [index, phase] : llvm::enumerate(phases)) {
      addSlot(Instruction::Wait, op, phase.waitsBefore);
      if (phase.pipe == Pipe::M)
        for (Instruction::Kind kind : {Instruction::Set, Instruction::Wait})
          addFlag(kind, op, Pipe::MTE1, Pipe::M, terms.constant(handshake.readyEvent), kNone,
                  /*inherent=*/true);
      addPhase(op, phase, index, hasWork);
      addSlot(Instruction::Set, op, phase.setsAfter);
    }
    mayOrder();
  };
  // With nothing to multiply, dav-2201 still does the slots. dav-3510 skips them if K is empty.
  if (model.target.arch == Arch::Dav3510)
    return addBranch(op, hasDepth, work);
  addBranch(op, hasWork, work, [&] {
    for (const Phase &phase : phases)
      addSlot(Instruction::Wait, op, phase.waitsBefore);
    for (const Phase &phase : phases)
      addSlot(Instruction::Set, op, phase.setsAfter);
  });
}

} // namespace hivm::model
