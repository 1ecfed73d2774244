// --hivm-prove-sync: reports the prover's answer for each kernel function.

#include "hivm/Analysis/Prover.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace hivm {

#define GEN_PASS_DEF_PROVESYNCPASS
#include "hivm/Transforms/Passes.h.inc"

/// The most trip counts that one message lists.
constexpr size_t kMaxLoopsNamed = 3;
constexpr StringLiteral kSweepRange = "0..40";

static FileLineColLoc placeOf(Operation *op) {
  return op->getLoc()->findInstanceOf<FileLineColLoc>();
}

/// Such as ", when the loop at line 12 runs 0 times".
static std::string describeTrips(const Witness &witness, Operation *faulty) {
  auto loops = witness.tripCounts;
  auto rank = [&](std::pair<Operation *, int64_t> loop) {
    FileLineColLoc place = placeOf(loop.first);
    return std::pair(loop.second != 0 && !loop.first->isAncestor(faulty),
                     place ? place.getLine() : 0);
  };
  llvm::sort(loops, [&](auto a, auto b) { return rank(a) < rank(b); });
  SmallVector<std::string> clauses;
  for (auto [loop, trips] : loops) {
    FileLineColLoc place = placeOf(loop);
    if (!place || clauses.size() == kMaxLoopsNamed)
      continue;
    std::string clause = llvm::formatv("the loop at line {0} runs {1}", place.getLine(),
                                       trips == 1 ? "once" : std::to_string(trips) + " times");
    if (!llvm::is_contained(clauses, clause))
      clauses.push_back(clause);
  }
  return clauses.empty() ? "" : ", when " + llvm::join(clauses, " and ");
}

static void noteOtherOp(InFlightDiagnostic &diagnostic, const Proof &proof) {
  if (proof.otherOp)
    diagnostic.attachNote(proof.otherOp->getLoc())
        << (proof.fault == FaultKind::Race ? "the earlier access is here"
                                           : "the earlier use of the flag is here");
}

/// Such as ", if this, that and the other".
static std::string describeConditions(ArrayRef<std::string> clauses) {
  if (clauses.empty())
    return "";
  return ", if " + llvm::join(clauses.drop_back(), ", ") + (clauses.size() > 1 ? " and " : "") +
         clauses.back();
}

static void reportProved(func::FuncOp function, const Proof &proof) {
  InFlightDiagnostic remark = emitRemark(function.getLoc());
  remark << (proof.complete ? "proved: @" : "proved on chip: @") << function.getName()
         << " has no deadlock, flag fault or race in on-chip memory, for any arguments"
         << describeConditions(proof.assumptions);
  if (size_t open = proof.undecided.size())
    remark << "; " << open << (open == 1 ? " pair of accesses" : " pairs of accesses")
           << " in global memory could not be decided";
  else if (!proof.globalAssumptions.empty())
    remark << "; nor a race in global memory" << describeConditions(proof.globalAssumptions);
}

static void report(func::FuncOp function, const Kernel &kernel, const Proof &proof,
                   StringRef command) {
  if (proof.verdict == ProofVerdict::Proved)
    return reportProved(function, proof);
  // An op of a function that is called counts as one of the vector core's, if there is one.
  func::FuncOp holder = kernel.aic && kernel.aic->isAncestor(proof.op) ? kernel.aic
                        : kernel.aiv                                   ? kernel.aiv
                                                                       : kernel.aic;
  bool isError = proof.verdict == ProofVerdict::Error;
  if (function != holder) {
    emitWarning(function.getLoc())
        << "not proved: @" << function.getName() << " runs with @" << holder.getName()
        << (isError ? ", which has an error" : ", which is not proved");
    return;
  }
  if (isError) {
    InFlightDiagnostic error = emitError(proof.op->getLoc());
    error << name(*proof.fault) << ": " << proof.message << describeTrips(*proof.witness, proof.op);
    noteOtherOp(error, proof);
    error.attachNote(function.getLoc())
        << "to see it: " << command << " " << proof.witness->flags();
    return;
  }
  InFlightDiagnostic warning = emitWarning(proof.op->getLoc());
  warning << "not proved: @" << function.getName() << ": " << proof.message;
  noteOtherOp(warning, proof);
  Witness launch = proof.suggestedLaunch;
  llvm::erase_if(launch.arguments,
                 [&](auto &each) { return each.position == proof.suggestedSweep; });
  Diagnostic &note = warning.attachNote(function.getLoc())
                     << "try: " << command << " " << launch.flags();
  if (proof.suggestedSweep)
    note << " --sweep " << *proof.suggestedSweep << "=" << kSweepRange;
}

namespace {
struct ProveSyncPass : impl::ProveSyncPassBase<ProveSyncPass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    ModuleOp module = getOperation();
    FailureOr<Target> chip = getTarget(module, target);
    if (failed(chip))
      return signalPassFailure();
    // A copy has the same locations, and can be split without changing the user's IR.
    OwningOpRef<ModuleOp> split = module.clone();
    if (failed(splitCores(*split)))
      return signalPassFailure();

    SmallVector<Kernel> kernels = getKernels(*split);
    if (kernels.empty())
      emitWarning(module.getLoc()) << "not proved: the module holds no kernel";
    for (const Kernel &kernel : kernels) {
      ProofOptions options;
      options.budget = budget * 1'000'000;
      options.strict = strict;
      Proof proof = Prover(kernel, *chip).prove(options);

      std::string command = "hivm-run FILE";
      if (kernels.size() > 1)
        command += " --entry " + kernel.name;
      command += " --target " + (target.empty() ? std::string(name(chip->arch)) : target);
      for (func::FuncOp function : {kernel.aic, kernel.aiv})
        if (function)
          report(function, kernel, proof, command);
      numProved += proof.verdict == ProofVerdict::Proved;
      if (proof.verdict == ProofVerdict::Error)
        signalPassFailure();
    }
  }
};
} // namespace

} // namespace hivm
