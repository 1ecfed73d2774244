// --hivm-prune-sync: asks the prover about each barrier and flag, and removes what it can do
// without.
//
// Which sets and waits make up one flag is only guessed. A wrong guess is not proved, and so does
// no harm.

#include "Exemption.h"
#include "Insertion/Stages.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_PRUNESYNCPASS
#include "hivm/Transforms/Passes.h.inc"

namespace {

/// Sync that can only go as a whole.
struct Candidate {
  SmallVector<SyncPoint, 2> points;
  std::string what;
};

Operation *loopAround(Operation *op) { return op->getParentOfType<LoopLikeOpInterface>(); }

/// Cuts the sets and waits that share ids into flags: a set with the wait that comes next, and each
/// run that starts and ends in one loop with no set outstanding.
void addFlags(ArrayRef<FlagUse> uses, std::vector<Candidate> &candidates) {
  auto add = [&](ArrayRef<FlagUse> run) {
    Candidate &candidate = candidates.emplace_back();
    for (const FlagUse &use : run)
      candidate.points.push_back(use.point);
    candidate.what = llvm::formatv("flag {0}->{1}", name(run[0].source), name(run[0].destination));
  };
  size_t start = 0;
  int outstanding = 0;
  for (auto [index, use] : llvm::enumerate(uses)) {
    outstanding += use.isSet ? 1 : -1;
    auto isBeside = [&](size_t other) {
      return loopAround(uses[other].point.op) == loopAround(use.point.op);
    };
    if ((outstanding == 0 && isBeside(start)) || index + 1 == uses.size()) {
      add(uses.slice(start, index + 1 - start));
      start = index + 1;
    } else if (!use.isSet && index && uses[index - 1].isSet && isBeside(index - 1)) {
      add(uses.slice(index - 1, 2));
    }
  }
}

void addFlagsOfCore(std::vector<FlagUse> uses, std::vector<Candidate> &candidates) {
  while (!uses.empty()) {
    std::vector<FlagUse> related = insertion::sharingIds(uses.front(), uses);
    addFlags(related, candidates);
    llvm::erase_if(uses, [&](const FlagUse &use) {
      return llvm::any_of(related, [&](const FlagUse &other) {
        return other.point.op == use.point.op && other.point.slot == use.point.slot;
      });
    });
  }
}

/// Flags between the cores of a block, by their direction and their id.
void addCrossCoreFlags(const Kernel &kernel, std::vector<Candidate> &candidates) {
  std::map<std::pair<bool, int64_t>, Candidate> flags;
  for (func::FuncOp function : {kernel.aic, kernel.aiv}) {
    function.walk([&](Operation *op) {
      if (!isa<SyncBlockSetOp, SyncBlockWaitOp>(op))
        return;
      bool onCube = function == kernel.aic;
      SyncStep step = getSyncSteps(op, onCube ? CoreKind::Cube : CoreKind::Vector, true).front();
      if (std::optional<int64_t> id = getConstantIntValue(step.id)) {
        Candidate &flag = flags[{onCube == (step.kind == SyncStep::Set), *id}];
        flag.points.push_back({op});
        flag.what = "cross-core flag " + std::to_string(*id);
      }
    });
  }
  llvm::append_range(candidates, llvm::make_second_range(flags));
}

std::vector<Candidate> findCandidates(const Kernel &kernel, const Target &target) {
  std::vector<Candidate> barriers, flags;
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    func::FuncOp function = kernel.on(core);
    if (!function)
      continue;
    function.walk([&](PipeBarrierOp barrier) {
      if (barrier != insertion::finalBarrierOf(function))
        barriers.push_back({{{barrier}}, "a barrier on " + std::string(name(barrier.getPipe()))});
    });
    // Another kernel may need the sync of a function that this one calls.
    std::vector<FlagUse> uses = findFlags(kernel, core, target);
    llvm::erase_if(uses, [&](const FlagUse &use) { return !function->isAncestor(use.point.op); });
    addFlagsOfCore(std::move(uses), flags);
  }
  if (kernel.isMixed())
    addCrossCoreFlags(kernel, flags);
  // Barriers stall more than flags do, so they get the first chance to go.
  llvm::append_range(barriers, flags);
  return barriers;
}

