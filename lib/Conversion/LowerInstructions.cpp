// The ops that a core issues to its pipes: sync, and ops with operands.

#include "FunctionLowering.h"
#include "Polling.h"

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
          // S runs in order, so it needs no barrier before its set.
          if (step.kind == SyncStep::Barrier && step.pipe != Pipe::S)
            call(Runtime::pipe_barrier, {site, int64_t(step.pipe)});
          else if (step.kind != SyncStep::Barrier)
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
  if (!type)
    return failure();
  site.operands.push_back({name.str(), *type,
                           memref ? std::optional<unsigned>(memref.getRank()) : std::nullopt,
                           unsigned(site.words.size())});
  Space space = getSpace(source.getType());
  site.operands.back().hasSpace = space != Space::Private;
  if (space != Space::Private && space != Space::GM)
    site.operands.back().chipSpace = space;
  for (Word word : memref ? descriptor(source).words() : SmallVector<Word>{word(source)}) {
    if (!word.isConstant()) {
      site.dynamicWords.push_back(site.words.size());
      dynamic.push_back(word);
    }
    site.words.push_back(word.constant);
  }
  return success();
}

void FunctionLowering::notePolling(rt::SiteId site, Operation *read) {
  if (!module.mayPoll)
    return;
  auto loop = read->getParentOfType<scf::WhileOp>();
  rt::SiteId loopSite = loop ? module.siteOf(loop) : site;
  module.sites[site].polling = {loopSite, /*isCertain=*/loop && onlyWaits(loop)};
}

void FunctionLowering::issue(Operation *op, ArrayRef<std::pair<StringRef, Value>> operands,
                             function_ref<void(rt::SiteId)> complete) {
  rt::SiteId id = module.addSite(op);
  rt::Site &site = module.sites[id];
  SmallVector<Word> dynamic;
  // A vector function works out its own addresses, so it takes views of any rank.
  auto fits = [&](Value value) {
    auto memref = dyn_cast<MemRefType>(value.getType());
    return !memref || memref.getRank() <= rt::kMaxRank || isa<func::CallOp>(op);
  };
  for (auto [name, value] : operands)
    if (!fits(value) || failed(addOperand(site, name, value, dynamic)))
      return giveUp(op, "the type of its operand '" + name + "' is not modelled");
  // After all the others, since a vector function takes those as its arguments.
  for (auto [operand, named] : llvm::zip_equal(site.operands, operands)) {
    if (int64_t bytes = operand.rank ? descriptor(named.second).allocatedBytes : 0) {
      operand.allocationWord = site.words.size();
      site.words.push_back(bytes);
    }
  }
  site.attributes = getPlainAttributes(op);
  site.alwaysComputes = module.slices.isNeeded(op);
  complete(id);
  call(Runtime::issue, {Word(id), spill(dynamic)});
}

bool FunctionLowering::lowerIssue(Operation *op) {
  std::optional<SmallVector<StringRef>> names = getOperandNames(op);
  auto data = dyn_cast<DataOp>(op);
  FailureOr<Phases> phases = data ? data.getPhases() : Phases();
  if (!names || failed(phases) || op->getNumResults())
    return false;
  SmallVector<std::pair<StringRef, Value>> operands;
  for (auto [name, operand] : llvm::zip_equal(*names, op->getOperands()))
    operands.emplace_back(name, operand);
  issue(op, operands, [&](rt::SiteId id) {
    module.sites[id].phases = toDeclared(*phases);
    module.sites[id].isSync = isa<SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp>(op);
    if (data && module.sites[id].alwaysComputes)
      notePolling(id, op);
  });
  return true;
}

} // namespace hivm::lowering
