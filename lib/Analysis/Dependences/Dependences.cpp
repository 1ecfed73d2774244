// Dependences, from the races that an exploration of the kernel finds.

#include "hivm/Analysis/Dependences.h"

#include "Model/ModelBuilder.h"
#include "Prover/Explorer.h"
#include "Prover/Results.h"

using namespace hivm::model;
using namespace mlir;

namespace hivm {
namespace {

constexpr uint64_t kBudget = 400'000'000;
/// Round trips between cores only save some sync, so they get less effort.
constexpr uint64_t kCrossCoreBudget = 100'000'000;
constexpr int64_t kMaxSlots = 4;
/// Planning takes the pairs times the steps between them, so a long function may have only a few.
constexpr size_t kMaxPairs = 20'000, kLongFunctionSteps = 512, kMaxPairsIfLong = 512;
constexpr uint64_t kBudgetPerStatementIfLong = 2'000;

std::vector<Suspect> findSuspects(const Model &model, Precision precision, uint64_t budget,
                                  size_t maxSuspects = SIZE_MAX) {
  ExploreOptions options;
  options.maxSuspects = maxSuspects;
  options.precision = precision;
  options.budget = budget;
  options.exhaustive = true;
  options.maxDistance = kMaxDistance;
  return explore(model, options);
}

bool isFlagFault(const Suspect &suspect) {
  return llvm::is_contained(
      {Suspect::Deadlock, Suspect::DoubleSet, Suspect::FlagLeak, Suspect::BadId}, suspect.kind);
}

/// A race that leaves its loop is not carried by it, however many iterations came between.
Operation *carrierOf(const Model &model, const Suspect &race) {
  unsigned core = model.statements[race.other].core;
  if (race.carrier == kNone || !model.loops[race.carrier].holds(core, race.statement))
    return nullptr;
  return model.loops[race.carrier].parts[core].op;
}

unsigned distanceOf(const Model &model, const Suspect &race) {
  return carrierOf(model, race) ? race.distance : 0;
}

class DependenceFinder {
public:
  DependenceFinder(const Kernel &kernel, CoreKind core, const Target &target)
      : function(kernel.on(core)), isSplit(kernel.isSplit()),
        model(buildLoneModel(kernel, core, target, terms, scalars)) {
    readStatements();
  }

  const std::vector<FlagUse> &flags() const { return result.flags; }
  Dependences run(ExistingFlags flags, std::optional<unsigned> effort);

private:
  FlagUse flagUseOf(const Statement &flag) const;
  void readStatements();
  void addRace(const Suspect &race);
  bool assumeConditions(Operation *op, FactSolver &solver) const;
  ArrayRef<unsigned> keysOf(unsigned loop);
  ArrayRef<std::optional<SymbolicFootprint>> slotsOf(unsigned access, unsigned key);
  bool separates(unsigned key, const Suspect &race);

  Operation *function;
  bool isSplit;
  Terms terms;
  Scalars scalars;
  Model model;
  Dependences result;
  DenseMap<std::pair<Operation *, unsigned>, unsigned> stepIndices;
  std::map<unsigned, SmallVector<unsigned>> keysByLoop;
  std::map<std::pair<unsigned, unsigned>, SmallVector<std::optional<SymbolicFootprint>, 2>> slots;
  std::map<std::tuple<unsigned, unsigned, Operation *, SmallVector<unsigned, 2>>, size_t> known;
};

FlagUse DependenceFinder::flagUseOf(const Statement &flag) const {
  FlagUse use{{flag.op}, flag.kind == Statement::Set, flag.pipe, flag.otherPipe, 0};
  if (flag.slot != kNone)
    use.point.slot = flag.slot;
  for (TermId term : {flag.term, flag.otherTerm})
    for (int id = 0; term != kNoTerm && id < kNumEventIds; ++id)
      if (terms[term].range.contains(id) || !terms[term].range.within(-1, kNumEventIds - 1))
        use.ids |= 1 << id;
  return use;
}

/// Sync that is not modelled can only add order. Anything else may touch the memory it is given.
bool mayTouchMemory(Operation *op) {
  if (isPipeSync(op) || isCrossCoreSync(op) ||
      isa<SyncBlockLockOp, SyncBlockUnlockOp, FreeLockVarOp>(op))
    return false;
  if (auto function = dyn_cast<func::FuncOp>(op))
    return !function.getBody().hasOneBlock();
  return op->getNumRegions() || isa<CallOpInterface>(op) ||
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType, TensorType>);
}

void DependenceFinder::readStatements() {
  DenseSet<std::pair<Operation *, unsigned>> listed;
  for (const Statement &each : model.statements) {
    bool isFlag = each.kind == Statement::Set || each.kind == Statement::Wait;
    if (isFlag && !each.inherent && listed.insert({each.op, each.slot}).second)
      result.flags.push_back(flagUseOf(each));
    if (each.kind == Statement::Access &&
        stepIndices.try_emplace({each.op, each.slot}, result.steps.size()).second)
      result.steps.push_back({each.op, each.slot, each.pipe});
  }
  llvm::SetVector<Operation *> opaque(model.productsBesideL0.begin(), model.productsBesideL0.end());
  for (const Statement &each : model.statements) {
    if (each.kind != Statement::Obstacle || !mayTouchMemory(each.op))
      continue;
    // What a vector function does is the work of its calls.
    Operation *function = each.op->getParentOfType<func::FuncOp>();
    if (!function || !isVectorFunction(function)) {
      if (!stepIndices.contains({each.op, 0}))
        opaque.insert(each.op);
      continue;
    }
    for (const Statement *next = &each; next->kind != Statement::End; ++next) {
      if (next->kind == Statement::Access) {
        opaque.insert(next->op);
        break;
      }
    }
  }
  result.opaque = opaque.takeVector();
}

/// Assumes that `op` runs. Returns false if it cannot.
bool DependenceFinder::assumeConditions(Operation *op, FactSolver &solver) const {
  // A value of a function that is called has other terms for each call.
  for (; function->isProperAncestor(op); op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp()))
      if (auto condition = scalars.find(branch.getCondition());
          condition != scalars.end() &&
          !solver.assume(condition->second,
                         model::Range::exactly(op->getBlock() == branch.thenBlock())))
        return false;
  return true;
}

