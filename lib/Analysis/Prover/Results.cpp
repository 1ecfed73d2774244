// Turns suspects into conflicts and messages.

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

std::optional<FaultKind> faultOf(const Suspect &suspect) {
  switch (suspect.kind) {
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
  if (later.space != Space::GM && race.begin >= 0 && race.end < kInfinity / 2)
    memory += llvm::formatv("[{0}, {1})", race.begin / 8, llvm::divideCeil(race.end, 8));
  return llvm::formatv(isSure ? "{0} {1}s {2} that {3} may still {4}{5}"
                              : "{0} may {1} {2} that {3} may still {4}{5}",
                       pipeOf(race.statement), verb(later), memory, pipeOf(race.other),
                       verb(earlier), race.carrier == kNone ? "" : " for an earlier iteration");
}

std::string describe(const Model &model, const Suspect &suspect, bool isSure) {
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
  case Suspect::Obstacle:
    return model.obstacles[statement.target];
  case Suspect::OverBudget:
    return "the kernel has too many states";
  }
  llvm_unreachable("unknown suspect");
}

} // namespace hivm::model
