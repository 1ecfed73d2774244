// --hivm-insert-sync: runs the stages in Insertion/ on each kernel.

#include "Exemption.h"
#include "Insertion/Stages.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace hivm::insertion;
using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_INSERTSYNCPASS
#include "hivm/Transforms/Passes.h.inc"

/// Marks the ops of an exempt scope while the pass runs, since splitting dissolves scopes.
constexpr StringLiteral kExemptAttr = "hivm.exempt";

static bool isExempt(Operation *op) { return op->hasAttr(kExemptAttr); }

static void markExemptOps(ModuleOp module) {
  module.walk([](Operation *scope) {
    if (disablesAutoSync(scope))
      scope->walk([](Operation *op) { op->setAttr(kExemptAttr, UnitAttr::get(op->getContext())); });
  });
}

static bool isFullBarrier(Operation *op) {
  auto barrier = dyn_cast_or_null<PipeBarrierOp>(op);
  return barrier && barrier.getPipe() == Pipe::All;
}

static void putFullBarrierBefore(Operation *op) {
  OpBuilder builder(op);
  if (!isFullBarrier(op) && !isFullBarrier(op->getPrevNode()))
    PipeBarrierOp::create(builder, op->getLoc(), Pipe::All);
}

/// Lets nothing in `root` overlap with anything else, which is right whatever it does.
static void serialize(Operation *root, DenseSet<Operation *> &visited) {
  if (!visited.insert(root).second)
    return;
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (!isa<func::FuncOp>(op) && !op->hasTrait<OpTrait::IsTerminator>() && !isPipeSync(op) &&
        !isMemoryEffectFree(op) && !hasSingleEffect<MemoryEffects::Allocate>(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    putFullBarrierBefore(op);
    putFullBarrierBefore(op->getNextNode());
    if (auto call = dyn_cast<func::CallOp>(op))
      if (Operation *callee = call.resolveCallable(); callee && !isVectorFunction(callee))
        serialize(callee, visited);
  }
}

/// The functions that hold steps, with the kernel's own last.
static llvm::SetVector<func::FuncOp> functionsOf(const Dependences &dependences, func::FuncOp own) {
  llvm::SetVector<func::FuncOp> functions;
  for (const Step &step : dependences.steps)
    if (!own->isAncestor(step.op))
      functions.insert(step.op->getParentOfType<func::FuncOp>());
  functions.insert(own);
  return functions;
}

/// Puts barriers around all that the planning cannot see into. Returns whether there was any.
static bool isolateUnknowns(const Dependences &dependences, func::FuncOp own) {
  DenseSet<Operation *> visited;
  for (Operation *op : dependences.opaque) {
    if (isExempt(op))
      continue;
    emitRemark(op->getLoc())
        << "what this op touches is not known, so PIPE_ALL barriers isolate it";
    serialize(op, visited);
  }
  bool isolated = !visited.empty();
  for (const Dependence &each : dependences.all) {
    Operation *earlier = dependences.steps[each.earlier].op;
    Operation *later = dependences.steps[each.later].op;
    if (isExempt(earlier) && isExempt(later))
      continue;
    // No flag reaches into a function that is called, or out of it.
    for (Operation *op : {earlier, later}) {
      auto function = op->getParentOfType<func::FuncOp>();
      if (function != own && visited.insert(function).second) {
        putFullBarrierBefore(&function.getBody().front().front());
        putFullBarrierBefore(&function.getBody().back().back());
        isolated = true;
      }
    }
  }
  return isolated;
}

/// The dependences that are left once the sync that is there has been made sound.
static Dependences prepare(const Kernel &kernel, CoreKind core, const Target &target) {
  func::FuncOp function = kernel.on(core);
  guardL0(function, target);
  Dependences dependences = findDependences(kernel, core, target);
  if (llvm::none_of(dependences.flags, [](FlagUse &use) { return isExempt(use.point.op); }))
    dependences = balanceFlags(kernel, core, target, std::move(dependences));
  ExistingFlags flags = ExistingFlags::Trusted;
  if (!dependences.faults.empty() || (dependences.tooLarge && !dependences.flags.empty()))
    dependences = findDependences(kernel, core, target, flags = ExistingFlags::Ignored);
  if (!dependences.tooLarge && isolateUnknowns(dependences, function))
    dependences = findDependences(kernel, core, target, flags);
  if (dependences.tooLarge) {
    emitRemark(function.getLoc()) << "@" << function.getName()
                                  << " is too large to follow, so PIPE_ALL barriers order it";
    DenseSet<Operation *> visited;
    serialize(function, visited);
    return {};
  }
  return dependences;
}

static void plan(func::FuncOp function, CoreKind core, const Target &target,
                 Dependences &dependences) {
  Outline outline(function, dependences.steps, target,
                  [&](Operation *) { return SmallVector<CoreKind, 2>{core}; });
  std::vector<Need> needs =
      collectNeeds(outline, dependences, [](const OutlineNode &a, const OutlineNode &b) {
        return !isExempt(a.op) || !isExempt(b.op);
      });
  placeFlags(outline, needs);
  mergeFlags(outline);
  eraseRedundant(outline, needs);
  allocateIds(outline, dependences.flags);
  // Barriers come last, because a round trip of flags often stands in for one.
  placeBarriers(outline, needs);
  eraseRedundant(outline, needs);
  emit(outline);
  // The flags of a function that calls this one may be set all through the call.
  for (const Sync &flag : outline.syncs)
    if (flag.kind == Sync::Flag)
      dependences.flags.push_back({{flag.client},
                                   true,
                                   flag.source.pipe,
                                   flag.destination.pipe,
                                   uint8_t(((1 << flag.numIds()) - 1) << flag.firstId)});
}

static void insertInsideCores(const Kernel &kernel, const Target &target) {
  SmallVector<CoreKind, 2> cores;
  std::array<Dependences, 2> dependences;
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    if (!kernel.on(core) || isExempt(kernel.on(core)))
      continue;
    cores.push_back(core);
    dependences[unsigned(core)] = prepare(kernel, core, target);
  }
  if (kernel.isMixed())
    discountCrossCoreSync(kernel, target, dependences[0], dependences[1]);
  for (CoreKind core : cores) {
    for (func::FuncOp function : functionsOf(dependences[unsigned(core)], kernel.on(core)))
      plan(function, core, target, dependences[unsigned(core)]);
    if (!finalBarrierOf(kernel.on(core)))
      kernel.on(core).walk([](func::ReturnOp end) { putFullBarrierBefore(end); });
  }
}

