// The executor. Each group of its methods is defined in the file that the group names.

#pragma once

#include "Findings.h"
#include "Program.h"
#include "hivm/Runtime/Launch.h"

#include <queue>

namespace hivm::rt {

class Machine {
public:
  explicit Machine(const Launch &launch);
  Report run();

  /// The machine whose core is running on this thread.
  static constinit thread_local Machine *active;

  // What the running core's program calls. Any of these may suspend it, perhaps for good, so none
  // may hold a resource in a local variable while it calls `stall`, `settle` or `step`.

  // Flags.cpp
  void setFlag(SiteId site, Pipe source, Pipe destination, int64_t id);
  void waitFlag(SiteId site, Pipe source, Pipe destination, int64_t id);
  void barrier(SiteId site, Pipe pipe);
  void mutexLock(SiteId site, Pipe pipe, int64_t id, bool blocking);
  void mutexUnlock(SiteId site, Pipe pipe, int64_t id, bool blocking);
  // Counters.cpp
  void crossSet(SiteId site, CrossCoreMode mode, Pipe pipe, int64_t id);
  void crossWait(SiteId site, CrossCoreMode mode, Pipe pipe, int64_t id);
  // Issue.cpp
  void issue(SiteId site, const int64_t *words);
  // Memory.cpp
  int64_t load(SiteId site, Handle handle, int64_t base, int64_t index);
  void store(SiteId site, Handle handle, int64_t base, int64_t index, int64_t value);
  Handle allocate(SiteId site, Space space, int64_t bytes);

  void iterate(SiteId site, int64_t value) {
    if (unsigned slot = program.infos[site].slot; slot != SiteInfo::kNoSlot)
      current->loopValues[slot] = value;
    lastSite = site;
    step();
  }
  void giveUp(SiteId site);
  /// Ends the run because an allocation failed.
  void runOutOfMemory();

  void describeSite(SiteId site) { program.describe(site, sites[site]); }

  const CoreId &runningCore() const { return current->id; }
  int64_t numBlocks() const { return launch.blocks; }
  int numSubBlocks() const { return std::max(1, vectorsPerBlock); }

private:
  friend class DeadlockAnalysis;
  friend class RunningInstruction;
  friend class MatmulIssuer;

  // Machine.cpp: blocks, and the scheduling of their cores.
  static void coreMain();
  void schedule();
  bool admitBlock();
  std::unique_ptr<Block> makeBlock();
  void resetCore(Core &core);
  void finishCore(Core &core);
  void retire(Block &block);
  void makeRunnable(Core &core);
  /// Suspends the running core until something makes it runnable.
  void stall(Stall reason, const Place &place);
  void checkpoint();
  /// Checks the limits. False if the run is stopping.
  bool poll(const Core &core, const Place &place);
  void stop(const Core &core, const Place &place, std::string_view reason);
  void summarize(Stats &stats);

  void step() {
    if (++steps >= nextCheckpoint)
      checkpoint();
  }
  /// Counts an instruction of the running core, and gives its place.
  Place begin(SiteId site) {
    ++stats.instructions;
    program.infos[site].ran = true;
    lastSite = site;
    idleLoads = 0;
    current->scalar().free.cycle += timing.issueLatency;
    current->scalar().busy += timing.issueLatency;
    return placeOf(site);
  }
  Place beginSync(SiteId site) {
    ++stats.syncInstructions;
    return begin(site);
  }
  Place placeOf(SiteId site) const {
    const SiteInfo &info = program.infos[site];
    Place place = {site};
    for (unsigned depth = 0; depth < info.numLoops; ++depth)
      place.iteration[depth] = current->loopValues[info.loopSlots[depth]];
    return place;
  }

