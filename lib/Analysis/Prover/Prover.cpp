// The order of attack: a quick exploration, then a search for a witness, then thorough ones.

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

struct Prover::Impl {
  Impl(const Kernel &kernel, const Target &target) : kernel(kernel), target(target) {}

  const Model &modelFor(ShortLoops shortLoops, bool makesAssumptions);
  Witness witnessOf(const Model &model, const FailingLaunch &failure) const;

  Kernel kernel;
  Target target;
  /// Each model has terms of its own, since the work on one grows with their number.
  struct Built {
    Terms terms;
    Model model;
  };
  std::map<std::pair<ShortLoops, bool>, Built> models;
};

const Model &Prover::Impl::modelFor(ShortLoops shortLoops, bool makesAssumptions) {
  auto [entry, isNew] = models.try_emplace({shortLoops, makesAssumptions});
  Built &built = entry->second;
  if (isNew)
    built.model = buildModel(kernel, target, built.terms, shortLoops, makesAssumptions);
  return built.model;
}

Prover::Prover(const Kernel &kernel, const Target &target)
    : impl(std::make_unique<Impl>(kernel, target)) {}

Prover::~Prover() = default;

Witness Prover::Impl::witnessOf(const Model &model, const FailingLaunch &failure) const {
  Witness witness;
  witness.blocks = failure.launch.blocks;
  func::FuncOp function = kernel.aiv ? kernel.aiv : kernel.aic;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    unsigned position = index;
    auto given = failure.launch.arguments.find(position);
    int64_t value = given == failure.launch.arguments.end() ? 1 : given->second;
    if (auto read = failure.elementsRead.find(position); read != failure.elementsRead.end()) {
      std::vector<int64_t> elements;
      for (int64_t element = 0; element < read->second; ++element)
        elements.push_back(element * value);
      witness.arguments.push_back({position, elements});
    } else if (type.isIntOrIndex() &&
               getKeyword(function.getArgAttr(position, "hacc.arg_type")) != "ffts_base_address") {
      witness.arguments.push_back({position, value});
    }
  }
  for (auto [loop, trips] : failure.trips)
    witness.tripCounts.emplace_back(
        llvm::find_if(model.loops[loop].parts, [](auto &part) { return part.op; })->op, trips);
  return witness;
}

static void blame(Proof &proof, const Model &model, const Suspect &suspect, bool isSure) {
  proof.verdict = isSure ? ProofVerdict::Error : ProofVerdict::NotProved;
  proof.fault = faultOf(suspect);
  proof.op = model.statements[suspect.statement].op;
  proof.otherOp = suspect.other == kNone ? nullptr : model.statements[suspect.other].op;
  proof.message = describe(model, suspect, isSure);
}

static Model without(Model model, ArrayRef<SyncPoint> ignored) {
  DenseSet<std::pair<Operation *, unsigned>> points;
  for (auto [op, slot] : ignored)
    points.insert({op, slot.value_or(kNone)});
  for (Statement &each : model.statements)
    if (each.isSync() && !each.inherent && points.contains({each.op, each.slot}))
      each.kind = Statement::Nothing;
  return model;
}

Proof Prover::prove(const ProofOptions &options) {
  Proof proof;
  auto attempt = [&](const Model &model, Precision precision) {
    std::vector<Suspect> suspects = explore(model, {precision, options.budget, options.exhaustive});
    auto isOnChip = [&](const Suspect &suspect) { return !isInGlobalMemory(suspect, model); };
    auto first = llvm::find_if(suspects, isOnChip);
    // What a finished attempt found says more than that a later one was too costly.
    if (first != suspects.end() && proof.op && suspects.back().kind == Suspect::OverBudget)
      return false;
    proof = {};
    proof.trustsIndices = model.trustsIndices;
    proof.trustsSums = model.makesAssumptions && model.hasSums;
    proof.trustsAssumptions = model.makesAssumptions && model.hasAssumptions;
    proof.unordered = conflictsOf(model, suspects, isOnChip);
    proof.undecided = conflictsOf(model, suspects, std::not_fn(isOnChip));
    if (first != suspects.end())
      blame(proof, model, *first, /*isSure=*/false);
    return first == suspects.end();
  };

  auto modelFor = [&](ShortLoops shortLoops, bool makesAssumptions) {
    return without(impl->modelFor(shortLoops, makesAssumptions), options.ignored);
  };

  Model model = modelFor(ShortLoops::Shared, /*makesAssumptions=*/false);
  bool proved = attempt(model, Precision::Quick);
  // A pair in global memory stands in the way of no proof, but may still be a race.
  bool overlaps = llvm::any_of(proof.undecided, [](const Conflict &conflict) {
    return conflict.overlaps &&
           (!conflict.crossesCores || conflict.earlier.core != conflict.later.core);
  });
  if (options.findWitness && (!proved || overlaps)) {
    if (std::optional<FailingLaunch> failure =
            findFailure(model, options.budget / (proved ? 64 : 4))) {
      blame(proof, model, failure->fault, /*isSure=*/true);
      proof.witness = impl->witnessOf(model, *failure);
      return proof;
    }
  }
  if (proved)
    return proof;

  // Trust only makes a proof easier, so what fails with it is not tried without.
  bool trusts = model.hasSums || model.hasAssumptions;
  Model easier = modelFor(ShortLoops::Shared, trusts);
  if ((trusts && attempt(easier, Precision::Quick)) || attempt(easier, Precision::Thorough)) {
    Proof qualified = proof;
    return trusts && options.findWitness && attempt(model, Precision::Thorough) ? proof : qualified;
  }
  if (impl->kernel.isMixed() && proof.fault != FaultKind::Race) {
    Proof together = proof;
    if (attempt(modelFor(ShortLoops::Apart, trusts), Precision::Quick))
      return proof;
    proof = std::move(together);
  }
  proof.suggestedLaunch = impl->witnessOf(model, {});
  proof.suggestedSweep = findSteeringArgument(model);
  return proof;
}

} // namespace hivm
