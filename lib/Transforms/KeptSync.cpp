// Insertion sees the accesses of one block, outside exempt scopes. Sync that serves anything else
// has to survive stripping.

#include "KeptSync.h"
#include "Exemption.h"
#include "hivm/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace hivm {
namespace {

using OpSet = DenseSet<Operation *>;
using Functions = llvm::MapVector<StringRef, Operation *>;

/// The ops in `roots`, and in the functions that they call.
std::vector<Operation *> opsRunBy(ArrayRef<Operation *> roots, const Functions &functions) {
  llvm::SetVector<Operation *> reached(roots.begin(), roots.end());
  std::vector<Operation *> ops;
  for (size_t next = 0; next < reached.size(); ++next) {
    reached[next]->walk([&](Operation *op) {
      ops.push_back(op);
      if (auto call = dyn_cast<CallOpInterface>(op))
        if (auto name = dyn_cast<SymbolRefAttr>(call.getCallableForCallee()))
          if (Operation *callee = functions.lookup(name.getLeafReference()))
            reached.insert(callee);
    });
  }
  return ops;
}

/// On either kind of core.
SmallVector<SyncStep, 1> stepsOf(Operation *op) {
  if (!isCrossCoreSync(op))
    return {};
  SmallVector<SyncStep, 1> steps = getSyncSteps(op, CoreKind::Cube, /*mixed=*/false);
  steps.append(getSyncSteps(op, CoreKind::Vector, /*mixed=*/false));
  return steps;
}

bool isAllCoreFlag(Operation *op) {
  return llvm::any_of(stepsOf(op),
                      [](const SyncStep &step) { return step.mode == CrossCoreMode::AllCores; });
}

bool mayBeGlobal(Type type) {
  return isa<BaseMemRefType>(type) &&
         (getSpace(type) == Space::GM || getSpace(type) == Space::Private);
}

/// A load that an `scf.while` repeats at one address of global memory.
bool isPoll(Operation *op) {
  auto loop = op->getParentOfType<scf::WhileOp>();
  if (!loop || !isa<memref::LoadOp>(op) || !mayBeGlobal(op->getOperand(0).getType()))
    return false;
  llvm::SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  for (size_t next = 0; next < inputs.size(); ++next) {
    Operation *definition = inputs[next].getDefiningOp();
    if (isa_and_nonnull<memref::AllocaOp, memref::AllocOp>(definition))
      return false;
    if (!loop->isAncestor(Value(inputs[next]).getParentRegion()->getParentOp()))
      continue;
    if (!definition || !isMemoryEffectFree(definition))
      return false;
    inputs.insert_range(definition->getOperands());
  }
  return true;
}

/// The `PIPE_ALL` barrier before or after `op`, with no work for a pipe in between.
Operation *barrierBeside(Operation *op, bool after) {
  do
    op = after ? op->getNextNode() : op->getPrevNode();
  while (op && (isMemoryEffectFree(op) || (!after && isCrossCoreSync(op))));
  auto barrier = dyn_cast_or_null<PipeBarrierOp>(op);
  return barrier && barrier.getPipe() == Pipe::All ? op : nullptr;
}

/// Whether the cross-core sync of `op` covers every pipe, given the barriers that this keeps.
bool keepBarriersBeside(Operation *op, OpSet &kept) {
  bool isDrained = false;
  for (const SyncStep &step : stepsOf(op)) {
    if (step.kind == SyncStep::Barrier) {
      isDrained = step.pipe == Pipe::All;
    } else if (step.kind == SyncStep::Set ? !isDrained : step.pipe != Pipe::S) {
      Operation *barrier = barrierBeside(op, /*after=*/step.kind == SyncStep::Wait);
      if (!barrier)
        return false;
      kept.insert(barrier);
    }
  }
  return true;
}

/// Any flag inside a core may be what extends an order between blocks to the pipe that needs it.
void keepOrderBetweenBlocks(ArrayRef<Operation *> ops, StringRef kernel, bool stripsCrossCore,
                            OpSet &kept) {
  if (llvm::none_of(ops, [](Operation *op) {
        return !isMemoryEffectFree(op) && llvm::any_of(op->getOperandTypes(), mayBeGlobal);
      }))
    return;
  const auto *cause = llvm::find_if(ops, isPoll);
  if (cause == ops.end() && !stripsCrossCore && llvm::any_of(ops, isAllCoreFlag))
    cause = llvm::find_if(ops, [&](Operation *op) { return !keepBarriersBeside(op, kept); });
  if (cause == ops.end())
    return;
  emitWarning((*cause)->getLoc())
      << "not stripped: @" << kernel
      << " orders its blocks with the help of sync that insertion could not restore";
  kept.insert_range(ops);
}

/// The pairs of pipes whose flags an op may set or await. A mutex counts as a pair of its own.
SmallVector<std::pair<Pipe, Pipe>, 3> flagsOf(Operation *op) {
  if (auto set = dyn_cast<SetFlagOp>(op))
    return {{set.getSetPipe(), set.getWaitPipe()}};
  if (auto wait = dyn_cast<WaitFlagOp>(op))
    return {{wait.getSetPipe(), wait.getWaitPipe()}};
  if (isa<GetBufOp, RlsBufOp>(op))
    return {{Pipe::Unassigned, Pipe::Unassigned}};
  if (isCrossCoreSync(op))
    return {{Pipe::All, Pipe::All}};
  if (auto data = dyn_cast<DataOp>(op); data && !data.getOperandGroup(kSyncArgs).empty())
    return {{Pipe::MTE2, Pipe::MTE1}, {Pipe::MTE1, Pipe::MTE2}, {Pipe::M, Pipe::MTE1}};
  return {};
}

/// An exempt set or wait may have its partner outside the scope.
void keepExempt(ArrayRef<Operation *> ops, const Functions &functions, OpSet &kept) {
  SmallVector<Operation *> exempt(llvm::make_filter_range(ops, isAutoSyncDisabled));
  std::set<std::pair<Pipe, Pipe>> pairs;
  auto keep = [&](Operation *op) {
    kept.insert(op);
    for (auto pair : flagsOf(op))
      pairs.insert(pair);
  };
  llvm::for_each(opsRunBy(exempt, functions), keep);
  for (size_t before = 0; before != pairs.size();) {
    before = pairs.size();
    for (Operation *op : ops)
      if (llvm::any_of(flagsOf(op), [&](auto pair) { return pairs.contains(pair); }))
        keep(op);
  }
}

} // namespace