LogicalResult insertSync(ModuleOp module, const Target &target, const InsertOptions &options) {
  module.getContext()->loadDialect<arith::ArithDialect, scf::SCFDialect>();
  markExemptOps(module);
  convertTritonFunctions(module);
  for (const Kernel &kernel : getKernels(module))
    if (options.crossCore && !kernel.isSplit())
      insertCrossCoreSync(kernel, target, isExempt);
  if (failed(splitCores(module)))
    return failure();
  for (const Kernel &kernel : getKernels(module)) {
    insertInsideCores(kernel, target);
    if (options.crossCore && kernel.isMixed())
      addRelays(kernel, target, isExempt);
  }
  module.walk([](Operation *op) { op->removeAttr(kExemptAttr); });
  return success();
}

static void warnUnlessProved(const Kernel &kernel, const Target &target) {
  Proof proof = Prover(kernel, target).prove();
  if (proof.verdict != ProofVerdict::Proved) {
    emitWarning(proof.op->getLoc())
        << "not proved after insertion: @" << kernel.name << ": " << proof.message;
    return;
  }
  // Both vector cores of most mixed kernels run the same stores, which no flag is meant to order.
  auto open = llvm::find_if_not(proof.undecided, std::mem_fn(&Conflict::isBetweenVectorCores));
  if (open == proof.undecided.end())
    return;
  InFlightDiagnostic warning = emitWarning(open->later.op()->getLoc());
  warning << "proved only on chip after insertion: @" << kernel.name
          << ": this access to global memory may not be ordered after an earlier one";
  warning.attachNote(open->earlier.op()->getLoc()) << "the earlier access is here";
}

namespace {
struct InsertSyncPass : impl::InsertSyncPassBase<InsertSyncPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> chip = getTarget(module, target);
    if (failed(chip) || failed(insertSync(module, *chip, {crossCore})))
      return signalPassFailure();
    if (!prove)
      return;
    for (const Kernel &kernel : getKernels(module))
      warnUnlessProved(kernel, *chip);
  }
};
} // namespace

} // namespace hivm
