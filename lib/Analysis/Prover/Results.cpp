// Turns what was found in a model into conflicts, messages, witnesses and assumptions.

#include "Results.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace hivm::model {

static MemoryUse useOf(const Model &model, unsigned index) {
  const SymbolicAccess &access = model.accesses[index];
  const Statement &touch = model.statements[access.statement];
  return {access.operand, touch.slot,  model.cores[touch.core].kind,
          touch.pipe,     access.kind, access.space};
}

std::vector<Conflict> conflictsOf(const Model &model, ArrayRef<Suspect> suspects,
                                  function_ref<bool(const Suspect &)> wanted) {
  std::vector<Conflict> conflicts;
  DenseMap<std::tuple<OpOperand *, OpOperand *, Operation *, unsigned>, size_t> known;
  for (const Suspect &race : suspects) {
    if (race.kind != Suspect::Race || !wanted(race))
      continue;
    unsigned core = model.statements[race.other].core;
    Conflict conflict{useOf(model, race.otherAccess), useOf(model, race.access),
                      race.carrier == kNone ? nullptr : model.loops[race.carrier].parts[core].op,
                      race.overlaps, core != model.statements[race.statement].core};
    unsigned kinds = unsigned(conflict.earlier.kind) << 3 | unsigned(conflict.later.kind) << 1 |
                     conflict.crossesCores;
    auto [entry, isNew] = known.try_emplace(
        {conflict.earlier.operand, conflict.later.operand, conflict.carrier, kinds},
        conflicts.size());
    if (isNew)
      conflicts.push_back(conflict);
    conflicts[entry->second].overlaps |= race.overlaps;
  }
  return conflicts;
}

std::optional<FaultKind> faultOf(const Model &model, const Suspect &suspect) {
  switch (suspect.kind) {
  case Suspect::BrokenRule:
    return FaultKind(model.statements[suspect.statement].rule);
  case Suspect::Race:
    return FaultKind::Race;
  case Suspect::Deadlock:
    return FaultKind::Deadlock;
  case Suspect::DoubleSet:
    return FaultKind::DoubleSet;
  case Suspect::FlagLeak:
    return FaultKind::FlagLeak;
  case Suspect::CounterOverflow:
    return FaultKind::CounterOverflow;
  case Suspect::BadId:
    return FaultKind::BadId;
  default:
    return std::nullopt;
  }
}

static std::string describeRace(const Model &model, const Suspect &race, bool isSure) {
  auto pipeOf = [&](unsigned at) {
    const Statement &touch = model.statements[at];
    if (model.statements[race.other].core == model.statements[race.statement].core)
      return std::string(name(touch.pipe));
    const ModelCore &core = model.cores[touch.core];
    return llvm::formatv("{0} of {1}", name(touch.pipe),
                         core.kind == CoreKind::Cube ? "the AIC"
                         : core.subBlock             ? "AIV 1"
                                                     : "AIV 0")
        .str();
  };
  const SymbolicAccess &later = model.accesses[race.access],
                       &earlier = model.accesses[race.otherAccess];
  auto verb = [](const SymbolicAccess &access) {
    return access.kind == AccessKind::Read ? "read" : "write";
  };
  std::string memory(name(later.space));
  if (later.space != Space::GM && later.space != Space::L0A && race.begin >= 0 &&
      race.end < kInfinity / 2)
    memory += llvm::formatv("[{0}, {1})", race.begin / 8, llvm::divideCeil(race.end, 8));
  return llvm::formatv(isSure ? "{0} {1}s {2} that {3} may still {4}{5}"
                              : "{0} may {1} {2} that {3} may still {4}{5}",
                       pipeOf(race.statement), verb(later), memory, pipeOf(race.other),
                       verb(earlier), race.carrier == kNone ? "" : " for an earlier iteration");
}