/// An op by which one block waits for another.
Operation *findSyncBetweenBlocks(const Kernel &kernel, Operation *root, CoreKind core) {
  Operation *found = nullptr;
  root->walk([&](Operation *op) {
    auto spansBlocks = [](const SyncStep &step) { return step.mode == CrossCoreMode::AllCores; };
    if (isa<SyncBlockLockOp>(op) ||
        (isCrossCoreSync(op) &&
         llvm::any_of(getSyncSteps(op, core, kernel.isMixed()), spansBlocks)))
      found = op;
    // A kernel that is proved has no recursion.
    if (auto call = dyn_cast<func::CallOp>(op); call && !found && call.resolveCallable())
      found = findSyncBetweenBlocks(kernel, call.resolveCallable(), core);
  });
  return found;
}

/// Whether the kernel is still proved, with no more undecided or assumed than in `original`.
bool isStillProved(Prover &prover, ProofOptions options, const Proof &original) {
  auto isSubset = [](const auto &some, const auto &all) {
    return llvm::all_of(some, [&](const auto &each) { return llvm::is_contained(all, each); });
  };
  for (bool avoidsAssumptions : {false, true}) {
    options.avoidsAssumptions = avoidsAssumptions;
    Proof proof = prover.prove(options);
    if (proof.verdict != ProofVerdict::Proved || !isSubset(proof.undecided, original.undecided))
      return false;
    if (isSubset(proof.assumptions, original.assumptions))
      return true;
  }
  return false;
}

/// Returns what can go, all together.
SmallVector<SyncPoint> findUnnecessary(const Kernel &kernel, const Target &target) {
  if (isAutoSyncDisabled(kernel.aiv ? kernel.aiv : kernel.aic) &&
      (!kernel.isMixed() || isAutoSyncDisabled(kernel.aic)))
    return {};
  Prover prover(kernel, target);
  ProofOptions options;
  options.findWitness = false;
  options.avoidsAssumptions = true;
  Proof original = prover.prove(options);
  if (original.verdict != ProofVerdict::Proved) {
    emitWarning(original.op->getLoc())
        << "not proved, so not pruned: @" << kernel.name << ": " << original.message;
    return {};
  }
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    if (Operation *op =
            kernel.on(core) ? findSyncBetweenBlocks(kernel, kernel.on(core), core) : nullptr) {
      emitWarning(op->getLoc()) << "not pruned: @" << kernel.name
                                << " orders its blocks, and a proof covers only one";
      return {};
    }
  }

  SmallVector<SyncPoint> gone;
  DenseSet<std::pair<Operation *, unsigned>> isGone, ordersUndecided;
  auto keyOf = [](SyncPoint point) { return std::pair(point.op, point.slot.value_or(~0u)); };
  if (!original.complete)
    for (SyncPoint point : prover.findSyncOfUndecided(options))
      ordersUndecided.insert(keyOf(point));
  auto mustStay = [&](SyncPoint point) {
    return isAutoSyncDisabled(point.op) || ordersUndecided.contains(keyOf(point));
  };
  for (Candidate &candidate : findCandidates(kernel, target)) {
    llvm::erase_if(candidate.points,
                   [&](SyncPoint point) { return isGone.contains(keyOf(point)); });
    if (candidate.points.empty() || llvm::any_of(candidate.points, mustStay))
      continue;
    SmallVector<SyncPoint> without = gone;
    without.append(candidate.points);
    options.ignored = without;
    if (!isStillProved(prover, options, original))
      continue;
    emitRemark(candidate.points.front().op->getLoc())
        << "removed " << candidate.what << ", which the proof does not need";
    for (SyncPoint point : candidate.points)
      isGone.insert(keyOf(point));
    gone = std::move(without);
  }
  return gone;
}

struct PruneSyncPass : impl::PruneSyncPassBase<PruneSyncPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> chip = getTarget(getOperation(), target);
    if (failed(chip))
      return signalPassFailure();
    FailureOr<unsigned> removed = pruneSync(getOperation(), *chip);
    if (failed(removed))
      return signalPassFailure();
    numRemoved += *removed;
  }
};

} // namespace

FailureOr<unsigned> pruneSync(ModuleOp module, const Target &target) {
  if (failed(splitCores(module)))
    return failure();
  unsigned numRemoved = 0;
  for (const Kernel &kernel : getKernels(module)) {
    for (SyncPoint point : findUnnecessary(kernel, target)) {
      insertion::erase(point, target.arch);
      ++numRemoved;
    }
  }
  return numRemoved;
}

} // namespace hivm
