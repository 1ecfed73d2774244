// `counter-overflow`: a cross-core set that nothing holds back while 15 are outstanding.

#include "Machine/Machine.h"

namespace hivm::rt {

constexpr std::string_view kFix = "make the receiver set a flag in return, and wait for it here";

void CounterOverflows::joiningRound(const CrossCoreSet &set, const Rendezvous &rendezvous) {
  if (set.number < kMaxCounterValue)
    return;
  const Task &task = set.task;
  uint64_t needed = set.number - kMaxCounterValue;
  auto knows = [&](Epoch other) { return set.signal.clock.knows(other, set.core.block->index); };
  // Having waited for that round itself settles it, without asking after every other sender.
  const Counter *own =
      task.mode == CrossCoreMode::Group ? nullptr : set.core.counters.find(task.id);
  if (own && own->increments == rendezvous.completed && own->waits > needed &&
      knows(own->recentWaits[(own->waits - 1) % kMaxCounterValue]))
    return;
  if (rendezvous.completed > needed &&
      std::ranges::all_of(rendezvous.recentSets[needed % kMaxCounterValue], knows))
    return;
  Reporter &reporter = machine.reporter;
  if (Finding *finding = reporter.add(FindingKind::CounterOverflow, set.core.id, task.place)) {
    reporter.say(*finding, task.place,
                 cat("nothing holds back set ", set.number + 1, " of cross-core flag ", task.id,
                     ", so more than ", kMaxCounterValue, " may be outstanding"));
    finding->fix = reporter.remark(task.place.site, std::string(kFix));
  }
}

void CounterOverflows::incrementing(const CrossCoreSet &set, const Clock &clock, Core &receiver,
                                    int index) {
  const Counter &counter = receiver.counters[index];
  if (counter.increments < kMaxCounterValue)
    return;
  uint64_t needed = counter.increments - kMaxCounterValue;
  if (counter.waits > needed &&
      clock.knows(counter.recentWaits[needed % kMaxCounterValue], receiver.block->index))
    return;
  Reporter &reporter = machine.reporter;
  const Place &place = set.task.place;
  if (Finding *finding = reporter.add(FindingKind::CounterOverflow, set.core.id, place)) {
    reporter.say(*finding, place,
                 cat("set ", counter.increments + 1, " of cross-core flag ",
                     index % kNumCrossCoreIds, " is not ordered after wait ", needed + 1, " on ",
                     receiver.id, ", so the counter may pass ", kMaxCounterValue));
    finding->cores.push_back(receiver.id);
    if (counter.waits)
      finding->notes.push_back(
          reporter.remark(counter.lastWait.site, cat(receiver.id, " waits here")));
    finding->fix = reporter.remark(place.site, std::string(kFix));
  }
}

} // namespace hivm::rt