static std::string describe(const Model &model, const Suspect &suspect, bool isSure) {
  const Statement &statement = model.statements[suspect.statement];
  std::string flag =
      statement.isCrossCore()
          ? "cross-core flag"
          : llvm::formatv("flag {0}->{1}", name(statement.pipe), name(statement.otherPipe)).str();
  if (suspect.id)
    flag += " " + std::to_string(*suspect.id);
  switch (suspect.kind) {
  case Suspect::Race:
    return describeRace(model, suspect, isSure);
  case Suspect::Deadlock:
    return isSure ? "the wait for " + flag + " never ends" : flag + " may not be set by now";
  case Suspect::DoubleSet:
    if (statement.kind == Statement::LibraryFlag)
      return flag + (isSure ? " is" : " may be") + " still set when this op's routine sets it";
    return flag + (isSure ? " is" : " may be") + " set again before any wait";
  case Suspect::FlagLeak:
  case Suspect::CounterLeak:
    return flag + (isSure ? " is" : " may be") + " still set when the kernel ends";
  case Suspect::CounterOverflow:
    return llvm::formatv("{0} {1} set more than {2} times ahead of its waits", flag,
                         isSure ? "can be" : "may be", kMaxCounterValue);
  case Suspect::BadId: {
    int last = (statement.isCrossCore() ? kNumCrossCoreIds : kNumEventIds) - 1;
    if (!suspect.id)
      return llvm::formatv("the id of this flag may lie outside 0..{0}", last);
    return llvm::formatv("the id of this flag {0} {1}, outside 0..{2}", isSure ? "is" : "may be",
                         *suspect.id, last);
  }
  case Suspect::AmbiguousPairing:
    return flag + " may be used by two pipes that are not ordered";
  case Suspect::OutOfStep:
    return "the cores trade flags in this loop, but may not reach it together";
  case Suspect::BrokenRule:
  case Suspect::Obstacle:
    return model.obstacles[statement.target];
  case Suspect::OverBudget:
    return "the kernel has too many states";
  }
  llvm_unreachable("unknown suspect");
}

Witness witnessOf(const Kernel &kernel, const Model &model, const FailingLaunch &failure) {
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

void blame(Proof &proof, const Model &model, const Suspect &suspect, bool isSure) {
  proof.verdict = isSure ? ProofVerdict::Error : ProofVerdict::NotProved;
  proof.fault = faultOf(model, suspect);
  proof.op = model.statements[suspect.statement].op;
  proof.otherOp = suspect.other == kNone ? nullptr : model.statements[suspect.other].op;
  proof.message = describe(model, suspect, isSure);
}

/// The most blocks that run at once, if the kernel's blocks wait for each other.
static std::optional<int> findBlockLimit(const Model &model) {
  auto spansBlocks = [](const Statement &each) { return each.mode == CrossCoreMode::AllCores; };
  if (!model.hasLocks && llvm::none_of(model.statements, spansBlocks))
    return std::nullopt;
  return model.cores.front().kind == CoreKind::Cube ? model.target.cubeCores
                                                    : model.target.vectorCores;
}

void listAssumptions(Proof &proof, const Model &model) {
  proof.trustsIndices = model.trustsIndices;
  proof.trustsSums = (model.makesAssumptions && model.hasSums) || model.hasUnboundedCounters;
  proof.trustsAssumptions = model.makesAssumptions && model.hasAssumptions;
  bool writes = false;
  DenseSet<TermId> buffers;
  for (const SymbolicAccess &access : model.accesses) {
    if (access.space == Space::GM) {
      writes |= access.kind != AccessKind::Read;
      buffers.insert(access.buffer);
    }
  }

  std::vector<std::string> &clauses = proof.assumptions;
  if (proof.trustsIndices)
    clauses.push_back("the indices and masks that come from data are in bounds");
  if (proof.trustsSums)
    clauses.push_back("its 32-bit sums do not overflow");
  if (model.hasWideSums)
    clauses.push_back("its 64-bit sums do not overflow");
  if (proof.trustsAssumptions)
    clauses.push_back("what it assumes is true");
  if (model.makesAssumptions && model.hasUnboundedTiles)
    clauses.push_back("the tiles of its products and layout transfers lie within their operands");
  if (std::optional<int> limit = findBlockLimit(model))
    clauses.push_back(llvm::formatv("it is launched on at most {0} blocks", *limit));
  if (model.hasDoubtfulSync)
    clauses.push_back("its doubtful sync works");
  if (!writes)
    return;
  if (buffers.size() > 1)
    (model.dependsOnContents ? clauses : proof.globalAssumptions)
        .push_back("its arguments do not alias");
  proof.globalAssumptions.push_back("its blocks do not race each other");
}

} // namespace hivm::model
