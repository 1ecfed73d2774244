// A cross-core flag orders only the pipe that sets it and the pipe that awaits it. Where the data
// moves on another pipe, a flag inside the core can relay it.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {
namespace {

/// Each relay that is tried costs a proof.
constexpr unsigned kMaxTried = 64;

/// A set directly before its wait. They go before a cross-core set, or after a cross-core wait.
struct Relay {
  CoreKind core;
  Pipe source;
  Pipe destination;
  Operation *beside;
};

/// The relays that would tie `use` to the cross-core flags of its core, the nearest flags first.
SmallVector<Relay> relaysFor(const MemoryUse &use, const Kernel &kernel) {
  SmallVector<Relay> sets, waits;
  size_t setsBefore = 0, waitsBefore = 0;
  kernel.on(use.core).walk([&](Operation *op) {
    if (op == use.op())
      std::tie(setsBefore, waitsBefore) = std::pair(sets.size(), waits.size());
    if (!isa<SyncBlockSetOp, SyncBlockWaitOp>(op))
      return;
    SyncStep step = getSyncSteps(op, use.core, /*mixed=*/true).front();
    if (step.kind == SyncStep::Set)
      sets.push_back({use.core, use.pipe, step.pipe, op});
    else
      waits.push_back({use.core, step.pipe, use.pipe, op});
  });
  std::rotate(sets.begin(), sets.begin() + setsBefore, sets.end());
  std::rotate(waits.begin(), waits.begin() + waitsBefore, waits.end());
  sets.append(waits.rbegin(), waits.rend());
  llvm::erase_if(sets, [](const Relay &relay) { return relay.source == relay.destination; });
  return sets;
}

/// Returns the new ops. With no flag to spare for the two pipes, that is a `PIPE_ALL` barrier.
SmallVector<Operation *, 2> create(const Relay &relay, const Kernel &kernel, const Target &target) {
  auto [core, source, destination, beside] = relay;
  uint8_t usable = usableIds(target, source, destination, findFlags(kernel, core, target));
  OpBuilder builder(isa<SyncBlockSetOp>(beside) ? beside : beside->getNextNode());
  Location location = beside->getLoc();
  if (!usable || target.pairStatus(core, source, destination) != PairStatus::Legal)
    return {PipeBarrierOp::create(builder, location, Pipe::All)};
  IntegerAttr id = builder.getI64IntegerAttr(llvm::countr_zero(usable));
  return {SetFlagOp::create(builder, location, source, destination, id),
          WaitFlagOp::create(builder, location, source, destination, id)};
}

Proof findConflicts(const Kernel &kernel, const Target &target, bool findWitness) {
  ProofOptions options;
  options.exhaustive = true;
  options.findWitness = findWitness;
  return Prover(kernel, target).prove(options);
}

/// The conflict of two ops between the cube core and a vector core, if the proof has one.
std::optional<Conflict> conflictBetween(Operation *a, Operation *b, const Proof &proof) {
  for (const Conflict &each : llvm::concat<const Conflict>(proof.unordered, proof.undecided))
    if (each.earlier.core != each.later.core &&
        std::minmax({each.earlier.op(), each.later.op()}) == std::minmax({a, b}))
      return each;
  return std::nullopt;
}

} // namespace

void addRelays(const Kernel &kernel, const Target &target,
               function_ref<bool(Operation *)> isExempt) {
  unsigned tried = 0;
  auto tryRelay = [&](const Relay &relay, const Proof &race) {
    if (isExempt(relay.beside) || ++tried > kMaxTried)
      return false;
    SmallVector<Operation *, 2> added = create(relay, kernel, target);
    if (conflictBetween(race.op, race.otherOp, findConflicts(kernel, target, false))) {
      llvm::for_each(added, std::mem_fn(&Operation::erase));
      return false;
    }
    emitRemark(relay.beside->getLoc())
        << "ordered " << name(relay.source) << " before " << name(relay.destination)
        << ", so that a cross-core flag covers the data that the cores exchange";
    return true;
  };
  for (bool isBetter = true; isBetter;) {
    // Only a race that some launch shows is worth the stall.
    Proof race = findConflicts(kernel, target, /*findWitness=*/true);
    std::optional<Conflict> conflict = conflictBetween(race.op, race.otherOp, race);
    if (race.verdict != ProofVerdict::Error || !conflict)
      return;
    SmallVector<Relay> relays = relaysFor(conflict->earlier, kernel);
    relays.append(relaysFor(conflict->later, kernel));
    isBetter = llvm::any_of(relays, [&](const Relay &relay) { return tryRelay(relay, race); });
  }
}

} // namespace hivm::insertion