/// The values in a loop's body that change with its iterations and have only a few values.
ArrayRef<unsigned> DependenceFinder::keysOf(unsigned index) {
  auto [entry, isNew] = keysByLoop.try_emplace(index);
  auto loop = dyn_cast<scf::ForOp>(model.loops[index].parts[0].op);
  if (!isNew || !loop)
    return entry->second;
  DenseSet<TermId> forms;
  auto consider = [&](Value value) {
    auto found = scalars.find(value);
    if (found == scalars.end())
      return;
    const Term &term = terms[found->second];
    model::Range range = term.range;
    // `(i - 2) % 3` has three values only where `i >= 2`.
    bool isLocal = !range.hasAtMost(kMaxSlots) && value.getDefiningOp();
    Facts facts;
    if (FactSolver solver(terms, facts);
        isLocal && assumeConditions(value.getDefiningOp(), solver) && !facts.empty())
      range = solver.evaluate(found->second);
    if (range.isEmpty() || range.isConstant() || range.modulus != 1 ||
        !range.hasAtMost(kMaxSlots) ||
        (term.support.depth < model.loops[index].depth && !term.support.variesInIteration) ||
        !forms.insert(terms.factorize(found->second).form).second)
      return;
    entry->second.push_back(result.keys.size());
    result.keys.push_back({loop, value, range.low, unsigned(range.high - range.low + 1), isLocal});
  };
  llvm::for_each(loop.getBody()->getArguments(), consider);
  loop.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getParentOfType<LoopLikeOpInterface>() == loop && !op->getNumRegions())
      llvm::for_each(op->getResults(), consider);
  });
  return entry->second;
}

/// What an access may touch for each value of a key.
ArrayRef<std::optional<SymbolicFootprint>> DependenceFinder::slotsOf(unsigned access,
                                                                     unsigned index) {
  auto [entry, isNew] = slots.try_emplace({access, index});
  const SlotKey &key = result.keys[index];
  for (unsigned slot = 0; isNew && slot < key.count; ++slot) {
    Facts facts;
    FactSolver solver(terms, facts);
    entry->second.push_back(
        solver.assume(scalars[key.value], model::Range::exactly(key.first + slot)) &&
                assumeConditions(model.statements[model.accesses[access].statement].op, solver)
            ? possibleFootprint(model.accesses[access], terms, solver)
            : std::nullopt);
  }
  return entry->second;
}

bool DependenceFinder::separates(unsigned key, const Suspect &race) {
  // A value that is the same whenever the step runs, such as its condition, picks no slot.
  if (llvm::count_if(slotsOf(race.access, key), [](auto &slot) { return slot.has_value(); }) < 2)
    return false;
  for (auto [first, earlier] : llvm::enumerate(slotsOf(race.otherAccess, key)))
    for (auto [second, later] : llvm::enumerate(slotsOf(race.access, key)))
      if (first != second && earlier && later &&
          overlap(*earlier, *later, &model.loops[race.carrier], terms) != Overlap::No)
        return false;
  return true;
}

