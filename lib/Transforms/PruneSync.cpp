// --hivm-prune-sync: asks the prover about each barrier and flag, and removes what it can do
// without.
//
// Which sets and waits make up one flag is only guessed. A wrong guess is not proved, and so does
// no harm.
//
// One proof for each would be quadratic. So a few proofs, each without many that lie far apart,
// first show most of those that are needed, and the rest are tried in runs that grow while they go.

#include "Exemption.h"
#include "Insertion/Stages.h"
#include "hivm/Analysis/StopRequest.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_PRUNESYNCPASS
#include "hivm/Transforms/Passes.h.inc"

namespace {

/// The work of all proofs about one kernel.
constexpr uint64_t kBaseBudget = 40'000'000, kBudgetPerOp = 40'000;
/// One of them may take a multiple of the first, within these bounds.
constexpr uint64_t kMaxProofGrowth = 16, kBaseProofBudget = 500'000, kMaxProofBudget = 50'000'000;
/// One that fails is tried in several ways.
constexpr uint64_t kUsualProofGrowth = 8;
/// A proof follows all cores of a block together.
constexpr uint64_t kMixedFactor = 64;
/// A screening proof leaves out one in this many.
constexpr size_t kScreeningStride = 12;

/// Sync that can only go as a whole.
struct Candidate {
  SmallVector<SyncPoint, 2> points;
  std::string what;
  bool isNeeded = false;
};
using Candidates = std::vector<Candidate>;

using PointKey = std::pair<Operation *, unsigned>;
PointKey keyOf(SyncPoint point) { return {point.op, point.slot.value_or(~0u)}; }

using PairKey = std::tuple<OpOperand *, OpOperand *, Operation *, AccessKind, AccessKind, unsigned>;
PairKey keyOf(const Conflict &pair) {
  return {pair.earlier.operand, pair.later.operand, pair.carrier,
          pair.earlier.kind,    pair.later.kind,    2 * pair.overlaps + pair.crossesCores};
}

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
    DenseSet<PointKey> done = {keyOf(uses.front().point)};
    for (const FlagUse &use : related)
      done.insert(keyOf(use.point));
    llvm::erase_if(uses, [&](const FlagUse &use) { return done.contains(keyOf(use.point)); });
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

/// In groups of one kind and core, each in program order.
std::vector<Candidates> findCandidates(const Kernel &kernel, const Target &target) {
  std::vector<Candidates> barriers, flags;
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    func::FuncOp function = kernel.on(core);
    if (!function)
      continue;
    Candidates &own = barriers.emplace_back();
    PipeBarrierOp last = insertion::finalBarrierOf(function);
    function.walk([&](PipeBarrierOp barrier) {
      if (barrier != last)
        own.push_back({{{barrier}}, "a barrier on " + std::string(name(barrier.getPipe()))});
    });
    // Another kernel may need the sync of a function that this one calls.
    std::vector<FlagUse> uses = findFlags(kernel, core, target);
    llvm::erase_if(uses, [&](const FlagUse &use) { return !function->isAncestor(use.point.op); });
    addFlagsOfCore(std::move(uses), flags.emplace_back());
  }
  if (kernel.isMixed())
    addCrossCoreFlags(kernel, flags.emplace_back());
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

class Pruner {
public:
  /// `original` is what `prover` has answered to `options`.
  Pruner(const Kernel &kernel, Prover &prover, const ProofOptions &options, const Proof &original,
         unsigned effort);

  /// Returns what can go, all together.
  SmallVector<SyncPoint> run(std::vector<Candidates> groups, function_ref<bool(Operation *)> keeps);

private:
  bool hasBudget() const { return spent < allowed && !isStopRequested(); }
  bool isNew(const Conflict &pair) const { return !undecided.contains(keyOf(pair)); }
  Proof proveWithout(ArrayRef<Candidate *> candidates, ProofOptions options);
  bool canGo(ArrayRef<Candidate *> candidates);
  void screen(ArrayRef<Candidate *> batch);
  void remove(Candidate &candidate);
  void tryInOrder(ArrayRef<Candidate *> candidates);

