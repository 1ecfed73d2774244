// Shows a polling core the writes of others, orders it after them, and lets them run.

#include "Machine.h"

namespace hivm::rt {

/// A larger write is no signal, and a larger read no poll.
constexpr int64_t kLargestSignal = 512, kLargestPoll = 4096;
constexpr size_t kMaxLoggedWrites = 1 << 14, kMaxPollsAtOnce = 256;
/// The steps after which loops that nothing feeds are taken to be endless. One that is not known to
/// poll may be counting towards its end.
constexpr uint64_t kPatienceIfCertain = 1 << 16, kPatience = 1 << 24;
constexpr uint64_t kSpinsPerTurn = 64;

bool Polls::Write::isKnownTo(const RunningInstruction &instruction) const {
  const Epoch &own = instruction.access.epoch;
  auto knows = [&](Epoch epoch) {
    return (instruction.pipe.ordersItself && epoch.lane == own.lane && epoch.block == own.block) ||
           epoch == own || instruction.pipe.clock.knows(epoch, own.block);
  };
  return knows(access.epoch) || std::ranges::any_of(seenAt, knows);
}

void Polls::access(RunningInstruction &instruction, Memory &memory) {
  const Access &access = instruction.access;
  int64_t bytes = access.footprint.bounds().size();
  if (access.kind == AccessKind::Read && instruction.site->polling && bytes <= kLargestPoll)
    return read(instruction, memory);
  endPolls(instruction.runner);
  if (access.kind == AccessKind::Read)
    return;
  quietSince = machine.steps;
  if (!access.footprint.shape.rank && bytes <= kLargestSignal)
    log(instruction, memory);
}

void Polls::log(RunningInstruction &instruction, Memory &memory) {
  const PipeState &pipe = instruction.pipe;
  auto [low, high] = instruction.access.footprint.bounds();
  // A pipe that does not order itself may still be making its earlier writes.
  Signal signal = {pipe.clock, pipe.time.free};
  if (pipe.ordersItself)
    signal.clock.lanes[pipe.lane] = pipe.started;
  signal.time.cycle += machine.estimate.timing.gmLatency;
  const std::byte *data = memory.buffer->data();
  byAge.push_back(writes.insert(
      {{&memory, low}, {instruction.access, {data + low, data + high}, signal, machine.serial}}));
  if (byAge.size() > kMaxLoggedWrites) {
    writes.erase(byAge.front());
    byAge.pop_front();
    hasForgotten = true;
  }
}

/// Whether two reads of one site lie in one run of its polling loop.
static bool inOneWait(const Site &site, const Place &first, const Place &second) {
  std::span loops = reportedLoops(site);
  auto inner = std::ranges::find(loops, site.polling->loop);
  return inner == loops.end() ||
         std::equal(first.iteration.begin(), first.iteration.begin() + (inner - loops.begin()),
                    second.iteration.begin());
}

Poll &Polls::pollOf(RunningInstruction &instruction, Memory &memory) {
  Core &core = instruction.runner;
  const Access &access = instruction.access;
  auto found = std::ranges::find_if(core.polls, [&](const Poll &poll) {
    return poll.memory == &memory && poll.read.place.site == access.place.site &&
           poll.read.footprint == access.footprint;
  });
  if (found != core.polls.end() && inOneWait(*instruction.site, found->read.place, access.place))
    return *found;
  if (found != core.polls.end() || core.polls.size() == kMaxPollsAtOnce)
    endPolls(core);
  return core.polls.emplace_back(Poll{&memory, access});
}

void Polls::read(RunningInstruction &instruction, Memory &memory) {
  Core &core = instruction.runner;
  Poll &poll = pollOf(instruction, memory);
  poll.read = instruction.access;
  poll.missed.reset();
  poll.idleReads = poll.news == core.pollNews ? poll.idleReads + 1 : 1;

  ByteRange bytes = poll.read.footprint.bounds();
  std::vector<Write *> unseen;
  for (auto at = writes.lower_bound({&memory, bytes.low - kLargestSignal});
       at != writes.end() && at->first < Log::key_type(&memory, bytes.high); ++at)
    if (at->second.access.footprint.intersects(poll.read.footprint) &&
        !at->second.isKnownTo(instruction))
      unseen.push_back(&at->second);
  std::ranges::sort(unseen, {}, &Write::serial);

  // A read that follows news may be the first of the next wait, which has not asked for more yet.
  if (poll.idleReads > 1 && unseen.empty()) {
    core.isSpinning = true;
  } else if (poll.idleReads > 1) {
    for (Write *write = unseen.front(); write; write = nextInLine(memory, *write)) {
      reveal(instruction, poll, *write);
      std::erase(unseen, write);
    }
  }
  poll.news = core.pollNews;
  if (!unseen.empty()) {
    poll.missed = unseen.front()->access;
    hide(memory, bytes, unseen);
  }
}

auto Polls::nextInLine(const Memory &memory, const Write &write) -> Write * {
  Epoch next = write.access.epoch;
  ++next.tick;
  if (machine.ownerOf(next).second != Pipe::S ||
      machine.sites[write.access.place.site].bypassesCache)
    return nullptr;
  int64_t line = write.access.footprint.start / kScalarCacheLineBytes * kScalarCacheLineBytes;
  for (auto at = writes.lower_bound({&memory, line});
       at != writes.end() && at->first < Log::key_type(&memory, line + kScalarCacheLineBytes); ++at)
    if (const Access &other = at->second.access;
        other.epoch == next && other.footprint.start != write.access.footprint.start)
      return &at->second;
  return nullptr;
}

void Polls::reveal(RunningInstruction &instruction, Poll &poll, Write &write) {
  Core &core = instruction.runner;
  PipeState &pipe = instruction.pipe;
  Knowledge known = write.signal.clock.otherBlocks;
  known.join({write.access.epoch.block, write.signal.clock.lanes});
  machine.take(core, pipe, poll.read.place.site,
               {Clock::of(known, core.block->index), write.signal.time});
  // Issue publishes what S has waited for, but not its reads.
  write.seenAt.push_back(pipe.pipe == Pipe::S ? machine.tickSync(core, pipe) : poll.read.epoch);
  machine.checks.notify([&](auto &check) { check.sawWrite(core, *poll.memory, write.access); });

  for (auto [at, end] = postponed.equal_range(&core); at != end;) {
    const Poll &early = at->second;
    bool isAnswered =
        early.missed->epoch == write.access.epoch && early.read.place.site == poll.read.place.site;
    at = isAnswered ? postponed.erase(at) : std::next(at);
  }
  ++core.pollNews;
  poll.idleReads = 0;
  poll.seen = write.access;
  quietSince = machine.steps;
}

void Polls::hide(Memory &memory, ByteRange bytes, std::span<Write *const> hidden) {
  endInstruction();
  std::byte *data = memory.buffer->data();
  shown.memory = &memory;
  shown.first = bytes.low;
  shown.bytes.assign(data + bytes.low, data + bytes.high);
  for (size_t index = hidden.size(); index-- > 0;) {
    auto [low, high] = hidden[index]->access.footprint.bounds();
    int64_t first = std::max(low, bytes.low), last = std::min(high, bytes.high);
    std::copy_n(hidden[index]->before.begin() + (first - low), last - first, data + first);
  }
}

void Polls::restore() {
  std::ranges::copy(shown.bytes,
                    std::exchange(shown.memory, nullptr)->buffer->data() + shown.first);
}

Polls::Excuse Polls::excuse(RunningInstruction &instruction, Memory &memory,
                            const Access &earlier) {
  const Access &later = instruction.access;
  if (earlier.kind != AccessKind::Read) {
    auto [first, last] = writes.equal_range({&memory, earlier.footprint.start});
    auto logged = std::find_if(
        first, last, [&](const auto &entry) { return entry.second.access.epoch == earlier.epoch; });
    if (logged != last && logged->second.isKnownTo(instruction))
      return Excuse::Ordered;
    bool isPoll = later.kind == AccessKind::Read && instruction.site->polling &&
                  later.footprint.bounds().size() <= kLargestPoll;
    if (logged != last)
      return isPoll ? Excuse::Deferred : Excuse::None;
    if (!hasForgotten || !isPoll || earlier.footprint.bounds().size() > kLargestSignal)
      return Excuse::None;
    instruction.report(FindingKind::Incomplete,
                       cat("this read may poll for a write that lies more than ", kMaxLoggedWrites,
                           " small writes back"));
    return Excuse::Deferred;
  }

  const Site &reader = machine.sites[earlier.place.site];
  if (!reader.polling)
    return Excuse::None;
  if (Core *core = machine.findCore(machine.ownerOf(earlier.epoch).first)) {
    for (Poll &poll : core->polls) {
      if (poll.memory != &memory || poll.read.place.site != earlier.place.site ||
          !poll.read.footprint.intersects(later.footprint))
        continue;
      // The reader would take a write that is not in the log for old news.
      if (later.footprint.shape.rank || later.footprint.bounds().size() > kLargestSignal)
        return Excuse::None;
      poll.missed = poll.missed.value_or(later);
      return Excuse::Deferred;
    }
  }
  if (!reader.polling->isCertain && !confirmed.contains(earlier.place.site))
    return Excuse::None;
  Core *core = machine.findCore(machine.ownerOf(earlier.epoch).first);
  if (core && core->stall != Stall::Finished && !reader.polling->isCertain)
    postpone(*core, {&memory, earlier, later, later});
  else
    reportAmbiguous(memory, earlier, later);
  return Excuse::Deferred;
}

void Polls::endPolls(Core &core) {
  for (const Poll &poll : core.polls)
    judge(core, poll);
  core.polls.clear();
  core.spins = 0;
}

void Polls::judge(Core &core, const Poll &poll) {
  auto race = [&](const Access &write) {
    machine.checks.notify(
        [&](auto &check) { check.unordered(*core.block, *poll.memory, write, poll.read); });
  };
  bool isCertain = machine.sites[poll.read.place.site].polling->isCertain;
  // A loop that waits ends when it has news. This one went on, and ended for another cause.
  if (poll.seen && poll.idleReads > 1 && !isCertain)
    return race(*poll.seen);
  if (poll.seen)
    confirmed.insert(poll.read.place.site);
  if (poll.missed && (poll.seen || isCertain))
    reportAmbiguous(*poll.memory, poll.read, *poll.missed);
  else if (poll.missed)
    postpone(core, poll);
}

void Polls::postpone(Core &core, Poll poll) {
  if (postponed.count(&core) == kMaxPollsAtOnce)
    endPostponed(core);
  postponed.emplace(&core, std::move(poll));
}

void Polls::endPostponed(Core &core) {
  for (auto [at, end] = postponed.equal_range(&core); at != end; at = postponed.erase(at)) {
    const Poll &poll = at->second;
    if (poll.seen)
      reportAmbiguous(*poll.memory, poll.read, *poll.missed);
    else
      machine.checks.notify([&](auto &check) {
        check.unordered(*core.block, *poll.memory, *poll.missed, poll.read);
      });
  }
}

void Polls::reportAmbiguous(const Memory &memory, const Access &read, const Access &write) {
  Finding *finding = machine.reporter.addAmbiguous(
      machine.ownerOf(read.epoch).first, read.place, write.place.site,
      cat("this loop has ended, and a later write to ",
          describe(*memory.buffer, read.footprint.bounds()), " could have ended it too"));
  if (!finding)
    return;
  finding->buffer = memory.buffer->name();
  finding->notes.push_back(machine.reporter.remark(
      write.place, cat("written here by ", machine.ownerOf(write.epoch).first)));
  finding->fix = machine.reporter.remark(
      write.place.site, "let the writer wait until the reader has seen its last signal");
}

void Machine::spin() {
  Core &core = *current;
  core.isSpinning = false;
  if (core.spins++ % kSpinsPerTurn || core.polls.empty())
    return;
  resumeBacklogged();
  bool othersMayAct = canAdmitBlock();
  for (size_t index = 0; index < runnable.size(); ++index)
    othersMayAct |= !runnable[index]->yieldedInPoll;
  if (othersMayAct)
    polls.quietSince = steps;
  bool isCertain = sites[core.polls.back().read.place.site].polling->isCertain;
  if (steps - polls.quietSince > (isCertain ? kPatienceIfCertain : kPatience))
    stall(Stall::Poll, core.polls.back().read.place);
  core.yieldedInPoll = true;
  yield();
  core.yieldedInPoll = false;
}

} // namespace hivm::rt
