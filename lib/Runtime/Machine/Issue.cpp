// Issues ops that have operands.

#include "Machine.h"

namespace hivm::rt {

using Role = SiteInfo::Role;

Marks Machine::marksOf(const Origin &origin) const {
  Marks marks = origin.subBlock && vectorsPerBlock > 1 ? kSubBlock : 0;
  for (SiteId load : origin.loads)
    marks |= current->loadMarks[program.infos[load].slot];
  return marks;
}

View Machine::issuedView(SiteId site, unsigned index) {
  const Operand &operand = sites[site].operands[index];
  const int64_t *words = &current->issuing->words[operand.firstWord];
  Memory *memory = resolve(*current, words[0]);
  return operand.view(memory ? memory->buffer : nullptr, words);
}

void Machine::issuePhases(const Place &place) {
  Core &core = *current;
  const std::vector<Phase> &phases = sites[place.site].phases;
  for (size_t index = 0; index < phases.size(); ++index) {
    Pipe pipe = phases[index].pipe;
    if (!core.has(pipe))
      return stop(core, place,
                  cat(sites[place.site].op, " runs on ", pipe, ", which an ", core.id.kind, " of ",
                      target.arch, " does not have"));
    if (index && phases[index - 1].pipe != pipe)
      issueEdge(phases[index - 1].pipe, pipe, place);
    submit(core[pipe], {.kind = Task::Kind::Run,
                        .phase = uint8_t(index),
                        .place = place,
                        .operation = core.issuing});
  }
}

void Machine::issue(SiteId id, const int64_t *words) {
  Core &core = *current;
  const Site &site = sites[id];
  SiteInfo &info = program.infos[id];
  Place place = begin(id);
  stats.syncInstructions += site.isSync;

  core.issuing.reset();
  if (!info.operation || info.operation->use_count() > 1) {
    info.operation = new Operation;
    info.operation->words = site.words;
  }
  Operation &operation = *(core.issuing = info.operation);
  for (unsigned word : site.dynamicWords)
    operation.words[word] = *words++;
  operation.scalarMarks = marksOf(site.origin);
  operation.control = core.control;
  operation.lock = core.heldLock;

  switch (info.role) {
  case Role::Data:
    for (unsigned word : info.eventWords)
      if (operation.words[word] != -1)
        stop(core, place, cat("the events inside ", site.op, " are not modelled"));
    issuePhases(place);
    break;
  case Role::Matmul:
    issueMatmul(place);
    break;
  case Role::Fixpipe:
    issueFixpipe(place);
    break;
  case Role::Debug:
    // The compiler gives it no sync, so it must order itself against both sides.
    joinPipes(place);
    issuePhases(place);
    joinPipes(place);
    break;
  case Role::SetControl:
  case Role::SetAtomic:
    core.control = (core.control & ~info.controlMask) | info.controlBits;
    break;
  case Role::FlushCache:
    if (info.flushesOneLine)
      flushCache(resolve(core, operation.words[site.operands[0].firstWord]),
                 issuedView(id, 0).firstBit() / 8);
    else
      flushCache(nullptr, 0);
    break;
  case Role::Lock:
  case Role::Unlock:
  case Role::FreeLock:
    if (BlockLock *lock = findLock(place)) {
      if (info.role == Role::Lock)
        takeLock(place, *lock);
      else if (info.role == Role::Unlock)
        releaseLock(place, *lock);
      else
        freeLock(place, *lock);
    }
    break;
  }
  settle(place);
}

} // namespace hivm::rt
