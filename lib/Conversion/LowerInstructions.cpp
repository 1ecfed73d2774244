// The ops that a core issues to its pipes: sync, and ops with operands.

#include "FunctionLowering.h"

#include "hivm/Analysis/Slices.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace hivm::lowering {

//===----------------------------------------------------------------------===//
// Sync
//===----------------------------------------------------------------------===//

bool FunctionLowering::lowerSync(Operation *op) {
  if (!isPipeSync(op) && !isCrossCoreSync(op))
    return false;
  rt::SiteId id = module.addSite(op);
  module.sites[id].isSync = true;
  Word site = id;

  auto flag = [&](Runtime function, auto op) {
    call(function, {site, int64_t(op.getSetPipe()), int64_t(op.getWaitPipe()), word(op.getId())});
  };
  auto mutex = [&](Runtime function, auto op) {
    call(function, {site, int64_t(op.getPipe()), word(op.getId()), int64_t(!op.getMode())});
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](SetFlagOp op) { flag(Runtime::set_flag, op); })
      .Case([&](WaitFlagOp op) { flag(Runtime::wait_flag, op); })
      .Case([&](GetBufOp op) { mutex(Runtime::mutex_lock, op); })
      .Case([&](RlsBufOp op) { mutex(Runtime::mutex_unlock, op); })
      .Case([&](PipeBarrierOp op) { call(Runtime::pipe_barrier, {site, int64_t(op.getPipe())}); })
      .Default([&](Operation *) {
        for (const SyncStep &step : getSyncSteps(op, module.core, module.kernel.isMixed())) {
          if (step.kind == SyncStep::Barrier)
            call(Runtime::pipe_barrier, {site, int64_t(step.pipe)});
          else
            call(step.kind == SyncStep::Set ? Runtime::cross_set : Runtime::cross_wait,
                 {site, int64_t(step.mode), int64_t(step.pipe), word(step.id)});
        }
      });
  return true;
}

//===----------------------------------------------------------------------===//
// Ops with operands
//===----------------------------------------------------------------------===//

LogicalResult FunctionLowering::addOperand(rt::Site &site, StringRef name, Value source,
                                           SmallVectorImpl<Word> &dynamic) {
  auto memref = dyn_cast<MemRefType>(source.getType());
  std::optional<rt::ElementType> type =
      elementTypeOf(memref ? memref.getElementType() : source.getType());
  if (!type || (memref && memref.getRank() > rt::kMaxRank))
    return failure();
  site.operands.push_back({name.str(), *type,
                           memref ? std::optional<unsigned>(memref.getRank()) : std::nullopt,
                           unsigned(site.words.size())});
  for (Word word : memref ? descriptor(source).words() : SmallVector<Word>{word(source)}) {
    if (!word.isConstant()) {
      site.dynamicWords.push_back(site.words.size());
      dynamic.push_back(word);
    }
    site.words.push_back(word.constant);
  }
  return success();
}

void FunctionLowering::addAttributes(rt::Site &site, Operation *op) {
  auto add = [&](NamedAttribute attr) {
    if (attr.getName() != "operandSegmentSizes")
      site.attributes[attr.getName().str()] = toPlainAttribute(attr.getValue());
  };
  llvm::for_each(op->getDiscardableAttrs(), add);
  if (auto data = dyn_cast<DataOp>(op))
    llvm::for_each(data.getInherentAttrs(), add);
  else if (auto inherent = dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute()))
    llvm::for_each(inherent, add);
}

void FunctionLowering::issue(Operation *op, ArrayRef<std::pair<StringRef, Value>> operands,
                             function_ref<void(rt::SiteId)> complete) {
  rt::SiteId id = module.addSite(op);
  rt::Site &site = module.sites[id];
  SmallVector<Word> dynamic;
  for (auto [name, value] : operands)
    if (failed(addOperand(site, name, value, dynamic)))
      return giveUp(op, "the type of its operand '" + name + "' is not modelled");
  addAttributes(site, op);
  site.alwaysComputes = module.slices.isNeeded(op);
  complete(id);
  call(Runtime::issue, {Word(id), spill(dynamic)});
}

/// The pipe that the compiler would give a `memref.copy`.
static std::optional<Pipe> pipeOf(memref::CopyOp copy) {
  Space from = getSpace(copy.getSource().getType()), to = getSpace(copy.getTarget().getType());
  if (from == Space::GM && (to == Space::UB || to == Space::L1))
    return Pipe::MTE2;
  if (from == Space::UB && (to == Space::GM || to == Space::L1))
    return Pipe::MTE3;
  if (from == Space::UB && to == Space::UB)
    return Pipe::V;
  return std::nullopt;
}

bool FunctionLowering::lowerIssue(Operation *op) {
  if (auto data = dyn_cast<DataOp>(op)) {
    FailureOr<Phases> phases = data.getPhases();
    if (failed(phases) || op->getNumResults())
      return false;
    SmallVector<std::pair<StringRef, Value>> operands;
    for (const OperandGroup &group : data.getOperandGroups())
      for (OpOperand &operand : group.operands)
        operands.emplace_back(group.name, operand.get());
    issue(op, operands, [&](rt::SiteId id) {
      for (const Phase &phase : *phases) {
        rt::Phase &lowered = module.sites[id].phases.emplace_back(phase.pipe);
        for (const Access &access : phase.accesses)
          lowered.accesses.push_back({access.operand->getOperandNumber(), access.kind});
      }
    });
  } else if (auto copy = dyn_cast<memref::CopyOp>(op); copy && pipeOf(copy)) {
    issue(op, {{"src", copy.getSource()}, {"dst", copy.getTarget()}}, [&](rt::SiteId id) {
      module.sites[id].phases = {{*pipeOf(copy), {{0, AccessKind::Read}, {1, AccessKind::Write}}}};
    });
  } else if (isa<SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp>(op)) {
    issue(op, {{"lock_var", op->getOperand(0)}},
          [&](rt::SiteId id) { module.sites[id].isSync = true; });
  } else if (isa<SetCtrlOp, SetAtomicOp, DcciOp>(op)) {
    SmallVector<std::pair<StringRef, Value>> operands;
    for (Value operand : op->getOperands())
      operands.emplace_back("ptr", operand);
    issue(op, operands, [](rt::SiteId) {});
  } else {
    return false;
  }
  return true;
}

} // namespace hivm::lowering