void DependenceFinder::addRace(const Suspect &race) {
  const Statement &earlier = model.statements[race.other];
  const Statement &later = model.statements[race.statement];
  Dependence dependence{stepIndices[{earlier.op, earlier.slot}],
                        stepIndices[{later.op, later.slot}], carrierOf(model, race),
                        distanceOf(model, race)};
  for (unsigned index = earlier.loop; dependence.carrier && index != kNone;) {
    const ModelLoop &loop = model.loops[index];
    // A value of a function that is called has other terms for each call, so it is no key.
    if (loop.holds(0, race.statement) && function->isAncestor(loop.parts[0].op))
      for (unsigned key : keysOf(index))
        if (separates(key, race))
          dependence.keys.push_back(key);
    index = index == race.carrier ? kNone : model.statements[loop.parts[0].enter].loop;
  }
  auto [entry, isNew] =
      known.try_emplace({dependence.earlier, dependence.later, dependence.carrier, dependence.keys},
                        result.all.size());
  if (isNew)
    result.all.push_back(dependence);
  unsigned &distance = result.all[entry->second].distance;
  distance = std::min(distance, dependence.distance);
  result.all[entry->second].isUndecided &= isInGlobalMemory(race, model) && !race.overlaps;
}

Dependences DependenceFinder::run(ExistingFlags flags, std::optional<unsigned> effort) {
  for (Statement &each : model.statements) {
    bool isIgnored = flags == ExistingFlags::Ignored && each.kind != Statement::Barrier &&
                     (!each.inherent || each.kind == Statement::WaitAndSet);
    if (each.isSync() && (!isSplit || isIgnored))
      each.kind = Statement::Nothing;
  }
  auto isTooLarge = [](const Suspect &suspect) { return suspect.kind == Suspect::OverBudget; };
  bool isLong = effort && result.steps.size() > kLongFunctionSteps * *effort;
  size_t maxPairs = effort ? *effort * (isLong ? kMaxPairsIfLong : kMaxPairs) : SIZE_MAX;
  std::vector<Suspect> suspects = findSuspects(
      model, Precision::Slots,
      isLong ? *effort * kBudgetPerStatementIfLong * model.statements.size() : kBudget, maxPairs);
  if (llvm::any_of(suspects, isTooLarge) && (isLong || suspects.size() > maxPairs)) {
    result.isCrowded = result.tooLarge = true;
    return std::move(result);
  }
  if (llvm::any_of(suspects, isFlagFault))
    if (auto better = findSuspects(model, Precision::Thorough, kBudget / 4);
        llvm::none_of(better, isTooLarge))
      suspects = std::move(better);
  if (llvm::any_of(suspects, isTooLarge))
    suspects = findSuspects(model, Precision::Quick, kBudget);
  result.tooLarge = model.truncated || llvm::any_of(suspects, isTooLarge);

  for (const Suspect &suspect : suspects) {
    if (suspect.kind == Suspect::Race)
      addRace(suspect);
    else if (isFlagFault(suspect))
      result.faults.push_back(
          {*faultOf(model, suspect), flagUseOf(model.statements[suspect.statement]),
           suspect.other == kNone ? nullptr : model.statements[suspect.other].op, suspect.id});
  }
  return std::move(result);
}

} // namespace

Dependences findDependences(const Kernel &kernel, CoreKind core, const Target &target,
                            ExistingFlags flags, std::optional<unsigned> effort) {
  return DependenceFinder(kernel, core, target).run(flags, effort);
}

std::vector<FlagUse> findFlags(const Kernel &kernel, CoreKind core, const Target &target) {
  return DependenceFinder(kernel, core, target).flags();
}

void discountCrossCoreSync(const Kernel &kernel, const Target &target, Dependences &cube,
                           Dependences &vector) {
  Terms terms;
  Model model = buildModel(kernel, target, terms, ShortLoops::Shared);
  // This model would assume more of unbounded tiles than the dependences did.
  if (model.hasUnboundedTiles ||
      llvm::none_of(model.statements, std::mem_fn(&Statement::isCrossCore)))
    return;
  DenseMap<std::tuple<Operation *, unsigned, Operation *, unsigned, Operation *>, unsigned> left;
  for (const Suspect &race : findSuspects(model, Precision::Slots, kCrossCoreBudget)) {
    if (race.kind == Suspect::BrokenRule)
      continue;
    if (race.kind != Suspect::Race)
      return;
    const Statement &earlier = model.statements[race.other];
    const Statement &later = model.statements[race.statement];
    if (earlier.core != later.core)
      continue;
    unsigned &distance =
        left.try_emplace({earlier.op, earlier.slot, later.op, later.slot, carrierOf(model, race)},
                         distanceOf(model, race))
            .first->second;
    distance = std::min(distance, distanceOf(model, race));
  }
  for (Dependences *core : {&cube, &vector}) {
    std::vector<Dependence> kept;
    for (Dependence &each : core->all) {
      const Step &earlier = core->steps[each.earlier], &later = core->steps[each.later];
      auto found = left.find({earlier.op, earlier.phase, later.op, later.phase, each.carrier});
      if (found == left.end())
        continue;
      each.distance = std::max(each.distance, found->second);
      kept.push_back(std::move(each));
    }
    core->all = std::move(kept);
  }
}

} // namespace hivm
