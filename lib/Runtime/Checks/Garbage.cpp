// Data that nothing wrote, or that we could not compute, where it comes to matter.

#include "Machine/Machine.h"

namespace hivm::rt {

/// A memory remembers where so many of its pieces of garbage came from.
constexpr size_t kMaxGarbageRecords = 32;

void Garbage::readsGarbage(RunningInstruction &instruction, Memory &memory, const View &view) {
  ByteRange bytes = *boundsOf(view);
  auto copied = std::find_if(memory.garbage.rbegin(), memory.garbage.rend(),
                             [&](const auto &record) { return record.first.overlaps(bytes); });
  instruction.runner.lastGarbage = copied != memory.garbage.rend()
                                       ? copied->second
                                       : GarbageOrigin{memory.buffer, bytes, instruction.place()};
}

void Garbage::written(RunningInstruction &instruction, const Touched &touched) {
  Memory &memory = touched.memory;
  const Buffer &buffer = *memory.buffer;
  if ((touched.written & kPoisoned) && buffer.isOutput)
    uncomputed[&memory] = {instruction.core, instruction.place()};
  if (!(touched.written & kUninitialized))
    return;
  if (buffer.isOutput && machine.launch.computeData)
    instruction.reportIn(buffer, FindingKind::UninitializedRead,
                         cat(instruction.site->name(),
                             " stores data that nothing initialised within ",
                             describe(buffer, touched.bounds)));

  if (const std::optional<GarbageOrigin> &origin = instruction.runner.lastGarbage) {
    std::erase_if(memory.garbage,
                  [&](const auto &record) { return touched.bounds.contains(record.first); });
    if (memory.garbage.size() == kMaxGarbageRecords)
      memory.garbage.erase(memory.garbage.begin());
    memory.garbage.emplace_back(touched.bounds, *origin);
  }
}

void Garbage::steers(RunningInstruction &instruction, const View &view, Marks marks) {
  if (!(marks & (kPoisoned | kUninitialized)))
    return;
  bool isPoisoned = marks & kPoisoned;
  instruction.reportIn(
      *view.buffer, isPoisoned ? FindingKind::Incomplete : FindingKind::UninitializedRead,
      cat("an address or a branch depends on ", describe(*view.buffer, *boundsOf(view)),
          isPoisoned ? ", which comes from an op whose result is not modelled"
                     : ", which nothing has initialised"));
}

void Garbage::explain(Core &core, Finding &finding) {
  if (finding.kind != FindingKind::UninitializedRead || !core.lastGarbage)
    return;
  const auto &[buffer, bytes, place] = *core.lastGarbage;
  finding.notes.push_back(machine.reporter.remark(
      place, cat("it comes from ", describe(*buffer, bytes), ", which ",
                 machine.sites[place.site].name(), " read here before all of it was written")));
}

void Garbage::launchEnded() {
  for (const Memory &memory : machine.globalMemories()) {
    const Buffer &buffer = *memory.buffer;
    auto found = uncomputed.find(&memory);
    if (found == uncomputed.end() || !machine.launch.computeData || buffer.isDiscarded ||
        !(buffer.allMarks() & kPoisoned))
      continue;
    auto [core, place] = found->second;
    if (Finding *finding = machine.reporter.add(FindingKind::Incomplete, core, place)) {
      machine.reporter.say(
          *finding, place,
          cat("argument ", buffer.name(), " depends on an op whose arithmetic is not modelled"));
      finding->buffer = buffer.name();
    }
  }
}

} // namespace hivm::rt
