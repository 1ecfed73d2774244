// Checks the sync of each kernel against the target: pairs, ids, cores and partners.

#include "PossibleIds.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "hivm/Semantics/SyncRules.h"
#include "hivm/Transforms/Passes.h"
#include "hivm/Transforms/Sync.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace mlir;
using llvm::formatv;

namespace hivm {

#define GEN_PASS_DEF_VERIFYSYNCPASS
#include "hivm/Transforms/Passes.h.inc"

FindingKind findingOf(SyncProblem::Kind kind) {
  constexpr FindingKind kinds[] = {FindingKind::IllegalSync, FindingKind::BadId,
                                   FindingKind::NoPartner, FindingKind::DoubtfulSync};
  return kinds[unsigned(kind)];
}

StringRef name(SyncProblem::Kind kind) { return name(findingOf(kind)); }

namespace {

using Kind = SyncProblem::Kind;

/// One bit for each id.
using IdMask = uint32_t;
constexpr IdMask kAnyId = ~IdMask(0);

/// The flags of one pair of pipes, or the cross-core counters, of one kind of core.
struct FlagGroup {
  CoreKind core;
  Pipe source = Pipe::Unassigned;
  Pipe destination = Pipe::Unassigned;

  bool isCrossCore() const { return source == Pipe::Unassigned; }
  auto operator<=>(const FlagGroup &) const = default;
};

struct Endpoint {
  Operation *op;
  FlagGroup group;
  bool isSet;
  IdMask ids;
  bool needsPartner = true;
};

/// The core that runs some code, and the function or scope that says so.
struct CoreContext {
  std::optional<CoreKind> core;
  Operation *owner = nullptr;
};

/// Checks one kernel: its functions, and those that they call.
class KernelVerifier {
public:
  KernelVerifier(const Target &target, bool mixed, std::vector<SyncProblem> &problems)
      : target(target), mixed(mixed), problems(problems) {}

  void checkFunction(Operation *function);
  void checkPartners(bool acrossCores);

private:
  void checkRegions(Operation *op, CoreContext context);
  void checkOp(Operation *op, CoreContext context);
  void checkOnCore(Operation *op, CoreKind core);
  void checkFlag(Operation *op, FlagGroup group, bool isSet, OpFoldResult id);
  void checkCrossCore(Operation *op, CoreKind core, const SyncStep &step);
  void checkDataOp(DataOp op, CoreKind core);
  /// Which cores a launch has is left to the run.
  sem::SyncRules rulesOf(CoreKind core) const { return {target, core}; }
  /// Reports a broken rule. False if it is an error.
  bool obeys(Operation *op, const sem::Ruling &broken);
  IdMask checkId(Operation *op, StringRef what, OpFoldResult id, int count, bool optional = false);
  SyncProblem &report(Kind kind, Operation *op, std::string message,
                      DiagnosticSeverity severity = DiagnosticSeverity::Error);

  const Target &target;
  bool mixed;
  std::vector<SyncProblem> &problems;

