// Follows a run and estimates its cycles. No verdict depends on it.

#pragma once

#include "Cost.h"
#include "Machine/State.h"
#include "hivm/Runtime/Launch.h"

#include <queue>

namespace hivm::rt {

class Estimate {
public:
  /// `cores` run at once.
  Estimate(const Launch &launch, int64_t cores);

  const Timing timing;

  void issue(Core &core) {
    PipeTime &time = core.scalar().time;
    time.free.cycle += timing.issueLatency;
    time.busy += timing.issueLatency;
  }
  void spend(Core &core, PipeState &pipe, SiteId site, const sem::Effort &effort,
             const Traffic &traffic) {
    Cost cost = costOf(timing, gmRate, pipe.pipe, effort, traffic);
    occupy(core, pipe, site, traffic.cycles.value_or(cost.cycles), cost.latency);
  }
  void occupy(Core &core, PipeState &pipe, SiteId site, double cycles, double latency) {
    PipeTime &time = pipe.time;
    time.free.cycle += cycles;
    time.busy += cycles;
    if (timeline)
      recordWork(core, pipe, site, cycles);
    time.done.delayTo({time.free.cycle + latency, time.free.event});
  }
  /// When a signal arrives that the pipe gives once its work so far is complete.
  Moment fire(Core &core, PipeState &pipe, SiteId site, double latency) {
    Moment moment = pipe.time.idle();
    if (timeline)
      recordSet(core, pipe, site, moment);
    moment.cycle += latency;
    return moment;
  }
  void wait(Core &core, PipeState &pipe, SiteId site, Moment until) {
    idleUntil(core, pipe, site, Timeline::Event::Kind::Wait, until);
  }
  void barrier(Core &core, PipeState &pipe, SiteId site);
  void barrierOfAll(Core &core, SiteId site);

  /// `waitsForRoom` if another block has to end before this one can start.
  void startBlock(Block &block, bool waitsForRoom);
  void endCore(Core &core);
  void endBlock(const Block &block);
  /// Takes the blocks that have not ended too.
  void summarize(std::span<const std::unique_ptr<Block>> resident, Stats &stats);

private:
  void idleUntil(Core &core, PipeState &pipe, SiteId site, Timeline::Event::Kind kind,
                 Moment until) {
    double from = pipe.time.free.cycle;
    pipe.time.free.delayTo(until);
    pipe.time.stalled += pipe.time.free.cycle - from;
    if (timeline)
      recordStall(core, pipe, site, kind, from, until);
  }

  // Timeline.cpp
  Timeline::EventId record(const Timeline::Event &event);
  void recordWork(Core &core, PipeState &pipe, SiteId site, double cycles);
  void recordSet(Core &core, PipeState &pipe, SiteId site, Moment &time);
  void recordStall(Core &core, PipeState &pipe, SiteId site, Timeline::Event::Kind kind,
                   double from, Moment until);
  void findCriticalPath();

  Timeline *timeline;
  double gmRate;
  /// When each physical core group that has finished a block is free again.
  std::priority_queue<double, std::vector<double>, std::greater<>> freeGroups;
  Moment end;
  struct Usage {
    double cycles = 0;
    std::array<double, kNumPipes> busy = {}, stalled = {};
  };
  /// By core kind.
  std::array<Usage, 2> usage;
};

} // namespace hivm::rt
