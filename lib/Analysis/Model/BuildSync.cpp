// Turns flags, barriers and locks into statements.

#include "ModelBuilder.h"

using namespace mlir;

namespace hivm::model {

StringRef mnemonicOf(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front("hivm.hir.");
  return name;
}

sem::SyncRules CoreBuilder::syncRules() const {
  int vectorCores = kernel.isMixed() ? kernel.vectorCoresPerBlock : bool(kernel.aiv);
  return {model.target, model.cores[core].kind, {bool(kernel.aic), vectorCores}};
}

bool CoreBuilder::obeys(Operation *op, const sem::Ruling &broken) {
  if (broken && broken->isError()) {
    obstacle(op, broken->message);
    return false;
  }
  model.hasDoubtfulSync |= broken.has_value();
  return true;
}

void CoreBuilder::addFlag(Statement::Kind kind, Operation *op, Pipe source, Pipe destination,
                          TermId id, unsigned slot, bool inherent) {
  if (!obeys(op, syncRules().flag(mnemonicOf(op), source, destination)))
    return;
  Statement &flag = emit(kind, op);
  flag.pipe = source;
  flag.otherPipe = destination;
  flag.term = id;
  flag.slot = slot;
  flag.inherent = inherent;
}

void CoreBuilder::addPossibleOrder(Operation *op, Pipe source, Pipe destination) {
  Statement &order = emit(Statement::PossibleOrder, op);
  order.pipe = source;
  order.otherPipe = destination;
  order.inherent = true;
}

void CoreBuilder::addBarrier(Operation *op, Pipe pipe, bool inherent) {
  if (!obeys(op, syncRules().barrier(mnemonicOf(op), pipe)))
    return;
  Statement &barrier = emit(Statement::Barrier, op);
  barrier.pipe = pipe;
  barrier.inherent = inherent;
}

void CoreBuilder::addCrossCore(Operation *op, const SyncStep &step) {
  if (step.kind == SyncStep::Barrier) {
    // `sync_block` may name S, which has nothing to wait for.
    if (step.pipe != Pipe::S)
      addBarrier(op, step.pipe);
    return;
  }
  CoreKind kind = model.cores[core].kind;
  bool waits = step.kind == SyncStep::Wait;
  Pipe pipe = waits ? syncRules().crossCoreWaitPipe(step.pipe) : step.pipe;
  CrossCoreMode mode = step.mode;
  if (mode == CrossCoreMode::Group || mode == CrossCoreMode::Pair)
    mode = CrossCoreMode::IntraBlock;
  if (getRequiredCore(op).value_or(kind) != kind)
    return obstacle(op, "this core cannot run this op");
  if (!obeys(op, syncRules().crossCore(mnemonicOf(op), !waits, step.mode, step.pipe)))
    return;
  if (!waits && mode != CrossCoreMode::AllCores && !kernel.isMixed())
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
    emit(Statement::Nothing, op);
  }
  auto add = [&](TermId number, unsigned peer) {
    Statement &flag = emit(waits ? Statement::CrossWait : Statement::CrossSet, op);
    flag.pipe = pipe;
    flag.term = number;
    flag.mode = mode;
    flag.peer = peer;
  };
  if (step.mode != CrossCoreMode::Pair || kind != CoreKind::Cube)
    return add(id, kNone);
  TermId second = terms.offset(id, -kNumCrossCoreIds);
  addBranch(op, terms.nonNegative(second), [&] { add(second, 2); }, [&] { add(id, 1); });
}

/// Blocks take turns at a lock, so it cannot hang if each takes it and releases it just once.
void CoreBuilder::addLock(Operation *op, const sem::LockAction &action) {
  using enum sem::LockAction::Kind;
  if (action.kind != Take)
    addBarrier(op, Pipe::All, /*inherent=*/true);
  if (!isa<MemRefType>(op->getOperand(0).getType()))
    return obstacle(op, "this lock lies in no known buffer");
  SymbolicView word = view(op->getOperand(0));
  TermId address = terms.add(word.base, word.offset, elementBits(op->getOperand(0)));
  bool isFixed = terms.asConstant(word.buffer) > 0 && terms.asConstant(address);
  auto [entry, isNew] = locks.try_emplace({word.buffer, address}, nullptr);
  bool inTurn = action.kind == Take      ? isNew
                : action.kind == Release ? entry->second != nullptr
                                         : entry->second == nullptr;
  if (!guards.empty() || kernel.isMixed() || !isFixed || !inTurn ||
      (entry->second && entry->second->getAttrDictionary() != op->getAttrDictionary()))
    return obstacle(op, "a lock is modelled only if each block takes and releases it once");
  entry->second = action.kind == Take ? op : nullptr;
  lastLock = op;
  model.hasLocks = true;
}

void CoreBuilder::checkLocks() {
  for (auto [lock, holder] : locks)
    if (holder)
      obstacle(holder, "this lock is never released");
  if (lastLock && llvm::any_of(model.statements, std::mem_fn(&Statement::isCrossCore)))
    obstacle(lastLock, "a lock is not modelled together with cross-core flags");
}

bool CoreBuilder::addSync(Operation *op) {
  if (auto set = dyn_cast<SetFlagOp>(op)) {
    addFlag(Statement::Set, op, set.getSetPipe(), set.getWaitPipe(), term(set.getId()));
  } else if (auto wait = dyn_cast<WaitFlagOp>(op)) {
    addFlag(Statement::Wait, op, wait.getSetPipe(), wait.getWaitPipe(), term(wait.getId()));
  } else if (auto barrier = dyn_cast<PipeBarrierOp>(op)) {
    addBarrier(op, barrier.getPipe());
  } else if (auto take = dyn_cast<GetBufOp>(op)) {
    addMutex(op, take.getPipe(), term(take.getId()), !take.getMode());
  } else if (auto release = dyn_cast<RlsBufOp>(op)) {
    addMutex(op, release.getPipe(), term(release.getId()), !release.getMode());
  } else if (isCrossCoreSync(op)) {
    CoreKind kind = model.cores[core].kind;
    SmallVector<SyncStep, 1> steps = getSyncSteps(op, kind, kernel.isMixed());
    if (!kernel.isMixed() && getRequiredCore(op).value_or(kind) != kind)
      obstacle(op, "this core cannot run this op");
    for (const SyncStep &step : steps)
      addCrossCore(op, step);

  } else {
    return false;
  }
  return true;
}

} // namespace hivm::model
