// Starts blocks, runs their cores in turn, and stops at the limits.

#include "Machine.h"

#include <cmath>

namespace hivm::rt {

constinit thread_local Machine *Machine::active = nullptr;

/// The steps after which a core lets others run, and the limits are checked.
constexpr uint64_t kQuantum = 1 << 18;
/// Leaves room for a quantum, and for all that the queues hold.
constexpr Tick kMaxTick = std::numeric_limits<Tick>::max() - (1 << 26);

Machine::Machine(const Launch &launch)
    : launch(launch), target(launch.target), sites(launch.sites),
      timing(launch.timing.value_or(Timing::of(target.arch))), timeline(launch.timeline),
      program(sites), findings(sites), globals(launch.buffers.size()) {
  vectorsPerBlock = !launch.vectorProgram ? 0 : launch.cubeProgram ? launch.subBlocks : 1;
  capacity = std::max(1, launch.cubeProgram ? target.cubeCores : target.vectorCores);
  int64_t cores = std::min(launch.blocks, capacity) * (vectorsPerBlock + bool(launch.cubeProgram));
  gmRate = std::min(timing.gmPipeRate, timing.gmRate / double(std::max<int64_t>(1, cores)));
  for (size_t index = 0; index < globals.size(); ++index)
    globals[index].buffer = launch.buffers[index];
  if (timeline)
    *timeline = {.maxEvents = timeline->maxEvents};
}

Report run(const Launch &launch) { return Machine(launch).run(); }

Report Machine::run() {
  auto refuse = [](Report &report, std::string reason) {
    report.findings.push_back({.kind = FindingKind::Incomplete, .primary = {std::move(reason)}});
  };
  Report report;
  int64_t maxBlocks = std::min<int64_t>(launch.limits.blocks, std::numeric_limits<int32_t>::max());
  if (launch.blocks > maxBlocks) {
    refuse(report, cat("the launch has ", launch.blocks, " blocks, and the limit is ", maxBlocks));
    return report;
  }

  Machine *outer = std::exchange(active, this);
  try {
    schedule();
    if (!stopped)
      reportDeadlocks();
    bool complete = !stopped && nextBlock >= launch.blocks &&
                    std::ranges::none_of(resident, [](auto &block) { return block->running; });
    for (auto &block : resident) {
      reportDeferredRaces(*block);
      if (complete)
        reportCounterLeaks(*block);
    }
    if (complete) {
      reportHeldLocks();
      for (auto &gathers : allCoreGathers)
        reportOpenRounds(gathers);
    }
  } catch (const std::bad_alloc &) {
    outOfMemory = true;
  }
  active = outer;

  if (outOfMemory) {
    resident.clear();
    globals.clear();
  }
  report.findings = findings.take();
  if (outOfMemory)
    refuse(report, "the checker ran out of memory");
  report.stats = stats;
  summarize(report.stats);
  if (timeline)
    findCriticalPath();
  return report;
}

void Machine::schedule() {
  while (!stopped) {
    if (std::exchange(wantsCompany, false) || runnable.empty())
      admitBlock();
    // Nothing else can run, so the cores that were only being polite go on.
    if (runnable.empty())
      for (auto &block : resident)
        for (auto &core : block->cores)
          if (core->stall == Stall::Backlog)
            makeRunnable(*core);
    if (runnable.empty())
      return;

    current = runnable.front();
    runnable.pop();
    current->fiber.resume();
    if (current->stall == Stall::Finished)
      finishCore(*current);
  }
}

void Machine::coreMain() {
  Machine &machine = *active;
  const Launch &launch = machine.launch;
  (machine.current->id.kind == CoreKind::Cube ? launch.cubeProgram : launch.vectorProgram)();
  machine.joinPipes({machine.lastSite}, Stall::Exit);
  machine.stall(Stall::Finished, {machine.lastSite});
}

std::unique_ptr<Block> Machine::makeBlock() {
  auto block = std::make_unique<Block>();
  Lane lane = 0;
  auto addCore = [&](CoreKind kind, int subBlock) {
    Core &core = *block->cores.emplace_back(std::make_unique<Core>());
    core.id = {kind, 0, subBlock};
    core.block = block.get();
    core.issueLane = lane++;
    for (Pipe pipe : target.pipes(kind))
      core[pipe] = {pipe, lane++, true, target.ordersItself(pipe)};
    core.loopValues.resize(program.numLoops);
    return &core;
  };
  if (launch.cubeProgram)
    block->cube = addCore(CoreKind::Cube, 0);
  for (int subBlock = 0; subBlock < vectorsPerBlock; ++subBlock)
    block->vectors.push_back(addCore(CoreKind::Vector, subBlock));
  return block;
}

bool Machine::admitBlock() {
  if (nextBlock >= launch.blocks || int64_t(resident.size()) >= capacity)
    return false;
  if (spare.empty())
    spare.push_back(makeBlock());
  Block &block = *resident.emplace_back(std::move(spare.back()));
  spare.pop_back();

  block.startCycle = 0;
  if (nextBlock >= capacity) {
    block.startCycle = freeGroups.top();
    freeGroups.pop();
  }
  block.index = int32_t(nextBlock++);
  block.running = block.cores.size();
  block.joinedAllCores = false;
  block.subBlockGathers.clear();
  block.groupGathers.clear();
  for (auto &core : block.cores) {
    resetCore(*core);
    makeRunnable(*core);
  }
  return true;
}

void Machine::resetCore(Core &core) {
  static_cast<CoreRegisters &>(core) = {};
  core.id.block = core.block->index;
  for (PipeState &pipe : core.pipes) {
    pipe.started = 0;
    pipe.clock = {};
    pipe.issueVersion = 0;
    pipe.free = pipe.done = {core.block->startCycle};
    pipe.busy = pipe.stalled = 0;
  }
  core.flags.clear();
  core.counters.clear();
  core.senders.clear();
  core.loadMarks.assign(program.numLoads, 0);

  auto forget = [](Memory &memory) {
    memory.shadow.clear();
    memory.cacheLines.clear();
    memory.buffer->resetMarks(kUninitialized);
  };
  for (size_t space : core.spaces.used())
    forget(core.spaces[space]);
  for (auto &allocation : core.allocations)
    if (allocation)
      forget(*allocation);
  core.fiber.start(coreMain);
}

void Machine::finishCore(Core &core) {
  reportFlagLeaks(core);
  dropCache(core);

  Block &block = *core.block;
  end.delayTo(core.scalar().free);
  Usage &total = usage[size_t(core.id.kind)];
  total.cycles += core.scalar().free.cycle - block.startCycle;
  for (unsigned index = 0; index < kNumPipes; ++index) {
    total.busy[index] += core.pipes[index].busy;
    total.stalled[index] += core.pipes[index].stalled;
  }
  if (--block.running == 0 && !block.joinedAllCores)
    retire(block);
}

void Machine::retire(Block &block) {
  reportDeferredRaces(block);
  reportCounterLeaks(block);
  double cycle = 0;
  for (auto &core : block.cores)
    cycle = std::max(cycle, core->scalar().free.cycle);
  freeGroups.push(cycle);

  auto found = std::ranges::find(resident, &block, &std::unique_ptr<Block>::get);
  spare.push_back(std::move(*found));
  resident.erase(found);
}

void Machine::makeRunnable(Core &core) {
  core.stall = Stall::None;
  runnable.push() = &core;
}

void Machine::stall(Stall reason, const Place &place) {
  Core &core = *current;
  core.stall = reason;
  core.stalledAt = place;
  core.fiber.suspend();
}

void Machine::checkpoint() {
  bool first = steps == 1 && !stopped;
  if (poll(*current, placeOf(lastSite)) && first)
    return;
  // It may be spinning on what a block that has not started will write.
  wantsCompany = true;
  makeRunnable(*current);
  current->fiber.suspend();
}

bool Machine::poll(const Core &core, const Place &place) {
  if (stopped)
    return false;
  uint64_t limit = launch.limits.steps;
  if (steps > limit)
    stop(core, place, cat("stopped at the limit of ", limit, " steps; this loop may never end"));
  else if (std::ranges::any_of(core.pipes, [&](auto &pipe) { return pipe.started > kMaxTick; }) ||
           core[Pipe::S].clock.lanes[core.issueLane] > kMaxTick)
    stop(core, place, cat("stopped at the limit of ", kMaxTick, " instructions on one pipe"));
  else if (launch.keepGoing && !launch.keepGoing(steps))
    stop(core, place, "the run was interrupted");
  else
    nextCheckpoint = steps + std::min(kQuantum - 1, limit - steps) + 1;
  return !stopped;
}

void Machine::stop(const Core &core, const Place &place, std::string_view reason) {
  if (!stopped)
    findings.report(FindingKind::Incomplete, core.id, place, reason);
  stopped = true;
  nextCheckpoint = 0;
}

void Machine::giveUp(SiteId site) {
  stop(*current, placeOf(site), sites[site].attribute<std::string>("reason"));
  current->fiber.suspend();
}

void Machine::runOutOfMemory() {
  stopped = outOfMemory = true;
  current->fiber.suspend();
}

void Machine::summarize(Stats &result) {
  for (auto &block : resident)
    for (auto &core : block->cores)
      for (PipeState &pipe : core->pipes)
        end.delayTo(pipe.free);
  result.cycles = uint64_t(std::min(std::ceil(end.cycle), 1e19));

  for (size_t site = 0; site < sites.size(); ++site)
    result.syncOpsNeverRun += sites[site].isSync && !program.infos[site].ran;
  for (CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    const Usage &total = usage[size_t(kind)];
    for (Pipe pipe : kPipes) {
      double busy = total.busy[pipeIndex(pipe)], stalled = total.stalled[pipeIndex(pipe)];
      if (busy + stalled > 0)
        result.pipes.push_back({kind, pipe, busy / total.cycles, stalled / total.cycles});
    }
  }
}

} // namespace hivm::rt