  Prover &prover;
  const Proof &original;
  ProofOptions options;
  std::set<PairKey> undecided;
  DenseSet<PointKey> ordersUndecided, isGone;
  SmallVector<SyncPoint> gone;
  /// The first and the last number of the ops in each op, in program order.
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
  uint64_t budget, allowed = 0, spent = 0;
  SmallVector<Operation *> untried;
};

Pruner::Pruner(const Kernel &kernel, Prover &prover, const ProofOptions &options,
               const Proof &original, unsigned effort)
    : prover(prover), original(original), options(options) {
  for (const Conflict &pair : original.undecided)
    undecided.insert(keyOf(pair));
  if (!original.complete)
    for (SyncPoint point : prover.findSyncOfUndecided(options))
      ordersUndecided.insert(keyOf(point));
  unsigned count = 0;
  for (func::FuncOp function : {kernel.aic, kernel.aiv})
    if (function)
      function->walk([&](Operation *op, const WalkStage &stage) {
        if (stage.isBeforeAllRegions())
          spans[op].first = count++;
        spans[op].second = count - 1;
      });
  budget = effort * (kBaseBudget + kBudgetPerOp * count) * (kernel.isMixed() ? kMixedFactor : 1);
  this->options.budget =
      effort * std::min(kMaxProofBudget, kBaseProofBudget + kMaxProofGrowth * original.work);
  this->options.avoidsAssumptions = false;
}

Proof Pruner::proveWithout(ArrayRef<Candidate *> candidates, ProofOptions options) {
  SmallVector<SyncPoint> without = gone;
  for (Candidate *candidate : candidates)
    without.append(candidate->points);
  options.ignored = without;
  Proof proof = prover.prove(options);
  spent += proof.work;
  return proof;
}

/// Whether the kernel is still proved, with no more undecided or assumed than before.
bool Pruner::canGo(ArrayRef<Candidate *> candidates) {
  ProofOptions attempt = options;
  for (bool avoidsAssumptions : {false, true}) {
    attempt.avoidsAssumptions = avoidsAssumptions;
    Proof proof = proveWithout(candidates, attempt);
    if (proof.verdict != ProofVerdict::Proved ||
        llvm::any_of(proof.undecided, [&](const Conflict &pair) { return isNew(pair); }))
      return false;
    if (llvm::all_of(proof.assumptions, [&](const std::string &assumption) {
          return llvm::is_contained(original.assumptions, assumption);
        }))
      return true;
  }
  return false;
}

/// Leaves out all of `batch`. One is needed if it alone lay between two accesses that then race.
void Pruner::screen(ArrayRef<Candidate *> batch) {
  std::multimap<unsigned, Candidate *> byPlace;
  for (Candidate *candidate : batch)
    for (SyncPoint point : candidate->points)
      byPlace.emplace(spans.at(point.op).first, candidate);
  ProofOptions listing = options;
  listing.exhaustive = true;
  Proof proof = proveWithout(batch, listing);

  for (const Conflict &pair : llvm::concat<Conflict>(proof.unordered, proof.undecided)) {
    if (pair.crossesCores || !isNew(pair) || !spans.contains(pair.earlier.op()) ||
        !spans.contains(pair.later.op()))
      continue;
    llvm::SmallPtrSet<Candidate *, 2> between;
    auto [first, last] = spans.lookup(pair.carrier ? pair.carrier : pair.earlier.op());
    last = std::max(last, spans.at(pair.later.op()).first);
    for (auto each = byPlace.lower_bound(first);
         each != byPlace.end() && each->first <= last && between.size() < 2; ++each)
      between.insert(each->second);
    if (between.size() == 1)
      (*between.begin())->isNeeded = true;
  }
}

void Pruner::remove(Candidate &candidate) {
  // Two guesses at a flag may share ops.
  llvm::erase_if(candidate.points,
                 [&](SyncPoint point) { return !isGone.insert(keyOf(point)).second; });
  if (candidate.points.empty())
    return;
  emitRemark(candidate.points.front().op->getLoc())
      << "removed " << candidate.what << ", which the proof does not need";
  gone.append(candidate.points);
}

void Pruner::tryInOrder(ArrayRef<Candidate *> candidates) {
  for (size_t length = 1; !candidates.empty() && hasBudget();) {
    ArrayRef<Candidate *> next = candidates.take_front(length);
    if (canGo(next)) {
      for (Candidate *candidate : next)
        remove(*candidate);
      length = 2 * next.size();
    } else if (next.size() > 1) {
      length = next.size() / 2;
      continue;
    }
    candidates = candidates.drop_front(next.size());
  }
  for (Candidate *candidate : candidates)
    untried.push_back(candidate->points.front().op);
}

SmallVector<SyncPoint> Pruner::run(std::vector<Candidates> groups,
                                   function_ref<bool(Operation *)> keeps) {
  auto mustStay = [&](SyncPoint point) {
    return isAutoSyncDisabled(point.op) || ordersUndecided.contains(keyOf(point)) ||
           (keeps && keeps(point.op));
  };
  for (auto [index, group] : llvm::enumerate(groups)) {
    // A group leaves half of what is left to those after it.
    allowed = index + 1 == groups.size() ? budget : std::midpoint(spent, budget);
    std::vector<Candidate *> open;
    for (Candidate &candidate : group)
      if (llvm::none_of(candidate.points, mustStay))
        open.push_back(&candidate);
    // Screening may blame the wrong one, so it is only for groups that are too dear without it.
    bool screens = open.size() > 2 * kScreeningStride &&
                   spent + open.size() * kUsualProofGrowth * original.work > allowed;
    for (size_t first = 0; screens && first < kScreeningStride && hasBudget(); ++first) {
      std::vector<Candidate *> batch;
      for (size_t each = first; each < open.size(); each += kScreeningStride)
        batch.push_back(open[each]);
      screen(batch);
    }
    llvm::erase_if(open, std::mem_fn(&Candidate::isNeeded));
    tryInOrder(open);
  }
  if (!untried.empty())
    emitRemark(untried.front()->getLoc())
        << "the budget ran out, so " << untried.size()
        << " flags and barriers are kept untried; a higher 'effort' tries more";
  return gone;
}

SmallVector<SyncPoint> findUnnecessary(const Kernel &kernel, const Target &target,
                                       const PruneOptions &pruning) {
  if (isAutoSyncDisabled(kernel.aiv ? kernel.aiv : kernel.aic) &&
      (!kernel.isMixed() || isAutoSyncDisabled(kernel.aic)))
    return {};
  Prover prover(kernel, target);
  ProofOptions options;
  options.findWitness = false;
  options.avoidsAssumptions = true;
  options.budget *= std::max(pruning.effort, 1u);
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
  return Pruner(kernel, prover, options, original, pruning.effort)
      .run(findCandidates(kernel, target), pruning.keeps);
}

struct PruneSyncPass : impl::PruneSyncPassBase<PruneSyncPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> chip = getTarget(getOperation(), target);
    if (failed(chip))
      return signalPassFailure();
    FailureOr<unsigned> removed = pruneSync(getOperation(), *chip, {effort});
    if (failed(removed))
      return signalPassFailure();
    numRemoved += *removed;
  }
};

} // namespace

FailureOr<unsigned> pruneSync(ModuleOp module, const Target &target, const PruneOptions &options) {
  if (failed(splitCores(module)))
    return failure();
  unsigned numRemoved = 0;
  for (const Kernel &kernel : getKernels(module)) {
    for (SyncPoint point : findUnnecessary(kernel, target, options)) {
      insertion::erase(point, target.arch);
      ++numRemoved;
    }
  }
  return numRemoved;
}

} // namespace hivm
