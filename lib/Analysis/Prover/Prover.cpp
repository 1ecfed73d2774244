// Runs a quick exploration, then a search for a witness, then explorations with more facts.

#include "hivm/Analysis/Prover.h"

#include "Explorer.h"
#include "Model/ModelBuilder.h"
#include "Replay.h"
#include "Results.h"
#include "hivm/Findings/Kinds.h"

#include "llvm/ADT/StringExtras.h"

using namespace hivm::model;
using namespace mlir;

namespace hivm {

StringRef name(ProofVerdict verdict) {
  return std::array{"proved", "error", "not proved"}[unsigned(verdict)];
}

StringRef name(FaultKind kind) { return name(FindingKind(kind)); }

std::string Witness::flags() const {
  SmallVector<std::string> flags = {"--block-dim " + std::to_string(blocks)};
  for (const auto &[position, value] : arguments) {
    llvm::raw_string_ostream flag(flags.emplace_back());
    if (const auto *elements = std::get_if<std::vector<int64_t>>(&value)) {
      flag << "--arg '" << position << "=[";
      llvm::interleave(*elements, flag, ",");
      flag << "]'";
    } else {
      flag << "--arg " << position << "=" << std::get<int64_t>(value);
    }
  }
  return llvm::join(flags, " ");
}

namespace {

/// The shares of the budget for a witness of a fault on chip, for one in global memory, and for a
/// second look at global memory.
constexpr uint64_t kWitnessShare = 4;
constexpr uint64_t kGlobalWitnessShare = 64;
constexpr uint64_t kSecondLookShare = 32;
/// The work of readying one statement for an exploration.
constexpr uint64_t kStatementWork = 32;

/// One way to look at a kernel.
struct Approach {
  ShortLoops shortLoops = ShortLoops::Shared;
  bool makesAssumptions = false;
  Precision precision = Precision::Quick;
};

/// What one exploration found.
struct Attempt {
  Approach approach;
  std::vector<Suspect> suspects;
  Proof proof;

  bool isProved() const { return proof.verdict == ProofVerdict::Proved; }
  bool isOverBudget() const {
    return !suspects.empty() && suspects.back().kind == Suspect::OverBudget;
  }
};

} // namespace

struct Prover::Impl {
  Impl(const Kernel &kernel, const Target &target) : kernel(kernel), target(target) {}

  Model modelFor(const Approach &approach, const ProofOptions &options);
  Attempt attempt(const Approach &approach, const ProofOptions &options);
  bool refute(Proof &proof, const ProofOptions &options, uint64_t share,
              ArrayRef<OpOperand *> open = {});
  Attempt judgeOnChip(const ProofOptions &options);
  void judgeGlobalMemory(Attempt &best, const ProofOptions &options);

