// Runs one instruction: turns its touches into accesses, and shows each to the checks.

#include "Checks/Bounds.h"
#include "Compute/Execution.h"
#include "Compute/Operands.h"
#include "Machine.h"

namespace hivm::rt {

RunningInstruction::RunningInstruction(Machine &machine, Core &runner, PipeState &pipe,
                                       const Place &place, Tick tick)
    : runner(runner), pipe(pipe), machine(machine) {
  site = &machine.sites[place.site];
  target = &machine.target;
  core = runner.id;
  computes = machine.launch.computeData || site->alwaysComputes;
  tracksSubBlocks = machine.vectorsPerBlock > 1;
  access.epoch = {runner.block->index, tick, pipe.lane};
  access.place = place;
  ++machine.serial;
}

void Machine::runWork(Core &core, PipeState &pipe, const Place &place, IssuedOp &operation,
                      const PlannedWork &planned) {
  const SiteInfo &info = program.infos[place.site];
  const sem::Work &work = *planned.work;
  RunningInstruction instruction(*this, core, pipe, place, ++pipe.started);
  instruction.planned = &planned;
  instruction.words = operation.words.data();
  instruction.scalarMarks = operation.scalarMarks;
  instruction.access.lock = operation.lock;
  checks.notify([&](auto &check) { check.starting(instruction); });

  if (!instruction.computes && !instruction.tracksSubBlocks && planned.isPlain && !info.kernel) {
    instruction.touchPlanned();
  } else {
    instruction.control = operation.control;
    if (operation.plan->works.size() > 1)
      instruction.carried = &operation.carried;
    if (info.kernel)
      info.kernel->run(instruction);
    else
      execute(instruction, info.meaning->computation, work);
  }
  polls.endInstruction();
  estimate.spend(core, pipe, place.site, info.meaning->computation, work, instruction.traffic);
}

Buffer *RunningInstruction::remember(Memory *memory) {
  if (!memory)
    return nullptr;
  resolved[numResolved++ % resolved.size()] = memory;
  return memory->buffer;
}

Buffer *RunningInstruction::resolve(Handle handle) {
  return remember(machine.resolve(runner, handle));
}

Buffer *RunningInstruction::subBlockUB(int subBlock) {
  const std::vector<Core *> &vectors = runner.block->vectors;
  if (size_t(subBlock) >= vectors.size() ||
      (vectors[subBlock] != &runner && !target->chip().coresShareMemories))
    return nullptr;
  return remember(machine.spaceOf(*vectors[subBlock], Space::UB));
}

Memory &RunningInstruction::memoryOf(const Buffer &buffer) {
  for (Memory *memory : resolved)
    if (memory && memory->buffer == &buffer)
      return *memory;
  return machine.memoryOf(*runner.block, buffer);
}

void RunningInstruction::readsGarbage(const View &view) {
  machine.checks.notify(
      [&](auto &check) { check.readsGarbage(*this, memoryOf(*view.buffer), view); });
}

void RunningInstruction::report(FindingKind kind, std::string message) {
  if (Finding *finding = machine.reporter.add(kind, core, place())) {
    machine.reporter.say(*finding, place(), message);
    machine.checks.notify([&](auto &check) { check.explain(runner, *finding); });
  }
}

Finding *RunningInstruction::reportIn(const Buffer &buffer, FindingKind kind,
                                      std::string_view message) {
  Finding *finding = machine.reporter.add(kind, core, place(), place().site, machine.serial);
  if (finding) {
    machine.reporter.say(*finding, place(), message);
    finding->buffer = buffer.name();
    machine.checks.notify([&](auto &check) { check.explain(runner, *finding); });
  }
  return finding;
}

void RunningInstruction::print(std::string_view text) {
  if (machine.launch.print)
    machine.launch.print(text);
}

bool RunningInstruction::takeSteps(uint64_t steps) {
  machine.steps += steps;
  return machine.steps < machine.nextCheckpoint || machine.withinLimits(runner, place());
}

void RunningInstruction::giveUp(const Site &where, std::string reason) {
  machine.stop(runner, &where == site ? place() : Place{SiteId(&where - machine.sites.data())},
               reason);
}

static ByteRange allocationOf(int64_t base, int64_t bytes) {
  return bytes > 0 && bytes < kWildAddress ? ByteRange{base, base + bytes} : ByteRange{0, 0};
}

inline bool RunningInstruction::admit(const Touched &touched) {
  Memory &memory = touched.memory;
  if (!isWithin(memory, touched.bounds) &&
      !growOrReport(machine, *this, memory, touched.bounds, touched.kind))
    return false;
  access.kind = touched.kind == AccessKind::ReadWrite ? AccessKind::Write : touched.kind;
  access.atomic = touched.kind == AccessKind::Atomic && planned
                      ? sem::atomicClassOf(planned->work->atomicOp, touched.type)
                      : sem::AtomicClass();
  access.dependsOnSubBlock = false;
  if (touched.kind != AccessKind::Read) {
    Space space = memory.buffer->space();
    bool isShared = space != Space::UB && space != Space::Private;
    runner.wroteSharedMemory |= isShared;
    access.dependsOnSubBlock = isShared && (touched.kind != AccessKind::Write ||
                                            ((touched.written | scalarMarks) & kSubBlock));
    memory.writtenEnd = std::max(memory.writtenEnd, touched.bounds.high);
  }
  machine.checks.notify([&](auto &check) { check.touched(*this, touched); });
  if (Observer *observer = machine.launch.observer; observer && !memory.owned)
    observer->touched(*memory.buffer, touched.bounds.low, touched.bounds.high, touched.kind,
                      place().site);
  return true;
}

inline void RunningInstruction::record(const Touched &touched, const Footprint &footprint) {
  Space space = touched.memory.buffer->space();
  if (space == Space::Private)
    return;
  access.footprint = footprint;
  machine.estimate.access(traffic, touched.memory, touched.kind, footprint);
  if (machine.program.mayPoll)
    machine.polls.access(*this, touched.memory);
  machine.checks.notify([&](auto &check) { check.accessed(*this, touched); });
}

bool RunningInstruction::touchView(const View &view, AccessKind kind, Marks written,
                                   const sem::Touch *described) {
  if (view.empty())
    return true;
  if (!view.buffer) {
    report(FindingKind::OutOfBounds, cat(site->name(), " addresses a memory that this core lacks"));
    return false;
  }
  Memory &memory = memoryOf(*view.buffer);
  std::optional<ByteRange> bounds = boundsOf(view);
  if (!bounds) {
    reportWildAddress(*this, memory, kind);
    return false;
  }
  Touched touched = {
      memory,    *bounds,  kind, written, allocationOf(view.base, view.allocatedBytes),
      described, view.type};
  if (!admit(touched)) {
    touchPartsInBounds(view, kind, written);
    return false;
  }
  if (isDense(view))
    record(touched, Footprint::of(*bounds));
  else
    forEachFootprint(view, [&, first = true](const Footprint &footprint) mutable {
      record(touched, footprint);
      return std::exchange(first, false) || takeSteps(1);
    });
  return !machine.stopped;
}

void RunningInstruction::touchPartsInBounds(const View &view, AccessKind kind, Marks written) {
  if (overhangsArgument(view))
    forEachPartInBounds(
        view, [&](const View &part) { touchView(part, kind, written, nullptr); },
        [&] { return !machine.stopped && takeSteps(1); });
}

inline bool RunningInstruction::touchSimple(Memory &memory, const PlannedTouch &touch,
                                            Marks written) {
  Footprint footprint = touch.footprint;
  ByteRange allocation = {0, 0};
  if (touch.operand) {
    int64_t base = words[touch.operand->firstWord + 1],
            offset = words[touch.operand->firstWord + 2];
    if (isWild(base) || isWild(offset)) {
      reportWildAddress(*this, memory, touch.touch->kind);
      return false;
    }
    footprint.start += base + offset * touch.elementBytes;
    allocation = allocationOf(base, touch.operand->allocatedBytes(words));
  }
  Touched touched = {memory,
                     {footprint.start, footprint.start + touch.span},
                     touch.touch->kind,
                     written,
                     allocation,
                     touch.touch,
                     touch.touch->region.type};
  if (!admit(touched)) {
    View view = viewOf(*site, words, touch.touch->region);
    view.buffer = memory.buffer;
    touchPartsInBounds(view, touched.kind, written);
    return false;
  }
  record(touched, footprint);
  return !machine.stopped;
}

bool RunningInstruction::touchDescribed(const View &view, const sem::Touch &described,
                                        Marks written) {
  const PlannedTouch &touch = planned->touches[&described - planned->work->touches.data()];
  if (touch.kind == PlannedTouch::Simple && view.buffer)
    return touchSimple(memoryOf(*view.buffer), touch, written);
  return touchView(view, described.kind, written, &described);
}

void RunningInstruction::touchPlanned() {
  for (bool reads : {true, false}) {
    for (const PlannedTouch &touch : planned->touches) {
      if (touch.kind == PlannedTouch::Empty || (touch.touch->kind == AccessKind::Read) != reads)
        continue;
      const sem::Region &region = touch.touch->region;
      Handle handle = touch.operand ? words[touch.operand->firstWord] : Handle(region.space);
      if (Memory *memory = machine.resolve(runner, handle))
        touchSimple(*memory, touch, 0);
      else
        touchView(viewOf(*site, words, region), touch.touch->kind, 0, touch.touch);
    }
  }
}

} // namespace hivm::rt
