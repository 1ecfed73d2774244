// `ambiguous-pairing`: a cross-core wait that more than one set could release.

#include "Machine/Machine.h"

namespace hivm::rt {

void Pairings::sending(const CrossCoreSet &set, const Sender &sender) {
  if (!sender.sets || sender.lastPipe == set.pipe || set.signal.clock.covers(sender.lastClock))
    return;
  Reporter &reporter = machine.reporter;
  if (Finding *finding = reporter.addAmbiguous(
          set.core.id, set.task.place, sender.lastSet.site,
          cat("cross-core flag ", set.task.id % kNumCrossCoreIds, " is set on ", set.pipe,
              " with nothing to order it after the set on ", sender.lastPipe,
              ", so either may release the first wait"))) {
    finding->notes.push_back(
        reporter.remark(sender.lastSet, cat("set on ", sender.lastPipe, " here")));
    finding->fix = reporter.remark(set.task.place.site, "give each pipe a flag id of its own");
  }
}

void Pairings::incrementing(const CrossCoreSet &set, const Clock &clock, Core &receiver,
                            int index) {
  const Counter &counter = receiver.counters[index];
  if (!counter.increments || counter.lastMode == set.task.mode ||
      clock.covers(counter.lastIncrement))
    return;
  Reporter &reporter = machine.reporter;
  if (Finding *finding = reporter.addAmbiguous(
          set.core.id, set.task.place, counter.lastSet.site,
          cat("cross-core flag ", index % kNumCrossCoreIds, " of ", receiver.id,
              " is fed in two modes with nothing to order them, so either may release the first "
              "wait"))) {
    finding->notes.push_back(
        reporter.remark(counter.lastSet, cat("also set here by ", counter.lastSetter)));
    finding->fix = reporter.remark(set.task.place.site, "give each mode a flag id of its own");
  }
}

void Pairings::receiving(Core &core, const PipeState &pipe, const Task &task,
                         const Counter &counter) {
  if (!counter.waits || counter.lastWaitPipe == pipe.pipe ||
      pipe.clock.knows(counter.recentWaits[(counter.waits - 1) % kMaxCounterValue],
                       core.block->index))
    return;
  Reporter &reporter = machine.reporter;
  if (Finding *finding = reporter.addAmbiguous(
          core.id, task.place, counter.lastWait.site,
          cat(pipe.pipe, " waits for cross-core flag ", task.id % kNumCrossCoreIds,
              " with nothing to order it after the wait on ", counter.lastWaitPipe,
              ", so either may take the first set"),
          task.order)) {
    finding->notes.push_back(
        reporter.remark(counter.lastWait, cat(counter.lastWaitPipe, " waits here")));
    finding->fix = reporter.remark(task.place.site, "give each pipe a flag id of its own");
  }
}

} // namespace hivm::rt