  IdTracer tracer;
  SymbolTableCollection symbols;
  SmallVector<std::pair<Operation *, CoreContext>> pendingCallees;
  std::set<std::pair<Operation *, std::optional<CoreKind>>> visited;
  std::vector<Endpoint> endpoints;
  /// Some op may set or await flags that we cannot see, so any op may have a partner.
  bool hasHiddenSync = false;
};

} // namespace

static StringRef getMnemonic(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front("hivm.hir.");
  return name;
}

static CoreKind getOther(CoreKind core) {
  return core == CoreKind::Cube ? CoreKind::Vector : CoreKind::Cube;
}

SyncProblem &KernelVerifier::report(Kind kind, Operation *op, std::string message,
                                    DiagnosticSeverity severity) {
  // The op's partners are unknown once it is wrong in itself, and one error is enough.
  hasHiddenSync |= kind != Kind::NoPartner && severity == DiagnosticSeverity::Error;
  return problems.emplace_back(SyncProblem{kind, severity, op, std::move(message)});
}

//===----------------------------------------------------------------------===//
// Single ops
//===----------------------------------------------------------------------===//

bool KernelVerifier::obeys(Operation *op, const sem::Ruling &broken) {
  if (!broken)
    return true;
  SyncProblem &problem = broken->isError() ? report(Kind::IllegalSync, op, broken->message)
                                           : report(Kind::DoubtfulSync, op, broken->message,
                                                    DiagnosticSeverity::Warning);
  if (!broken->advice.empty())
    problem.notes.push_back({op->getLoc(), broken->advice});
  return !broken->isError();
}

IdMask KernelVerifier::checkId(Operation *op, StringRef what, OpFoldResult id, int count,
                               bool optional) {
  PossibleIds ids = tracer.trace(id);
  IdMask mask = ids.complete ? 0 : kAnyId;
  for (const PossibleIds::Constant &constant : ids.constants) {
    int64_t value = constant.value.getSExtValue();
    if (value >= 0 && value < count) {
      mask |= IdMask(1) << value;
    } else if (!optional || value != -1) {
      bool always = ids.complete && ids.constants.size() == 1;
      SyncProblem &problem = report(Kind::BadId, op,
                                    formatv("the {0} id {1} {2}, but must be 0 to {3}", what,
                                            always ? "is" : "can be", value, count - 1));
      if (constant.definition)
        problem.notes.push_back({constant.definition->getLoc(), "the id comes from here"});
      break;
    }
  }
  return mask;
}

void KernelVerifier::checkFlag(Operation *op, FlagGroup group, bool isSet, OpFoldResult id) {
  auto [core, source, destination] = group;
  endpoints.push_back({op, group, isSet, checkId(op, "event", id, kNumEventIds)});
  obeys(op, rulesOf(core).flag(getMnemonic(op), source, destination));
}

void KernelVerifier::checkCrossCore(Operation *op, CoreKind core, const SyncStep &step) {
  sem::SyncRules rules = rulesOf(core);
  if (step.kind == SyncStep::Barrier) {
    if (step.pipe != Pipe::All)
      obeys(op, rules.pipe(getMnemonic(op), step.pipe));
    return;
  }
  bool isSet = step.kind == SyncStep::Set;
  obeys(op, rules.crossCore(getMnemonic(op), isSet, step.mode, step.pipe));

  IdMask ids = checkId(op, "flag", step.id, rules.numCrossCoreIds(step.mode));
  if (ids != kAnyId)
    ids = (ids | ids >> kNumCrossCoreIds) & ((1 << kNumCrossCoreIds) - 1);
  bool staysHere =
      !isSet || step.mode == CrossCoreMode::AllCores || step.mode == CrossCoreMode::SubBlocks;
  endpoints.push_back({op, {staysHere ? core : getOther(core)}, isSet, ids});
}

void KernelVerifier::checkDataOp(DataOp op, CoreKind core) {
  FailureOr<Phases> phases = op.getPhases();
  if (failed(phases)) {
    hasHiddenSync = true;
    return;
  }
  auto checkSlot = [&](std::optional<SyncSlot> slot, bool isSet) {
    if (Value id = slot ? getSlotId(op, *slot) : nullptr)
      endpoints.push_back({op,
                           {core, slot->source, slot->destination},
                           isSet,
                           checkId(op, "event", id, kNumEventIds, /*optional=*/true)});
  };
  for (const Phase &phase : *phases) {
    if (!obeys(op, rulesOf(core).pipe(getMnemonic(op), phase.pipe)))
      return;
    checkSlot(phase.waitsBefore, false);
    checkSlot(phase.setsAfter, true);
  }

  std::optional<L0Handshake> handshake = getL0Handshake(op, target.arch);
  if (!handshake)
    return;
  for (bool isSet : {false, true}) {
    if (handshake->halves)
      for (SyncSlot half : *handshake->halves)
        checkSlot(half, isSet);
    else
      endpoints.push_back({op, {core, Pipe::M, Pipe::MTE1}, isSet, 0b11});
  }
}

void KernelVerifier::checkOnCore(Operation *operation, CoreKind core) {
  if (isCrossCoreSync(operation))
    for (const SyncStep &step : getSyncSteps(operation, core, mixed))
      checkCrossCore(operation, core, step);
  TypeSwitch<Operation *>(operation)
      .Case<SetFlagOp, WaitFlagOp>([&](auto op) {
        checkFlag(op, {core, op.getSetPipe(), op.getWaitPipe()}, isa<SetFlagOp>(op), op.getId());
      })
      .Case([&](PipeBarrierOp op) {
        obeys(op, rulesOf(core).barrier(getMnemonic(op), op.getPipe()));
      })
      .Case<GetBufOp, RlsBufOp>([&](auto op) {
        if (obeys(op, rulesOf(core).mutex(getMnemonic(op), op.getPipe())))
          checkId(op, "mutex", op.getId(), kNumMutexIds);
      })
      .Case([&](DataOp op) { checkDataOp(op, core); });
}

//===----------------------------------------------------------------------===//
// Cores
//===----------------------------------------------------------------------===//

/// Whether a fault of placement is better told as a fault of a pipe, or is no fault at all.
static bool isPlacedByPipe(Operation *op) {
  if (auto barrier = dyn_cast<SyncBlockOp>(op))
    return !barrier.getTcubePipe() && !barrier.getTvectorPipe();
  return isPipeSync(op);
}

void KernelVerifier::checkOp(Operation *op, CoreContext context) {
  bool isOurs = isa_and_nonnull<HIVMDialect>(op->getDialect());
  auto call = dyn_cast<CallOpInterface>(op);
  if (!isOurs && !call && !op->getNumRegions())
    return;

  std::optional<CoreKind> required = getRequiredCore(op);
  if (required && context.core && required != context.core && !isPlacedByPipe(op)) {
    report(Kind::IllegalSync, op,
           formatv("this {0} is for the {1}, but lies in code for the {2}", getMnemonic(op),
                   name(*required), name(*context.core)))
        .notes.push_back(
            {context.owner->getLoc(), formatv("this runs on the {0}", name(*context.core))});
    return;
  }
  if (required && (!context.core || op->getNumRegions()))
    context = {required, op};

  if (call) {
    auto callee = dyn_cast_or_null<FunctionOpInterface>(call.resolveCallableInTable(&symbols));
    if (!callee || (callee.isExternal() && !isVectorFunction(callee)))
      hasHiddenSync = true;
    else if (!isVectorFunction(callee))
      pendingCallees.push_back({callee, context});
  }
  checkRegions(op, context);
  if (!isOurs)
    return;
  checkOnCore(op, context.core.value_or(CoreKind::Vector));
  // Code outside scopes runs on both cores. A flag there is legal if a vector core has it.
  if (!context.core && mixed && isCrossCoreSync(op))
    checkOnCore(op, CoreKind::Cube);
  if (!context.core && mixed && isa<SetFlagOp, WaitFlagOp>(op)) {
    Endpoint onCube = endpoints.back();
    onCube.group.core = CoreKind::Cube;
    onCube.needsPartner = false;
    endpoints.push_back(onCube);
  }
}

void KernelVerifier::checkRegions(Operation *op, CoreContext context) {
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      checkOp(&nested, context);
}

void KernelVerifier::checkFunction(Operation *entry) {
  pendingCallees.push_back({entry, {getFunctionCore(entry), entry}});
  while (!pendingCallees.empty()) {
    auto [function, context] = pendingCallees.pop_back_val();
    if (visited.insert({function, context.core}).second)
      checkRegions(function, context);
  }
}

//===----------------------------------------------------------------------===//
// Partners
//===----------------------------------------------------------------------===//

static std::string describeIds(IdMask ids) {
  if (ids == kAnyId)
    return "any id";
  SmallVector<std::string> numbers;
  for (; ids; ids &= ids - 1)
    numbers.push_back(std::to_string(llvm::countr_zero(ids)));
  return "id " + llvm::join(numbers, " or ");
}

static std::string describe(const Endpoint &endpoint) {
  auto [core, source, destination] = endpoint.group;
  if (endpoint.group.isCrossCore())
    return formatv("the {0}'s cross-core flag with {1}", name(core), describeIds(endpoint.ids));
  return formatv("the flag from {0} to {1} with {2}", name(source), name(destination),
                 describeIds(endpoint.ids));
}

/// Whether one slip would explain why two endpoints do not match.
static bool nearlyMatches(const Endpoint &a, const Endpoint &b) {
  if (a.isSet == b.isSet || a.group.isCrossCore() != b.group.isCrossCore())
    return false;
  return a.group == b.group || (a.ids & b.ids);
}

void KernelVerifier::checkPartners(bool acrossCores) {
  if (hasHiddenSync)
    return;
  std::map<std::pair<FlagGroup, bool>, IdMask> offered;
  for (const Endpoint &endpoint : endpoints)
    offered[{endpoint.group, endpoint.isSet}] |= endpoint.ids;

  std::vector<Endpoint> lonely;
  for (const Endpoint &endpoint : endpoints)
    if (endpoint.needsPartner && endpoint.ids &&
        !(endpoint.ids & offered[{endpoint.group, !endpoint.isSet}]) &&
        (acrossCores || !endpoint.group.isCrossCore()))
      lonely.push_back(endpoint);

  constexpr size_t maxSuspects = 64;
  ArrayRef<Endpoint> suspects = ArrayRef(lonely).take_front(maxSuspects);
  for (const Endpoint &endpoint : lonely) {
    std::string message = formatv("nothing in this kernel {0} {1}",
                                  endpoint.isSet ? "awaits" : "sets", describe(endpoint));
    SyncProblem &problem = report(Kind::NoPartner, endpoint.op, message);
    const Endpoint *suspect = llvm::find_if(
        suspects, [&](const Endpoint &other) { return nearlyMatches(endpoint, other); });
    if (suspect != suspects.end())
      problem.notes.push_back(
          {suspect->op->getLoc(), formatv("this {0} {1}, and has no partner either",
                                          suspect->isSet ? "sets" : "awaits", describe(*suspect))});
  }
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

std::vector<SyncProblem> findSyncProblems(ModuleOp module, const Target &target) {
  DenseSet<StringRef> called;
  module.walk([&](CallOpInterface call) {
    if (auto callee = dyn_cast<SymbolRefAttr>(call.getCallableForCallee()))
      called.insert(callee.getLeafReference());
  });

  // `getKernels` would miss a `tt.func`, and a private function deserves the checks too.
  // A kernel is known by its name, and by whether it is split.
  llvm::MapVector<std::pair<StringRef, unsigned>, SmallVector<Operation *, 2>> kernels;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    StringRef name = function.getName();
    if (function.isExternal() || isHostFunction(function) || isVectorFunction(function) ||
        (called.contains(name) && !function->hasAttr("hacc.entry")))
      continue;
    std::optional<StringRef> mixedName = getMixedKernelName(function);
    kernels[{mixedName.value_or(name), mixedName.has_value()}].push_back(function);
  }

  std::vector<SyncProblem> problems;
  for (auto &[key, functions] : kernels) {
    bool isSplit = key.second;
    KernelVerifier verifier(target, isSplit || isMixedFunction(functions.front()), problems);
    for (Operation *function : functions)
      verifier.checkFunction(function);
    verifier.checkPartners(/*acrossCores=*/!isSplit || functions.size() == 2);
  }

  // An op is checked once for each core and kernel that runs it. Its first problem of a kind does.
  std::set<std::tuple<Operation *, Kind, DiagnosticSeverity>> seen;
  std::vector<SyncProblem> distinct;
  for (SyncProblem &problem : problems)
    if (seen.insert({problem.op, problem.kind, problem.severity}).second)
      distinct.push_back(std::move(problem));
  return distinct;
}

namespace {
struct VerifySyncPass : impl::VerifySyncPassBase<VerifySyncPass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    FailureOr<Target> chosen = getTarget(getOperation(), target);
    if (failed(chosen))
      return signalPassFailure();
    for (const SyncProblem &problem : findSyncProblems(getOperation(), *chosen)) {
      Location location = problem.op->getLoc();
      bool isError = problem.severity == DiagnosticSeverity::Error;
      InFlightDiagnostic diagnostic = isError ? emitError(location) : emitWarning(location);
      diagnostic << hivm::name(problem.kind) << ": " << problem.message;
      for (const SyncProblem::Note &note : problem.notes)
        diagnostic.attachNote(note.location) << note.message;
      if (isError)
        signalPassFailure();
    }
  }
};
} // namespace

} // namespace hivm