  Kernel kernel;
  Target target;
  /// Each model has terms of its own, since the work on one grows with their number.
  struct Built {
    Terms terms;
    Model model;
    /// The largest budget that a thorough look has exceeded, unless one has ever kept to its own.
    uint64_t tooLittle = 0;
    bool isTractable = false;
  };
  std::map<std::pair<ShortLoops, bool>, Built> models;
  uint64_t work = 0;
};

Prover::Prover(const Kernel &kernel, const Target &target)
    : impl(std::make_unique<Impl>(kernel, target)) {}

Prover::~Prover() = default;

Model Prover::Impl::modelFor(const Approach &approach, const ProofOptions &options) {
  auto [entry, isNew] = models.try_emplace({approach.shortLoops, approach.makesAssumptions});
  Built &built = entry->second;
  if (isNew)
    built.model =
        buildModel(kernel, target, built.terms, approach.shortLoops, approach.makesAssumptions);
  Model model = built.model;
  DenseSet<std::pair<Operation *, unsigned>> ignored;
  for (auto [op, slot] : options.ignored)
    ignored.insert({op, slot.value_or(kNone)});
  for (Statement &each : model.statements)
    if (each.isSync() && !each.inherent && ignored.contains({each.op, each.slot}))
      each.kind = Statement::Nothing;
  return model;
}

Attempt Prover::Impl::attempt(const Approach &approach, const ProofOptions &options) {
  Model model = modelFor(approach, options);
  work += kStatementWork * model.statements.size();
  Built &built = models.at({approach.shortLoops, approach.makesAssumptions});
  // Most of a thorough look goes to the kernel's branches, whichever sync is ignored.
  bool isThorough = approach.precision == Precision::Thorough;
  bool isHopeless = isThorough && !options.ignored.empty() && !built.isTractable &&
                    options.budget <= built.tooLittle;
  Attempt result{approach, explore(model, {.precision = approach.precision,
                                           .budget = isHopeless ? 0 : options.budget,
                                           .exhaustive = options.exhaustive,
                                           .work = &work})};
  if (isThorough && result.isOverBudget())
    built.tooLittle = std::max(built.tooLittle, options.budget);
  auto isOnChip = [&](const Suspect &suspect) { return !isInGlobalMemory(suspect, model); };
  Proof &proof = result.proof;
  listAssumptions(proof, model);
  proof.unordered = conflictsOf(model, result.suspects, isOnChip);
  proof.undecided = conflictsOf(model, result.suspects, std::not_fn(isOnChip));
  if (auto first = llvm::find_if(result.suspects, isOnChip); first != result.suspects.end())
    blame(proof, model, *first, /*isSure=*/false);
  proof.listsAllPairs = (options.exhaustive || result.isProved()) &&
                        llvm::none_of(result.suspects, [&](const Suspect &suspect) {
                          return endsPath(suspect, model);
                        });
  built.isTractable |= isThorough && proof.listsAllPairs;
  return result;
}

/// Makes `proof` an error, if some small launch fails.
bool Prover::Impl::refute(Proof &proof, const ProofOptions &options, uint64_t share,
                          ArrayRef<OpOperand *> open) {
  Model model = modelFor({}, options);
  std::optional<FailingLaunch> failure = findFailure(model, options.budget / share, open);
  if (!failure)
    return false;
  blame(proof, model, failure->fault, /*isSure=*/true);
  proof.witness = witnessOf(kernel, model, *failure);
  return true;
}

Attempt Prover::Impl::judgeOnChip(const ProofOptions &options) {
  Attempt best = attempt({}, options);
  if (best.isProved() || (options.findWitness && refute(best.proof, options, kWitnessShare)))
    return best;

  auto retry = [&](const Approach &approach) {
    // What a finished attempt found says more than that a later one was too costly.
    if (Attempt next = attempt(approach, options); !next.isOverBudget())
      best = std::move(next);
    return best.isProved();
  };
  auto adoptIfProved = [&](const Approach &approach) {
    if (Attempt next = attempt(approach, options); next.isProved())
      best = std::move(next);
  };
  // Assumptions only make a proof easier, so what fails with them is not tried without.
  const Model &plain = models.at({ShortLoops::Shared, false}).model;
  bool assumes = plain.hasSums || plain.hasAssumptions || plain.hasUnboundedTiles;
  if ((assumes && retry({ShortLoops::Shared, true, Precision::Quick})) ||
      retry({ShortLoops::Shared, assumes, Precision::Thorough})) {
    if (assumes && (options.findWitness || options.avoidsAssumptions))
      adoptIfProved({ShortLoops::Shared, false, Precision::Thorough});
  } else if (kernel.isMixed() && best.proof.fault != FaultKind::Race) {
    adoptIfProved({ShortLoops::Apart, assumes, Precision::Quick});
  }
  return best;
}

/// Tries to decide the pairs in global memory that a proof on chip has left.
void Prover::Impl::judgeGlobalMemory(Attempt &best, const ProofOptions &options) {
  llvm::SetVector<OpOperand *> open;
  for (const Conflict &pair : best.proof.undecided)
    if (!pair.isBetweenVectorCores())
      open.insert_range(std::array{pair.earlier.operand, pair.later.operand});
  if (!open.empty() && refute(best.proof, options, kGlobalWitnessShare, open.getArrayRef()))
    return;
  if (best.approach.precision == Precision::Thorough)
    return;
  Approach approach = best.approach;
  approach.precision = Precision::Thorough;
  ProofOptions brief = options;
  brief.budget /= kSecondLookShare;
  if (Attempt next = attempt(approach, brief); next.isProved())
    best = std::move(next);
}

Proof Prover::prove(const ProofOptions &options) {
  impl->work = 0;
  Attempt best = impl->judgeOnChip(options);
  Proof &proof = best.proof;
  if (best.isProved() && !proof.undecided.empty() && options.findWitness)
    impl->judgeGlobalMemory(best, options);
  proof.complete = best.isProved() && proof.undecided.empty();
  if (best.isProved() && !proof.complete && options.strict)
    blame(proof, impl->modelFor(best.approach, options), best.suspects.front(), /*isSure=*/false);
  if (proof.verdict == ProofVerdict::NotProved) {
    const Model &plain = impl->models.at({ShortLoops::Shared, false}).model;
    proof.suggestedLaunch = witnessOf(impl->kernel, plain, {});
    proof.suggestedSweep = findSteeringArgument(plain);
  }
  proof.work = impl->work;
  return std::move(proof);
}

/// Whether `wait` may take what `set` posts.
static bool mayPair(const Statement &set, const Statement &wait, const Terms &terms) {
  bool mayShareId = !terms[set.term].range.meet(terms[wait.term].range).isEmpty();
  if (set.kind == Statement::CrossSet)
    return wait.kind == Statement::CrossWait && mayShareId;
  return set.kind == Statement::Set && set.core == wait.core && set.pipe == wait.pipe &&
         set.otherPipe == wait.otherPipe &&
         (wait.kind == Statement::WaitAndSet || (wait.kind == Statement::Wait && mayShareId));
}

std::vector<SyncPoint> Prover::findSyncOfUndecided(const ProofOptions &options) {
  Attempt best = impl->judgeOnChip(options);
  if (!best.isProved() || best.suspects.empty())
    return {};
  Model model = impl->modelFor(best.approach, options);
  llvm::BitVector orders =
      findOrderingStatements(model, {best.approach.precision, options.budget}, best.suspects);
  std::vector<SyncPoint> points;
  for (auto [at, each] : llvm::enumerate(model.statements)) {
    // Without one of its sets, a wait may meet an earlier one, which orders less.
    auto mayTake = [&](unsigned wait) {
      return mayPair(each, model.statements[wait], *model.terms);
    };
    if (each.isSync() && !each.inherent && (orders[at] || llvm::any_of(orders.set_bits(), mayTake)))
      points.push_back({each.op, each.slot == kNone ? std::nullopt : std::optional(each.slot)});
  }
  return points;
}

} // namespace hivm
