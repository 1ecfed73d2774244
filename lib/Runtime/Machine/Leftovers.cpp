// Gathers the state in which cores and blocks leave the chip.

#include "Machine.h"

namespace hivm::rt {

using Kind = Leftover::Kind;

void Machine::leave(Leftover leftover, const Place &place) {
  leftover.site = place.site;
  if (leftovers.size() < Report::kMaxLeftovers)
    leftovers.push_back(leftover);
  checks.notify([&](auto &check) { check.leftBehind(leftover, place); });
}

void Machine::gatherLeftovers(Core &core) {
  for (size_t index : core.flags.used())
    if (const Flag &flag = core.flags[index]; flag.sets > flag.waits)
      leave({.kind = Kind::Flag,
             .core = core.id,
             .id = flag.id % kNumEventIds,
             .source = flag.source,
             .destination = flag.destination,
             .sets = flag.sets,
             .waits = flag.waits},
            flag.lastSet);
  for (const auto &[id, mutex] : core.mutexes)
    if (mutex.holder)
      leave({.kind = Kind::Mutex, .core = core.id, .id = id, .source = *mutex.holder},
            mutex.lockedAt);
  if (auto unit = std::ranges::find_if(core.units, &CoreRegisters::Unit::full);
      unit != core.units.end())
    leave({Kind::UnitFlag, core.id, (unit - core.units.begin()) * kUnitFlagBytes}, unit->updatedAt);
  if (sem::Control{core.control}.atomicOp())
    leave({Kind::AtomicMode, core.id, int64_t(core.control)}, core.atomicModeSetAt);
}

void Machine::gatherLeftovers(const LazyTable<Rendezvous, kNumCrossCoreIds> &table) {
  for (size_t id : table.used())
    if (const Rendezvous &rendezvous = *table.find(id); !rendezvous.open.empty())
      leave({.kind = Kind::OpenRound,
             .core = rendezvous.open.front().firstSetter,
             .id = int64_t(id),
             .sets = rendezvous.completed + 1},
            rendezvous.open.front().firstSet);
}

void Machine::gatherLeftovers(Block &block) {
  gatherLeftovers(block.groupRendezvous);
  gatherLeftovers(block.subBlockRendezvous);
  for (auto &core : block.cores)
    for (size_t index : core->counters.used())
      if (const Counter &counter = core->counters[index]; !counter.pending.empty())
        leave({.kind = Kind::Counter,
               .core = counter.lastSetter,
               .id = int64_t(index % kNumCrossCoreIds),
               .sets = counter.increments,
               .waits = counter.waits,
               .receiver = core->id},
              counter.lastSet);
}

} // namespace hivm::rt
