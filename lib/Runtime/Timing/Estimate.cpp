// The times of barriers and blocks, and their sum over a launch.

#include "Estimate.h"

#include <cmath>

namespace hivm::rt {

Estimate::Estimate(const Launch &launch, int64_t cores)
    : timing(launch.timing.value_or(Timing::of(launch.target.arch))), timeline(launch.timeline),
      gmRate(std::min(timing.gmPipeRate, timing.gmRate / double(std::max<int64_t>(1, cores)))) {
  if (timeline)
    *timeline = {.maxEvents = timeline->maxEvents};
}

void Estimate::barrier(Core &core, PipeState &pipe, SiteId site) {
  Moment until = pipe.time.idle();
  until.cycle += timing.barrierLatency;
  idleUntil(core, pipe, site, Timeline::Event::Kind::Barrier, until);
}

static Moment allIdle(const Core &core) {
  Moment until = core[Pipe::S].time.free;
  for (const PipeState &pipe : core.pipes)
    if (pipe.exists)
      until.delayTo(pipe.time.idle());
  return until;
}

void Estimate::barrierOfAll(Core &core, SiteId site) {
  Moment until = allIdle(core);
  until.cycle += timing.barrierLatency;
  idleUntil(core, core.scalar(), site, Timeline::Event::Kind::Barrier, until);
}

void Estimate::startBlock(Block &block, bool waitsForRoom) {
  block.startCycle = 0;
  if (waitsForRoom) {
    block.startCycle = freeGroups.top();
    freeGroups.pop();
  }
  for (auto &core : block.cores)
    for (PipeState &pipe : core->pipes)
      pipe.time = {{block.startCycle}, {block.startCycle}};
}

void Estimate::endCore(Core &core) {
  Moment finished = core.scalar().time.free = allIdle(core);
  end.delayTo(finished);
  Usage &total = usage[size_t(core.id.kind)];
  total.cycles += finished.cycle - core.block->startCycle;
  for (unsigned index = 0; index < kNumPipes; ++index) {
    total.busy[index] += core.pipes[index].time.busy;
    total.stalled[index] += core.pipes[index].time.stalled;
  }
}

void Estimate::endBlock(const Block &block) {
  double cycle = 0;
  for (const auto &core : block.cores)
    cycle = std::max(cycle, core->scalar().time.free.cycle);
  freeGroups.push(cycle);
}

void Estimate::summarize(std::span<const std::unique_ptr<Block>> resident, Stats &stats) {
  for (const auto &block : resident)
    for (const auto &core : block->cores)
      for (const PipeState &pipe : core->pipes)
        end.delayTo(pipe.time.free);
  stats.cycles = uint64_t(std::min(std::ceil(end.cycle), 1e19));

  for (CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
    const Usage &total = usage[size_t(kind)];
    for (Pipe pipe : kPipes) {
      double busy = total.busy[pipeIndex(pipe)], stalled = total.stalled[pipeIndex(pipe)];
      if (busy + stalled > 0)
        stats.pipes.push_back({kind, pipe, busy / total.cycles, stalled / total.cycles});
    }
  }
  if (timeline)
    findCriticalPath();
}

} // namespace hivm::rt
