// Follows a run and estimates its cycles. No verdict depends on it.

#pragma once

#include "Cost.h"
#include "L2Cache.h"
#include "Machine/State.h"
#include "hivm/Runtime/Launch.h"

#include <queue>

namespace hivm::rt {

struct Recording;

class Estimate {
public:
  /// `blocks` run at once.
  Estimate(const Launch &launch, int64_t blocks);
  ~Estimate();

  const Timing timing;

  void issue(Core &core) {
    PipeTime &time = core.scalar().time;
    time.free.cycle += timing.issueLatency;
    time.busy += timing.issueLatency;
  }
  /// Adds an access of the running instruction to its traffic.
  void access(Traffic &traffic, Memory &memory, AccessKind kind, const Footprint &footprint) {
    if (memory.buffer->space() == Space::GM)
      traffic.addGlobal(timing, memory.residence, kind, footprint);
    else
      traffic.addOnChip(kind, footprint);
    if (timeline)
      recordAccess(memory, kind, footprint);
  }
  void spend(Core &core, PipeState &pipe, SiteId site, const sem::Computation &computation,
             const sem::Work &work, const Traffic &traffic);
  void occupy(Core &core, PipeState &pipe, SiteId site, const Bill &bill,
              bool needsBarrier = false) {
    PipeTime &time = pipe.time;
    if (timeline)
      recordWork(core, pipe, site, bill, needsBarrier);
    time.free.cycle += bill.cost.cycles;
    time.busy += bill.cost.cycles;
    time.done.delayTo({time.free.cycle + bill.cost.latency, time.free.event});
  }
  /// When a signal arrives that the pipe gives once its work so far is complete.
  Moment fire(Core &core, PipeState &pipe, SiteId site, double latency) {
    Moment moment = pipe.time.idle();
    if (timeline)
      recordSet(core, pipe, site, moment, latency);
    moment.cycle += latency;
    return moment;
  }
  void wait(Core &core, PipeState &pipe, SiteId site, Moment until) {
    idleUntil(core, pipe, site, Timeline::Event::Kind::Wait, until);
  }
  void barrier(Core &core, PipeState &pipe, SiteId site);
  void barrierOfAll(Core &core, SiteId site);
  /// Says that the last set or wait was of a cross-core flag.
  void noteCrossCore();
  void noteSignalThroughMemory();

  /// `waitsForRoom` if another block has to end before this one can start.
  void startBlock(Block &block, bool waitsForRoom);
  void endCore(Core &core);
  void endBlock(const Block &block);
  /// Takes the blocks that have not ended too.
  void summarize(std::span<const std::unique_ptr<Block>> resident, std::span<const Site> sites,
                 Report &report);

private:
  void idleUntil(Core &core, PipeState &pipe, SiteId site, Timeline::Event::Kind kind,
                 Moment until) {
    Moment from = pipe.time.free;
    pipe.time.free.delayTo(until);
    pipe.time.stalled += pipe.time.free.cycle - from.cycle;
    if (timeline)
      recordStall(core, pipe, site, kind, from, until);
  }

  // Timeline.cpp
  /// `free` is the time of the pipe before the event.
  Timeline::EventId record(const Core &core, const Timeline::Event &event, const Moment &free,
                           const Bill &bill);
  void recordAccess(const Memory &memory, AccessKind kind, const Footprint &footprint);
  void recordWork(Core &core, PipeState &pipe, SiteId site, const Bill &bill, bool needsBarrier);
  void recordSet(Core &core, PipeState &pipe, SiteId site, Moment &time, double latency);
  void recordStall(Core &core, PipeState &pipe, SiteId site, Timeline::Event::Kind kind,
                   Moment from, Moment until);
  void findCriticalPath();

  const Launch &launch;
  Timeline *timeline;
  std::unique_ptr<Recording> recording;
  L2Cache l2;
  /// For which the traffic so far occupies the memory system.
  double memoryCycles = 0;
  bool hasRounds = false;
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
