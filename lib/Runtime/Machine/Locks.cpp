// `sync_block_lock`: a turn that blocks take in ascending order, or a lock that they take in any.
//
// Which block gets an unordered lock first depends on the schedule, so it orders nothing here.
// Instead, two accesses under the same lock are excused from racing.

#include "Machine.h"

namespace hivm::rt {

BlockLock *Machine::findLock(const Place &place) {
  View word = issuedView(place.site, 0);
  if (!word.buffer) {
    findings.report(FindingKind::OutOfBounds, current->id, place, "the lock lies in no buffer");
    return nullptr;
  }
  BlockLock &lock = locks[{word.buffer, word.firstBit()}];
  if (!lock.id)
    lock.id = locks.size();
  return &lock;
}

int64_t Machine::turnOf(const SiteInfo &info) const {
  const CoreId &core = current->id;
  return info.lockCountsSubBlocks ? core.block * numSubBlocks() + core.subBlock : core.block;
}

void Machine::takeLock(const Place &place, BlockLock &lock) {
  Core &core = *current;
  const SiteInfo &info = program.infos[place.site];
  bool unordered = info.lockIsUnordered;
  if (core.heldLock)
    findings.report(FindingKind::Incomplete, core.id, place,
                    "a lock taken under an unordered lock may hang in an order of the blocks that "
                    "this run did not take");
  lock.isContended |= lock.firstBlock.value_or(core.id.block) != core.id.block;
  lock.firstBlock = lock.firstBlock.value_or(core.id.block);

  core.awaitedLock = &lock;
  core.awaitedTurn = turnOf(info);
  // An unordered lock knows blocks, so it does not keep apart the vector cores of one.
  while (unordered ? lock.holder && lock.holder->block != core.id.block
                   : lock.turn != core.awaitedTurn) {
    lock.waiters.push_back(&core);
    stall(Stall::Lock, place);
  }

  if (unordered) {
    core.heldLock = lock.id;
    idleUntil(core, core.scalar(), place.site, Timeline::Event::Kind::Wait, lock.releasedAt);
  } else {
    if (lock.holder && lock.holder != core.id)
      findings.report(FindingKind::Deadlock, core.id, place,
                      cat("this core and ", *lock.holder, " both take turn ", lock.turn,
                          " of the block lock, and one hangs if the other unlocks first"));
    take(core, core.scalar(), place.site,
         {Clock::of(lock.released, core.block->index), lock.releasedAt});
  }
  lock.holder = core.id;
  lock.takenAt = place;
}

void Machine::releaseLock(const Place &place, BlockLock &lock) {
  joinPipes(place);
  Core &core = *current;
  const SiteInfo &info = program.infos[place.site];
  Signal signal;
  give(core, core.scalar(), place.site, timing.gmLatency, signal);
  if (info.lockIsUnordered) {
    core.heldLock = 0;
    if (lock.holder && lock.holder->block != core.id.block)
      return;
  } else {
    if (lock.turn != turnOf(info))
      findings.report(FindingKind::IllegalSync, core.id, place,
                      cat("the block lock is passed on during turn ", lock.turn,
                          ", and this core has turn ", turnOf(info)));
    lock.turn = turnOf(info) + 1;
    lock.released = signal.clock.otherBlocks;
    lock.released.join({core.block->index, signal.clock.lanes});
  }
  lock.releasedAt = signal.time;
  lock.holder.reset();
  std::erase_if(lock.waiters, [&](Core *waiter) {
    bool mayGo = info.lockIsUnordered || waiter->awaitedTurn == lock.turn;
    if (mayGo)
      makeRunnable(*waiter);
    return mayGo;
  });
}

void Machine::freeLock(const Place &place, BlockLock &lock) {
  joinPipes(place);
  const SiteInfo &info = program.infos[place.site];
  if (info.lockIsUnordered) {
    if (current->heldLock == lock.id)
      releaseLock(place, lock);
  } else if (lock.turn <= turnOf(info)) {
    takeLock(place, lock);
    releaseLock(place, lock);
  }
}

void Machine::reportHeldLocks() {
  std::map<uint32_t, const BlockLock *> byId;
  for (const auto &[word, lock] : locks)
    byId[lock.id] = &lock;
  for (auto [id, lock] : byId)
    if (lock->holder && lock->isContended && program.infos[lock->takenAt.site].lockIsUnordered)
      findings.report(FindingKind::Deadlock, *lock->holder, lock->takenAt,
                      "this lock is never released, so any block that asks for it later hangs");
}

} // namespace hivm::rt
