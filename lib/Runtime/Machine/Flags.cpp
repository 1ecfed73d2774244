// Flags, barriers and mutexes: the sync inside one core.

#include "Machine.h"

namespace hivm::rt {

using Kind = Task::Kind;

std::string name(const Flag &flag) {
  return cat("[", flag.source, ", ", flag.destination, ", ", flag.id % kNumEventIds, "]");
}

bool Machine::checkPipe(const Place &place, Pipe pipe) {
  if (current->has(pipe))
    return true;
  findings.report(FindingKind::IllegalSync, current->id, place,
                  cat("an ", current->id.kind, " of ", target.arch, " has no pipe ", pipe));
  return false;
}

int Machine::checkId(const Place &place, std::string_view what, int64_t id, int count) {
  int wrapped = int(id & (count - 1));
  if (wrapped != id)
    findings.report(FindingKind::BadId, current->id, place,
                    cat(what, " id ", id, " is outside 0..", count - 1, ", and acts as ", wrapped));
  return wrapped;
}

Flag &Machine::flagOf(Pipe source, Pipe destination, int id) {
  size_t pair = pipeIndex(source) * kNumPipes + pipeIndex(destination);
  Flag &flag = current->flags[pair * kEventIdsWithPrivate + id];
  flag.source = source;
  flag.destination = destination;
  flag.id = id;
  return flag;
}

Flag *Machine::findFlag(const Place &place, Pipe source, Pipe destination, int64_t id) {
  if (current->has(source) && current->has(destination) && uint64_t(id) < kNumEventIds) {
    size_t pair = pipeIndex(source) * kNumPipes + pipeIndex(destination);
    if (Flag *flag = current->flags.find(pair * kEventIdsWithPrivate + id))
      return flag;
  }
  return admitFlag(place, source, destination, id);
}

Flag *Machine::admitFlag(const Place &place, Pipe source, Pipe destination, int64_t id) {
  if (target.pairStatus(current->id.kind, source, destination) == PairStatus::Illegal) {
    findings.report(FindingKind::IllegalSync, current->id, place,
                    cat("an ", current->id.kind, " of ", target.arch, " has no flag from ", source,
                        " to ", destination));
    return nullptr;
  }
  return &flagOf(source, destination, checkId(place, "event", id, kNumEventIds));
}

void Machine::raise(Core &core, PipeState &pipe, Flag &flag, SiteId site) {
  give(core, pipe, site, timing.flagLatency, flag.raised.push());
  if (!core[flag.destination].queue.empty())
    wake(core);
}

bool Machine::lower(Core &core, PipeState &pipe, Flag &flag, SiteId site) {
  if (flag.raised.empty())
    return false;
  take(core, pipe, site, flag.raised.front());
  flag.raised.pop();
  return true;
}

[[gnu::cold]] static void reportDoubleSet(Findings &findings, CoreId core, const Flag &flag,
                                          const Place &place) {
  Finding *finding = findings.add(FindingKind::DoubleSet, core, place);
  if (!finding)
    return;
  findings.say(*finding, place, cat("flag ", flag, " is set again before a wait has taken it"));
  finding->notes.push_back(findings.remark(flag.lastSet, "last set here"));
  finding->fix = findings.remark(
      place.site, cat("add wait_flag", flag, " between the two sets, or give one another id"));
}

[[gnu::cold]] static void reportEarlyWait(Findings &findings, CoreId core, const Flag &flag,
                                          const Place &set) {
  Finding *finding = findings.add(FindingKind::WaitBeforeSet, core, flag.earlyWait);
  if (!finding)
    return;
  findings.say(*finding, flag.earlyWait,
               cat("wait_flag", flag, " is issued before its set, and hangs if the queue of ",
                   flag.destination, " fills in between"));
  finding->notes.push_back(findings.remark(set, "set here"));
  finding->fix = findings.remark(set.site, "move the set ahead of the wait, or prime the flag");
}

void Machine::issueSet(Flag &flag, const Place &place) {
  if (flag.sets > flag.waits)
    reportDoubleSet(findings, current->id, flag, place);
  else if (flag.sets < flag.waits)
    reportEarlyWait(findings, current->id, flag, place);
  ++flag.sets;
  flag.lastSet = place;

  PipeState &pipe = (*current)[flag.source];
  if (isReady(pipe))
    raise(*current, pipe, flag, place.site);
  else
    submit(pipe, {.kind = Kind::SetFlag, .place = place, .flag = &flag});
}

void Machine::issueWait(Flag &flag, const Place &place) {
  if (flag.waits++ >= flag.sets)
    flag.earlyWait = place;
  PipeState &pipe = (*current)[flag.destination];
  if (!isReady(pipe) || !lower(*current, pipe, flag, place.site))
    submit(pipe, {.kind = Kind::WaitFlag, .place = place, .flag = &flag});
}

void Machine::setFlag(SiteId site, Pipe source, Pipe destination, int64_t id) {
  Place place = beginSync(site);
  if (Flag *flag = findFlag(place, source, destination, id))
    issueSet(*flag, place);
  settle(place);
}

void Machine::waitFlag(SiteId site, Pipe source, Pipe destination, int64_t id) {
  Place place = beginSync(site);
  if (Flag *flag = findFlag(place, source, destination, id))
    issueWait(*flag, place);
  settle(place);
}

void Machine::barrier(SiteId site, Pipe pipe) {
  Place place = beginSync(site);
  // S orders itself, and a barrier on it does not publish its accesses to other pipes.
  if (pipe == Pipe::All)
    joinPipes(place);
  else if (pipe != Pipe::S && current->has(pipe))
    submit((*current)[pipe], {.kind = Kind::Barrier, .place = place});
  settle(place);
}

void Machine::issueEdge(Pipe source, Pipe destination, const Place &place) {
  Ref<Latch> latch = new Latch;
  latch->source = source;
  submit((*current)[source], {.kind = Kind::Fire, .place = place, .latch = latch});
  submit((*current)[destination], {.kind = Kind::Await, .place = place, .latch = latch});
}

void Machine::mutexLock(SiteId site, Pipe pipe, int64_t id, bool blocking) {
  Place place = beginSync(site);
  if (checkPipe(place, pipe)) {
    CoreRegisters::Mutex &mutex = current->mutexes[checkId(place, "mutex", id, kNumMutexIds)];
    if (mutex.holder)
      findings.report(FindingKind::IllegalSync, current->id, place,
                      cat("mutex ", id, " is locked again before ", *mutex.holder, " unlocks it"));
    mutex.holder = pipe;
    mutex.isBlocking = blocking;
    mutex.lockedAt = place;
    // Two sections on one pipe are not ordered by the mutex.
    for (const Ref<Latch> &unlock : mutex.unlocks)
      if (blocking && unlock && unlock->source != pipe)
        submit((*current)[pipe], {.kind = Kind::Await, .place = place, .latch = unlock});
  }
  settle(place);
}

void Machine::mutexUnlock(SiteId site, Pipe pipe, int64_t id, bool blocking) {
  Place place = beginSync(site);
  if (checkPipe(place, pipe)) {
    CoreRegisters::Mutex &mutex = current->mutexes[checkId(place, "mutex", id, kNumMutexIds)];
    if (std::exchange(mutex.holder, std::nullopt) != pipe)
      findings.report(FindingKind::IllegalSync, current->id, place,
                      cat(pipe, " unlocks mutex ", id, ", which it has not locked"));
    else if (mutex.isBlocking != blocking)
      findings.report(FindingKind::IllegalSync, current->id, place,
                      cat("mutex ", id, " is unlocked in another mode than it was locked in"));
    Ref<Latch> &unlock = mutex.unlocks[pipeIndex(pipe)];
    unlock = new Latch;
    unlock->source = pipe;
    submit((*current)[pipe], {.kind = Kind::Fire, .place = place, .latch = unlock});
  }
  settle(place);
}

void Machine::reportFlagLeaks(Core &core) {
  auto report = [&](const Place &place, std::string_view message, std::string fix) {
    if (Finding *finding = findings.add(FindingKind::FlagLeak, core.id, place)) {
      findings.say(*finding, place, message);
      finding->fix = findings.remark(place.site, std::move(fix));
    }
  };
  for (size_t index : core.flags.used())
    if (const Flag &flag = core.flags[index]; flag.sets > flag.waits)
      report(flag.lastSet,
             cat("flag ", flag, " is still set when the kernel ends, after ",
                 counted(flag.sets, "set"), " and ", counted(flag.waits, "wait"),
                 ", and would release a wait in the next kernel"),
             cat("add wait_flag", flag, " before the kernel returns"));
  for (const auto &[id, mutex] : core.mutexes)
    if (mutex.holder)
      report(mutex.lockedAt, cat("mutex ", id, " is still locked when the kernel ends"),
             cat("unlock it on ", *mutex.holder, " before the kernel returns"));
  if (auto unit = std::ranges::find_if(core.units, &CoreRegisters::Unit::full);
      unit != core.units.end())
    report(unit->updatedAt,
           cat("the unit flag of cc[", (unit - core.units.begin()) * kUnitFlagBytes,
               "] is still set when the kernel ends, and would stall the next matmul"),
           "read the whole result with a fixpipe whose unit flag is ENABLED_WITH_UPDATE");
}

} // namespace hivm::rt