OpSet findKeptSync(Operation *root, bool stripsCrossCore) {
  Functions functions;
  DenseSet<StringRef> called;
  root->walk([&](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      functions.insert({function.getName(), op});
    if (auto call = dyn_cast<CallOpInterface>(op))
      if (auto name = dyn_cast<SymbolRefAttr>(call.getCallableForCallee()))
        called.insert(name.getLeafReference());
  });
  llvm::MapVector<StringRef, SmallVector<Operation *, 2>> kernels;
  for (auto [name, function] : functions) {
    if (called.contains(name) && !function->hasAttr("hacc.entry"))
      continue;
    kernels[getMixedKernelName(function).value_or(name)].push_back(function);
  }

  OpSet kept;
  for (auto &[name, entries] : kernels) {
    std::vector<Operation *> ops = opsRunBy(entries, functions);
    keepExempt(ops, functions, kept);
    keepOrderBetweenBlocks(ops, name, stripsCrossCore, kept);
    auto isLost = [&](Operation *op) {
      return !kept.contains(op) && llvm::any_of(stepsOf(op), [](const SyncStep &step) {
        return step.kind != SyncStep::Barrier;
      });
    };
    if (auto lost = llvm::find_if(ops, isLost); stripsCrossCore && lost != ops.end())
      emitWarning((*lost)->getLoc())
          << "@" << name << " loses its cross-core sync; insertion orders only the cores of one "
          << "mixed function, and only as its text does";
  }
  return kept;
}

} // namespace hivm
