// Unit flags: a full or empty bit for each 512 bytes of L0C, which M fills and FIX empties.

#include "Compute/Operands.h"
#include "Machine.h"

namespace hivm::rt {

void Machine::perform(const Place &place, const sem::UnitFlags &action) {
  Core &core = *current;
  if (action.kind == sem::UnitFlags::Skip) {
    core.skippedUnitUpdate = core.skippedUnitUpdate.value_or(place);
    return;
  }
  View tile = viewOf(sites[place.site], core.issuing->words.data(), action.tile);
  std::optional<ByteRange> bytes = tile.empty() ? std::nullopt : boundsOf(tile);
  if (!core.has(action.pipe) || !bytes ||
      !ByteRange{0, target.capacity(Space::L0C)}.contains(*bytes))
    return;
  auto first = uint16_t(bytes->low / kUnitFlagBytes);
  auto last = uint16_t((bytes->high + kUnitFlagBytes - 1) / kUnitFlagBytes);
  if (core.units.size() < last)
    core.units.resize(last);
  bool awaits = action.kind == sem::UnitFlags::Await;
  submit(core[action.pipe], {.kind = awaits ? Task::Kind::AwaitUnits : Task::Kind::UpdateUnits,
                             .full = action.full,
                             .units = {first, last},
                             .place = place});
}

static std::span<CoreRegisters::Unit> unitsOf(Core &core, const Task &task) {
  return std::span(core.units).first(task.units.second).subspan(task.units.first);
}

// Only M fills a unit and only FIX empties it, so they take turns in the same order in any
// schedule.
bool Machine::awaitUnits(Core &core, PipeState &pipe, const Task &task) {
  for (const CoreRegisters::Unit &unit : unitsOf(core, task))
    if (unit.full != task.full)
      return false;
  const Latch *taken = nullptr;
  for (const CoreRegisters::Unit &unit : unitsOf(core, task)) {
    if (unit.update && unit.update != taken) {
      taken = unit.update.get();
      take(core, pipe, task.place.site, taken->signal);
    }
  }
  return true;
}

void Machine::updateUnits(Core &core, PipeState &pipe, const Task &task) {
  Ref<Latch> update = new Latch;
  give(core, pipe, task.place.site, 0, update->signal);
  for (CoreRegisters::Unit &unit : unitsOf(core, task))
    unit = {task.full, task.place, update};
  wake(core);
}

} // namespace hivm::rt