  // Pipes.cpp: queues, clocks and time.
  /// Hands a task to a pipe of the running core, which runs it now unless it is blocked.
  void submit(PipeState &pipe, Task &&task);
  /// Whether a task for `pipe` can run at once. If so, the pipe now knows what issue does.
  bool isReady(PipeState &pipe) {
    if (!pipe.queue.empty())
      return false;
    if (pipe.issueVersion != current->issueVersion) {
      pipe.issueVersion = current->issueVersion;
      pipe.clock.join(current->scalar().clock);
    }
    pipe.free.delayTo(current->scalar().free);
    return true;
  }
  /// False, with no effect, if the task is blocked.
  bool execute(Core &core, PipeState &pipe, const Task &task);
  /// Ends an instruction: runs what it has unblocked, and suspends the core if it must wait.
  void settle(const Place &place) {
    if (current->queued || !toDrain.empty())
      settleQueues(place);
    step();
  }
  void settleQueues(const Place &place);
  /// Notes that a blocked pipe of `core` may be able to go on.
  void wake(Core &core) {
    if (core.queued && !std::exchange(core.awaitsDrain, true))
      toDrain.push_back(&core);
  }
  void drainAll();
  void drain(Core &core);
  bool canResume(const Core &core) const;
  /// A `pipe_barrier[ALL]` on the running core.
  void joinPipes(const Place &place, Stall reason = Stall::Barrier);

  /// Fills in a signal that fires once the pipe's work so far is complete.
  void give(Core &core, PipeState &pipe, SiteId site, double latency, Signal &signal) {
    signal.clock = pipe.clock;
    signal.clock.lanes[pipe.lane] = pipe.started;
    signal.time = pipe.free;
    signal.time.delayTo(pipe.done);
    if (timeline)
      recordSet(core, pipe, site, signal.time);
    signal.time.cycle += latency;
  }
  void take(Core &core, PipeState &pipe, SiteId site, const Signal &signal) {
    pipe.clock.join(signal.clock);
    core.issueVersion += pipe.pipe == Pipe::S;
    idleUntil(core, pipe, site, Timeline::Event::Kind::Wait, signal.time);
  }
  void idleUntil(Core &core, PipeState &pipe, SiteId site, Timeline::Event::Kind kind,
                 Moment until) {
    double from = pipe.free.cycle;
    pipe.free.delayTo(until);
    pipe.stalled += pipe.free.cycle - from;
    if (timeline)
      recordStall(core, pipe, site, kind, from, until);
  }
  void occupy(Core &core, PipeState &pipe, SiteId site, double cycles, double latency) {
    pipe.free.cycle += cycles;
    pipe.busy += cycles;
    if (timeline)
      recordWork(core, pipe, site, cycles);
    pipe.done.delayTo({pipe.free.cycle + latency, pipe.free.event});
  }

  // Timeline.cpp
  Timeline::EventId record(const Timeline::Event &event);
  void recordWork(Core &core, PipeState &pipe, SiteId site, double cycles);
  void recordSet(Core &core, PipeState &pipe, SiteId site, Moment &time);
  void recordStall(Core &core, PipeState &pipe, SiteId site, Timeline::Event::Kind kind,
                   double from, Moment until);
  void findCriticalPath();

  // Flags.cpp
  /// Null, after a report, if the core has no such flag.
  Flag *findFlag(const Place &place, Pipe source, Pipe destination, int64_t id);
  /// Checks a flag that is used for the first time, or is not legal.
  [[gnu::cold]] Flag *admitFlag(const Place &place, Pipe source, Pipe destination, int64_t id);
  Flag &flagOf(Pipe source, Pipe destination, int id);
  void issueSet(Flag &flag, const Place &place);
  void issueWait(Flag &flag, const Place &place);
  void raise(Core &core, PipeState &pipe, Flag &flag, SiteId site);
  bool lower(Core &core, PipeState &pipe, Flag &flag, SiteId site);
  /// Orders later work on `destination` after earlier work on `source`, with no flag.
  void issueEdge(Pipe source, Pipe destination, const Place &place);
  bool checkPipe(const Place &place, Pipe pipe);
  /// Reports an id that is not below `count`, and wraps it as the hardware does.
  int checkId(const Place &place, std::string_view what, int64_t id, int count);
  void reportFlagLeaks(Core &core);

  // Counters.cpp
  bool usesPairs() const;
  void issueCross(Task::Kind kind, const Place &place, CrossCoreMode mode, Pipe pipe, int64_t id);
  Epoch tickSync(Core &core, PipeState &pipe);
  void send(Core &core, PipeState &pipe, const Task &task);
  /// Adds a set to its round. True if that completes the first open round.
  bool arrive(Gather &gather, size_t senders, Core &core, const Task &task, uint64_t number,
              const Signal &signal, Epoch epoch);
  void increment(Core &receiver, int index, const Signal &signal, const Core &setter,
                 const Task &task);
  bool receive(Core &core, PipeState &pipe, const Task &task);
  void reportCounterLeaks(Block &block);
  void reportOpenRounds(const LazyTable<Gather, kNumCrossCoreIds> &gathers);

