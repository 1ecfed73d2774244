// `flag-leak`, `counter-leak` and `state-leak`: what a kernel leaves for the next one.

#include "Machine/Machine.h"

namespace hivm::rt {

namespace {
struct Wording {
  FindingKind kind;
  std::string message, fix;
};
} // namespace

static Wording wordingOf(const Leftover &left, Vocabulary words) {
  std::string tally = cat(counted(left.sets, "set"), " and ", counted(left.waits, "wait"));
  switch (left.kind) {
  case Leftover::Kind::Flag: {
    std::string flag = name(Flag{left.source, left.destination, int(left.id)});
    return {FindingKind::FlagLeak,
            cat("flag ", flag, " is still set when the kernel ends, after ", tally,
                ", and would release a wait in the next kernel"),
            cat("add ", spellWait(words, left.source, left.destination, int(left.id)),
                " before the kernel returns")};
  }
  case Leftover::Kind::Mutex:
    return {FindingKind::FlagLeak, cat("mutex ", left.id, " is still locked when the kernel ends"),
            cat("unlock it on ", left.source, " before the kernel returns")};
  case Leftover::Kind::UnitFlag:
    return {FindingKind::FlagLeak,
            cat("the unit flag of cc[", left.id,
                "] is still set when the kernel ends, and would stall the next matmul"),
            "read the whole result with a fixpipe whose unit flag is ENABLED_WITH_UPDATE"};
  case Leftover::Kind::Counter:
    return {FindingKind::CounterLeak,
            cat("cross-core flag ", left.id, " of ", left.receiver, " is left at ",
                left.sets - left.waits, " when the kernel ends, after ", tally),
            cat("add ", counted(left.sets - left.waits, "wait"), " before the receiver returns")};
  case Leftover::Kind::OpenRound:
    return {FindingKind::CounterLeak,
            cat("set ", left.sets, " of cross-core flag ", left.id,
                " is still outstanding when the kernel ends, because not every core that takes "
                "part has made it")};
  case Leftover::Kind::AtomicMode:
    return {FindingKind::StateLeak,
            cat("atomic ", *sem::Control{uint64_t(left.id)}.atomicOp(),
                " is still switched on when the kernel ends, and would apply to the stores of the "
                "next kernel"),
            "switch atomic mode off before the kernel returns"};
  case Leftover::Kind::DirtyLine:
    break;
  }
  return {FindingKind::UnflushedStore,
          cat("this scalar store to ", left.buffer, "[", left.id, ", ",
              left.id + kScalarCacheLineBytes,
              ") is still in the core's cache when the kernel ends, so the next kernel may read "
              "the old value"),
          cat("add ", termsOf(words).flush, " after this store")};
}

void Leaks::leftBehind(const Leftover &leftover, const Place &place) {
  Wording wording = wordingOf(leftover, machine.reporter.vocabulary(place));
  Finding *finding = machine.reporter.add(wording.kind, leftover.core, place);
  if (!finding)
    return;
  machine.reporter.say(*finding, place, wording.message);
  finding->buffer = leftover.buffer;
  if (leftover.kind == Leftover::Kind::Counter)
    finding->cores.push_back(leftover.receiver);
  if (!wording.fix.empty())
    finding->fix = machine.reporter.remark(place.site, std::move(wording.fix));
}

} // namespace hivm::rt
