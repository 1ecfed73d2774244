// Cross-core sync: sets are gathered into increments of the receiver's counter, which waits take.

#include "Machine.h"

namespace hivm::rt {

using Mode = CrossCoreMode;

/// As the IR numbers it.
static int idOf(size_t counter) { return int(counter % kNumCrossCoreIds); }

bool Machine::usesPairs() const { return target.arch == Arch::Dav3510 && vectorsPerBlock == 2; }

void Machine::crossSet(SiteId site, Mode mode, Pipe pipe, int64_t id) {
  Place place = beginSync(site);
  issueCross(Task::Kind::CrossSet, place, mode == Mode::Unspecified ? Mode::IntraBlock : mode, pipe,
             id);
  settle(place);
}

void Machine::crossWait(SiteId site, Mode mode, Pipe pipe, int64_t id) {
  Place place = beginSync(site);
  if (current->heldLock)
    findings.report(FindingKind::Incomplete, current->id, place,
                    "a cross-core wait under an unordered lock may hang in an order of the blocks "
                    "that this run did not take");
  issueCross(Task::Kind::CrossWait, place, mode, target.crossCoreWaitBlocksIssue() ? Pipe::S : pipe,
             id);
  settle(place);
}

void Machine::issueCross(Task::Kind kind, const Place &place, Mode mode, Pipe pipe, int64_t id) {
  Core &core = *current;
  bool onCube = core.id.kind == CoreKind::Cube;
  if (!checkPipe(place, pipe))
    return;
  if (mode == Mode::Pair && !usesPairs())
    return findings.report(FindingKind::IllegalSync, core.id, place,
                           "mode 4 needs dav-3510 and two vector cores in a block");
  if (mode == Mode::SubBlocks && onCube)
    return findings.report(FindingKind::IllegalSync, core.id, place,
                           "mode 1 joins vector cores, and this is a cube core");
  if (mode == Mode::SubBlocks && !launch.cubeProgram && kind == Task::Kind::CrossSet)
    findings.report(FindingKind::DoubtfulSync, core.id, place,
                    "in a vector-only launch each vector core is a block of its own, so this "
                    "sub-block barrier joins it with no other");

  int count = mode == Mode::Pair && onCube ? 2 * kNumCrossCoreIds : kNumCrossCoreIds;
  auto wrapped = uint8_t(checkId(place, "cross-core flag", id, count));
  auto add = [&](Mode actual, int actualId) {
    submit(core[pipe], {.kind = kind, .mode = actual, .id = uint8_t(actualId), .place = place});
  };
  if (mode != Mode::IntraBlock)
    return add(mode, wrapped);
  if (!usesPairs())
    return add(Mode::Group, wrapped);
  if (onCube)
    add(Mode::Pair, wrapped + kNumCrossCoreIds);
  add(Mode::Pair, wrapped);
}

/// Makes a set or wait an instruction that others can be ordered after.
Epoch Machine::tickSync(Core &core, PipeState &pipe) {
  if (pipe.pipe != Pipe::S)
    return {core.block->index, ++pipe.started, pipe.lane};
  ++core.issueVersion;
  return {core.block->index, ++pipe.clock.lanes[core.issueLane], core.issueLane};
}

void Machine::send(Core &core, PipeState &pipe, const Task &task) {
  Block &block = *core.block;
  Epoch epoch = tickSync(core, pipe);
  Signal signal;
  give(core, pipe, task.place.site, timing.crossCoreLatency, signal);

  Sender &sender = core.senders[Core::senderIndex(task.mode, task.id)];
  if (sender.sets && sender.lastPipe != pipe.pipe && !signal.clock.covers(sender.lastClock)) {
    if (Finding *finding =
            findings.add(FindingKind::AmbiguousPairing, core.id, task.place, sender.lastSet.site)) {
      findings.say(*finding, task.place,
                   cat("cross-core flag ", idOf(task.id), " is set on ", pipe.pipe,
                       " with nothing to order it after the set on ", sender.lastPipe,
                       ", so either may release the first wait"));
      finding->notes.push_back(
          findings.remark(sender.lastSet, cat("set on ", sender.lastPipe, " here")));
      finding->fix = findings.remark(task.place.site, "give each pipe a flag id of its own");
    }
  }
  uint64_t number = sender.sets++;
  sender.lastClock = signal.clock;
  sender.lastSet = task.place;
  sender.lastPipe = pipe.pipe;

  bool onCube = core.id.kind == CoreKind::Cube;
  if (task.mode == Mode::Pair) {
    if (onCube)
      return increment(*block.vectors[task.id / kNumCrossCoreIds],
                       Core::kPairCounters + idOf(task.id), signal, core, task);
    return increment(*block.cube,
                     Core::kPairCounters + core.id.subBlock * kNumCrossCoreIds + task.id, signal,
                     core, task);
  }
  if (task.mode == Mode::Group && (!block.cube || block.vectors.empty()))
    return findings.report(FindingKind::CounterLeak, core.id, task.place,
                           cat("no core receives cross-core flag ", task.id, ": the launch has no ",
                               onCube ? "vector" : "cube", " cores"));
  if (task.mode == Mode::Group && onCube) {
    for (Core *vector : block.vectors)
      increment(*vector, task.id, signal, core, task);
    return;
  }

  Gather &gather = task.mode == Mode::AllCores ? allCoreGathers[size_t(core.id.kind)][task.id]
                   : task.mode == Mode::Group  ? block.groupGathers[task.id]
                                               : block.subBlockGathers[task.id];
  size_t senders = onCube ? 1 : vectorsPerBlock;
  if (task.mode == Mode::AllCores) {
    // Blocks of a later round cannot count on any other being there, whatever order they run in.
    block.joinedAllCores = launch.blocks <= capacity;
    senders = block.joinedAllCores ? senders * launch.blocks : SIZE_MAX;
  }
  if (!arrive(gather, senders, core, task, number, signal, epoch))
    return;

  Gather::Round &round = gather.open.front();
  if (task.mode == Mode::Group) {
    increment(*block.cube, task.id, round.signal, core, task);
  } else if (task.mode == Mode::SubBlocks) {
    for (Core *vector : block.vectors)
      increment(*vector, task.id, round.signal, core, task);
  } else {
    round.senderBlocks.join(round.signal.clock.otherBlocks);
    for (auto &other : resident) {
      Signal arrival = {Clock::of(round.senderBlocks, other->index), round.signal.time};
      for (auto &receiver : other->cores)
        if (receiver->id.kind == core.id.kind)
          increment(*receiver, task.id, arrival, core, task);
    }
  }
  std::swap(gather.recentSets[gather.completed++ % kMaxCounterValue], round.sets);
  gather.open.pop();
}

bool Machine::arrive(Gather &gather, size_t senders, Core &core, const Task &task, uint64_t number,
                     const Signal &signal, Epoch epoch) {
  int32_t block = core.block->index;
  if (senders > 1 && number >= kMaxCounterValue) {
    uint64_t needed = number - kMaxCounterValue;
    auto knows = [&](Epoch other) { return signal.clock.knows(other, block); };
    // Having waited for that round itself settles it, without asking after every other sender.
    const Counter *own = task.mode == Mode::Group ? nullptr : core.counters.find(task.id);
    bool waited = own && own->increments == gather.completed && own->waits > needed &&
                  knows(own->recentWaits[(own->waits - 1) % kMaxCounterValue]);
    if (!waited && (gather.completed <= needed ||
                    !std::ranges::all_of(gather.recentSets[needed % kMaxCounterValue], knows))) {
      if (Finding *finding = findings.add(FindingKind::CounterOverflow, core.id, task.place)) {
        findings.say(*finding, task.place,
                     cat("nothing holds back set ", number + 1, " of cross-core flag ", task.id,
                         ", so more than ", kMaxCounterValue, " may be outstanding"));
        finding->fix = findings.remark(
            task.place.site, "make the receiver set a flag in return, and wait for it here");
      }
    }
  }

  if (number - gather.completed == gather.open.size()) {
    Gather::Round &round = gather.open.push();
    round.signal = {};
    round.senderBlocks = {};
    round.sets.clear();
    round.firstSet = task.place;
    round.firstSetter = core.id;
  }
  Gather::Round &round = gather.open[number - gather.completed];
  round.signal.clock.join(signal.clock);
  round.signal.time.delayTo(signal.time);
  if (task.mode == Mode::AllCores)
    round.senderBlocks.join({block, signal.clock.lanes});
  round.sets.push_back(epoch);
  return round.sets.size() == senders;
}

void Machine::increment(Core &receiver, int index, const Signal &signal, const Core &setter,
                        const Task &task) {
  Counter &counter = receiver.counters[index];
  if (counter.increments && counter.lastMode != task.mode &&
      !signal.clock.covers(counter.lastIncrement)) {
    if (Finding *finding = findings.add(FindingKind::AmbiguousPairing, setter.id, task.place,
                                        counter.lastSet.site)) {
      findings.say(*finding, task.place,
                   cat("cross-core flag ", idOf(index), " of ", receiver.id,
                       " is fed in two modes with nothing to order them, so either may release "
                       "the first wait"));
      finding->notes.push_back(
          findings.remark(counter.lastSet, cat("also set here by ", counter.lastSetter)));
      finding->fix = findings.remark(task.place.site, "give each mode a flag id of its own");
    }
  }

  if (counter.increments >= kMaxCounterValue) {
    uint64_t needed = counter.increments - kMaxCounterValue;
    if (counter.waits <= needed ||
        !signal.clock.knows(counter.recentWaits[needed % kMaxCounterValue],
                            receiver.block->index)) {
      if (Finding *finding = findings.add(FindingKind::CounterOverflow, setter.id, task.place)) {
        findings.say(*finding, task.place,
                     cat("set ", counter.increments + 1, " of cross-core flag ", idOf(index),
                         " is not ordered after wait ", needed + 1, " on ", receiver.id,
                         ", so the counter may pass ", kMaxCounterValue));
        finding->cores.push_back(receiver.id);
        if (counter.waits)
          finding->notes.push_back(
              findings.remark(counter.lastWait.site, cat(receiver.id, " waits here")));
        finding->fix = findings.remark(
            task.place.site, "make the receiver set a flag in return, and wait for it here");
      }
    }
  }

  ++counter.increments;
  counter.pending.push() = signal;
  counter.lastIncrement = signal.clock;
  counter.lastMode = task.mode;
  counter.lastSet = task.place;
  counter.lastSetter = setter.id;
  wake(receiver);
}

bool Machine::receive(Core &core, PipeState &pipe, const Task &task) {
  auto checkOrder = [&](const Counter &counter) {
    if (!counter.waits || counter.lastWaitPipe == pipe.pipe ||
        pipe.clock.knows(counter.recentWaits[(counter.waits - 1) % kMaxCounterValue],
                         core.block->index))
      return;
    if (Finding *finding = findings.add(FindingKind::AmbiguousPairing, core.id, task.place,
                                        counter.lastWait.site, task.order)) {
      findings.say(*finding, task.place,
                   cat(pipe.pipe, " waits for cross-core flag ", idOf(task.id),
                       " with nothing to order it after the wait on ", counter.lastWaitPipe,
                       ", so either may take the first set"));
      finding->notes.push_back(
          findings.remark(counter.lastWait, cat(counter.lastWaitPipe, " waits here")));
      finding->fix = findings.remark(task.place.site, "give each pipe a flag id of its own");
    }
  };
  // Takes one from every counter or from none.
  auto takeFrom = [&](std::initializer_list<int> indices) {
    bool ready = true;
    for (int index : indices) {
      checkOrder(core.counters[index]);
      ready &= !core.counters[index].pending.empty();
    }
    if (!ready)
      return false;
    for (int index : indices) {
      Counter &counter = core.counters[index];
      take(core, pipe, task.place.site, counter.pending.front());
      counter.pending.pop();
      counter.recentWaits[counter.waits++ % kMaxCounterValue] = tickSync(core, pipe);
      counter.lastWait = task.place;
      counter.lastWaitPipe = pipe.pipe;
    }
    // Another pipe that is blocked on this counter must get the chance to notice that it lost.
    if (core.queued > pipe.queue.size())
      wake(core);
    return true;
  };

  int pair = Core::kPairCounters + task.id;
  if (task.mode == Mode::Pair)
    return takeFrom({pair});
  if (takeFrom({task.id}))
    return true;
  if (task.mode != Mode::Unspecified || !usesPairs())
    return false;
  return core.id.kind == CoreKind::Cube ? takeFrom({pair + kNumCrossCoreIds, pair})
                                        : takeFrom({pair});
}

void Machine::reportOpenRounds(const LazyTable<Gather, kNumCrossCoreIds> &gathers) {
  for (size_t id : gathers.used()) {
    const Gather &gather = *gathers.find(id);
    if (!gather.open.empty())
      findings.report(FindingKind::CounterLeak, gather.open.front().firstSetter,
                      gather.open.front().firstSet,
                      cat("set ", gather.completed + 1, " of cross-core flag ", id,
                          " is still outstanding when the kernel ends, because not every core "
                          "that takes part has made it"));
  }
}

void Machine::reportCounterLeaks(Block &block) {
  reportOpenRounds(block.groupGathers);
  reportOpenRounds(block.subBlockGathers);
  for (auto &core : block.cores) {
    for (size_t index : core->counters.used()) {
      const Counter &counter = core->counters[index];
      if (counter.pending.empty())
        continue;
      if (Finding *finding =
              findings.add(FindingKind::CounterLeak, counter.lastSetter, counter.lastSet)) {
        findings.say(*finding, counter.lastSet,
                     cat("cross-core flag ", idOf(index), " of ", core->id, " is left at ",
                         counter.pending.size(), " when the kernel ends, after ",
                         counted(counter.increments, "set"), " and ",
                         counted(counter.waits, "wait")));
        finding->cores.push_back(core->id);
        finding->fix = findings.remark(
            counter.lastSet.site,
            cat("add ", counted(counter.pending.size(), "wait"), " before the receiver returns"));
      }
    }
  }
}

} // namespace hivm::rt