  // Locks.cpp
  BlockLock *findLock(const Place &place);
  int64_t turnOf(const SiteInfo &info) const;
  void takeLock(const Place &place, BlockLock &lock);
  void releaseLock(const Place &place, BlockLock &lock);
  void freeLock(const Place &place, BlockLock &lock);
  void reportHeldLocks();

  // Issue.cpp
  void issuePhases(const Place &place);
  Marks marksOf(const Origin &origin) const;
  /// A view operand of the op being issued.
  View issuedView(SiteId site, unsigned operand);

  // Matmul.cpp
  void issueMatmul(const Place &place);
  void issueFixpipe(const Place &place);
  UnitFlagMode unitFlagMode(const SiteInfo &info) const;
  void issueUnits(Task::Kind kind, Pipe pipe, const Place &place, unsigned operand, bool full);
  bool awaitUnits(Core &core, PipeState &pipe, const Task &task);
  void updateUnits(Core &core, PipeState &pipe, const Task &task);

  // Memory.cpp
  Memory *resolve(Core &core, Handle handle);
  Memory *spaceOf(Core &core, Space space);
  Core *ownerOf(Core &core, Space space) const;
  void runPhase(Core &core, PipeState &pipe, const Task &task);
  /// Checks and records a scalar access. Null if it is out of bounds.
  Buffer *touchScalar(SiteId site, Handle handle, View &view, AccessKind kind, Marks marks);
  /// Checks a load that decides an address or a branch.
  void checkControl(SiteId site, const View &view, Marks marks);

  // Races.cpp
  /// See `Accessor::conflict`.
  bool judge(Block &block, Memory &memory, const Access &earlier, const Access &later);
  Finding *reportRace(FindingKind kind, const Memory &memory, const Access &earlier,
                      const Access &later);
  Remark suggestFix(const Access &earlier, const Access &later) const;
  void reportDeferredRaces(Block &block);
  std::pair<CoreId, Pipe> ownerOf(Epoch epoch) const;

  // ScalarCache.cpp
  void checkCaches(Core &core, PipeState &pipe, Memory &memory, const Access &access);
  void accessThroughCache(Core &core, Memory &memory, const Access &access);
  /// Writes back and drops one of the running core's lines, or with no memory all of them.
  void flushCache(Memory *memory, int64_t address);
  void dropCache(Core &core);

  // Deadlock.cpp
  void reportDeadlocks();

  const Launch &launch;
  const Target &target;
  std::span<const Site> sites;
  Timing timing;
  Timeline *timeline;
  Program program;
  Findings findings;
  Stats stats;

  int vectorsPerBlock;
  /// How many blocks the chip runs at once.
  int64_t capacity;
  /// The bytes a cycle that one pipe gets of GM.
  double gmRate;

  std::vector<Memory> globals;
  /// Blocks start only when no other can run, so most launches need only one.
  std::vector<std::unique_ptr<Block>> resident, spare;
  int64_t nextBlock = 0;
  Core *current = nullptr;
  Queue<Core *> runnable;
  std::vector<Core *> toDrain;
  /// Mode 0, by core kind and id.
  std::array<LazyTable<Gather, kNumCrossCoreIds>, 2> allCoreGathers;
  std::map<std::pair<const Buffer *, int64_t>, BlockLock> locks;

  uint64_t steps = 0;
  uint64_t nextCheckpoint = 0;
  /// Numbers the tasks that are queued and the instructions that touch memory.
  uint64_t serial = 0;
  SiteId lastSite = 0;
  bool stopped = false;
  bool outOfMemory = false;
  bool wantsCompany = false;
  /// Loads that decide control, from one address, with no other instruction between them.
  uint64_t idleLoads = 0;
  std::pair<const Buffer *, int64_t> idleAddress;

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

/// "[MTE2, V, 0]"
std::string name(const Flag &flag);
/// "ub[4096, 5120)"
std::string describe(const Buffer &buffer, ByteRange range);

} // namespace hivm::rt
