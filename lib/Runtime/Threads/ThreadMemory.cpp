// Moves a thread's data, and words a race between two threads.

#include "ThreadMemory.h"

#include "Machine/Machine.h"

#include <cstring>

namespace hivm::rt {

using enum ThreadAccess;

/// The executor leaves two blocks' accesses under one lock unjudged. No kernel has this many.
constexpr uint32_t kJudgedByThreads = UINT32_MAX;

static View viewOf(Buffer *buffer, ByteRange bytes) {
  return {buffer, 0, bytes.low, ElementType::I8, 1, {bytes.size()}, {1}};
}

void ThreadMemory::beginCall(RunningInstruction &running, unsigned count) {
  instruction = &running;
  threads.assign(count, {running.scalarMarks});
  buffers.clear();
  barrier();
}

void ThreadMemory::barrier() {
  phaseStart = sitesReached;
  // Only other blocks can still need to be told of what came before.
  for (Thread &thread : threads)
    if (thread.fence == Fence::OfBlock)
      thread.fence = Fence::None;
}

void ThreadMemory::at(SiteId site, auto act) {
  SiteId call = std::exchange(instruction->access.place.site, site);
  instruction->site = &Machine::active->sites[site];
  act();
  instruction->access.place.site = call;
  instruction->site = &Machine::active->sites[call];
}

bool ThreadMemory::endCall(bool isWholeKernel) {
  bool isKept = false;
  std::span runs = shadow.endCall(isWholeKernel);
  for (bool reads : {true, false}) {
    for (const ThreadShadow::Run &run : runs) {
      if ((run.kind == AccessKind::Read) != reads)
        continue;
      isKept |= run.isKept;
      instruction->access.lock = run.isKept ? kJudgedByThreads : 0;
      View view = viewOf(run.buffer, run.bytes);
      at(isWholeKernel ? run.site : instruction->place().site, [&] {
        std::ignore = instruction->touch(view, run.kind, reads ? 0 : run.buffer->marksOf(view));
      });
    }
  }
  return isKept;
}

inline Buffer *ThreadMemory::resolve(Threads::Bytes bytes) {
  if (size_t(bytes.handle) >= buffers.size())
    buffers.resize(bytes.handle + 1);
  Buffer *&buffer = buffers[bytes.handle];
  if (!buffer)
    buffer = instruction->resolve(bytes.handle);
  return buffer && bytes.first >= 0 && bytes.size <= buffer->size() - bytes.first ? buffer
                                                                                  : nullptr;
}

void ThreadMemory::peek(Threads::Bytes bytes, void *data) {
  if (const Buffer *buffer = resolve(bytes))
    std::memcpy(data, buffer->data() + bytes.first, bytes.size);
  else
    std::memset(data, int(kGarbage), bytes.size);
}

void ThreadMemory::access(unsigned index, SiteId site, Threads::Bytes where, ThreadAccess how,
                          void *data) {
  Buffer *buffer = resolve(where);
  if (!buffer) [[unlikely]] {
    at(site, [&] {
      View view = {buffers[where.handle], 0, where.first, ElementType::I8, 1, {where.size}, {1}};
      std::ignore = instruction->touch(view, writes(how) ? AccessKind::Write : AccessKind::Read, 0);
    });
    if (!writes(how))
      peek(where, data);
    return;
  }

  Thread &thread = threads[index];
  const std::byte *word = buffer->data() + where.first;
  bool hasJustFenced = writes(how) && std::exchange(thread.fence, Fence::None) != Fence::None;
  if (how == Write && hasJustFenced)
    how = thread.watched == word ? FlagWrite : FencedWrite;
  else if (how == VolatileWrite && (hasJustFenced || thread.watched == word))
    how = FlagWrite;
  else if (how == Poll || how == FailedSwap || how >= Atomic)
    thread.watched = word;
  ByteRange bytes = {where.first, where.first + where.size};
  judge(index, {buffer, bytes, site, how}, data);

  if ((!writes(how) || how >= Atomic) && buffer->mayHave(kUninitialized | kPoisoned)) {
    Marks marks = buffer->summarizeBits(8 * bytes.low, 8 * where.size).any;
    if (marks & kUninitialized & ~thread.marks)
      at(site, [&] { instruction->readsGarbage(viewOf(buffer, bytes)); });
    thread.marks |= marks;
  }
  if (writes(how)) {
    std::memcpy(buffer->data() + bytes.low, data, where.size);
    buffer->setMarksOfBits(8 * bytes.low, 8 * where.size, thread.marks);
  } else {
    std::memcpy(data, buffer->data() + bytes.low, where.size);
  }
}

inline void ThreadMemory::judge(unsigned thread, const Access &access, const void *data) {
  auto [buffer, bytes, site, how] = access;
  if (guess && (how == Swap || how == FailedSwap) && guess->read.buffer == buffer &&
      guess->read.bytes.low == bytes.low)
    guess.reset();
  settle(thread);
  if (site >= orderOfSites.size())
    orderOfSites.resize(site + 1);
  if (orderOfSites[site] <= phaseStart)
    orderOfSites[site] = ++sitesReached;

  const std::byte *address = buffer->data() + bytes.low;
  bool isOnChip = buffer->space() != Space::GM;
  if (isSignal(how) && how != VolatileWrite && how != FlagWrite)
    order.acquire(thread, address, isOnChip);
  if (writes(how) && how != Write)
    order.release(thread, address, isOnChip, /*keeps=*/how >= Atomic);

  std::optional<Stamp> race = shadow.add(*buffer, bytes, thread, site, how);
  if (!race) [[likely]]
    return;
  if (how == Read && race->how == Swap) {
    guess = {access, *race};
    return;
  }
  if (isDoubtful(how, race->how)) {
    // Whoever has never looked at a word holds no lock, so its store loses the others' updates.
    if (how == FencedWrite && !threads[thread].watched)
      report(FindingKind::Race, thread, access, *race);
    else if (how != race->how || std::memcmp(address, data, bytes.size()))
      report(FindingKind::DoubtfulSync, thread, access, *race);
    return;
  }
  bool changesNothing =
      race->site == site && race->how == how && !std::memcmp(address, data, bytes.size());
  report(changesNothing ? FindingKind::HarmlessRace : FindingKind::Race, thread, access, *race);
}

void ThreadMemory::reportGuess(unsigned thread) {
  report(FindingKind::Race, thread, guess->read, guess->race);
  guess.reset();
}

void ThreadMemory::report(FindingKind kind, unsigned thread, const Access &access,
                          const Stamp &other) {
  Stamp earlier = other, later = {order.idOf(thread), 1, 0, 0, access.site, access.how};
  bool isInStep = mayBeInStep(earlier, later);
  if (isInStep)
    kind = FindingKind::DoubtfulSync;
  bool isSameCall = order.isInThisCall(other.first);
  // Threads take turns, so the access that ran first may well be the later one in the program.
  if (isSameCall && orderOfSites[earlier.site] > orderOfSites[later.site])
    std::swap(earlier, later);

  Machine &machine = *Machine::active;
  Reporter &reporter = machine.reporter;
  Finding *finding = reporter.add(kind, instruction->core, {later.site}, earlier.site,
                                  machine.instructionNumber());
  if (!finding)
    return;
  std::string first = cat("thread ", earlier.first % kMaxThreads);
  if (!isSameCall) {
    finding->cores.push_back(order.coreOf(earlier.first));
    first += cat(" of ", finding->cores.back());
  }
  std::string_view verb = !writes(later.how)   ? " reads "
                          : later.how < Atomic ? " overwrites "
                                               : " atomically updates ";
  reporter.say(*finding, {later.site},
               cat("thread ", later.first % kMaxThreads, verb,
                   describe(*access.buffer, access.bytes), " while ", first, " may still ",
                   writes(earlier.how) ? "write" : "read", " it"));
  finding->notes.push_back(reporter.remark(
      earlier.site, cat(writes(earlier.how) ? "written" : "read", " here by ", first)));
  finding->buffer = access.buffer->name();

  auto note = [&](std::string_view text) { return reporter.remark(later.site, std::string(text)); };
  if (kind == FindingKind::HarmlessRace)
    finding->notes.push_back(note("harmless in this run, in which both store the same value"));
  else if (!isSameCall)
    finding->fix = note("give each block bytes of its own, or call asc_threadfence() between the "
                        "first access and an atomic that tells the other block of it");
  else if (machine.sites[earlier.site].location.line == machine.sites[later.site].location.line)
    finding->fix = note("give each thread bytes of its own, use an atomic, or put "
                        "asc_syncthreads() between the two accesses");
  else
    finding->fix = reporter.remark(earlier.site, cat("add asc_syncthreads() between this and ",
                                                     reporter.line(later.site, earlier.site)));
  if (isInStep)
    finding->notes.push_back(note("the two are in one warp, but no document says that its lanes "
                                  "keep in step; here they do not"));
  else if (kind == FindingKind::DoubtfulSync)
    finding->notes.push_back(note("nothing orders the two, which is sound only if the word is a "
                                  "lock or a flag"));
  reporter.explain(*finding, {*access.buffer, access.bytes.low});
}

} // namespace hivm::rt
