// A barrier or a whole warp's instruction costs one number. Only the rest needs clocks.

#include "Order.h"

namespace hivm::rt {

// A `Knowledge` has a row of ticks for each half warp. The first row of a warp also has a tick for
// the whole warp, and the first of a call one for the whole call.
constexpr unsigned kRow = kWarpSize / 2, kWarpTick = kRow, kCallTick = kRow + 1;
static_assert(kCallTick < kNumLanes);

static int32_t rowOf(ThreadId id, unsigned groupSize) {
  return int32_t(id / groupSize * groupSize / kRow);
}

static Knowledge fact(int32_t row, uint32_t ticks, Tick time) {
  Ticks known = {};
  forEachLane(ticks, [&](unsigned tick) { known[tick] = time; });
  return {row, known};
}

void ThreadOrder::beginCall(unsigned count, CoreId core, Epoch epoch, const Clock &pipeClock) {
  firstId = ThreadId(calls.size() * kMaxThreads);
  calls.push_back({core, epoch});
  clock = &pipeClock;
  time = 1;
  barrierTime = 0;
  warpTimes = {};
  if (std::exchange(hasKnowledge, false))
    threads.clear();
  threads.resize(count);
  hasGlobalFence = false;
}

void ThreadOrder::endCall(bool isRemembered) {
  words[true].clear();
  if (!isRemembered)
    calls.pop_back();
}

bool ThreadOrder::knowsBySignal(unsigned thread, ThreadId other, Tick when) const {
  const Call &own = calls.back(), &theirs = calls[other / kMaxThreads];
  if (&theirs != &own && (theirs.core == own.core || clock->knows(theirs.epoch, own.epoch.block)))
    return true;
  auto covers = [&](unsigned groupSize, unsigned tick) {
    const Ticks *row = threads[thread].known.find(rowOf(other, groupSize));
    return row && when <= (*row)[tick];
  };
  return covers(kMaxThreads, kCallTick) || covers(kWarpSize, kWarpTick) ||
         covers(kRow, other % kRow);
}

void ThreadOrder::barrier() {
  barrierTime = time++;
  if (!hasKnowledge)
    return;
  Thread all;
  for (const Thread &thread : threads)
    all.join(thread);
  std::ranges::fill(threads, all);
}

void ThreadOrder::converge(unsigned warp, uint32_t lanes, bool isWhole) {
  Tick met = time++;
  Thread all;
  if (isWhole) {
    warpTimes[warp] = met;
  } else {
    int32_t row = rowOf(idOf(warp * kWarpSize), kRow);
    all.known = fact(row, lanes % (1 << kRow), met);
    all.known.join(fact(row + 1, lanes >> kRow, met));
    hasKnowledge = true;
  }
  if (!hasKnowledge)
    return;
  Thread *first = &threads[size_t(warp) * kWarpSize];
  forEachLane(lanes, [&](unsigned lane) { all.join(first[lane]); });
  forEachLane(lanes, [&](unsigned lane) { first[lane] = all; });
}

void ThreadOrder::fence(unsigned warp, uint32_t lanes, bool reachesOtherBlocks) {
  Thread *first = &threads[size_t(warp) * kWarpSize];
  Knowledge before = first[__builtin_ctz(lanes)].known;
  before.join(fact(rowOf(idOf(warp * kWarpSize), kRow), 1 << kWarpTick, warpTimes[warp]));
  before.join(fact(rowOf(firstId, kRow), 1 << kCallTick, barrierTime));
  forEachLane(lanes, [&](unsigned lane) {
    first[lane].released.toBlock = before;
    if (reachesOtherBlocks)
      first[lane].released.toAll = before;
  });
  hasKnowledge = true;
  hasGlobalFence |= reachesOtherBlocks;
}

void ThreadOrder::acquire(unsigned thread, const void *address, bool isOnChip) {
  auto found = words[isOnChip].find(address);
  if (found == words[isOnChip].end())
    return;
  const Word &word = found->second;
  threads[thread].known.join(word.released.toAll);
  if (word.firstId == firstId)
    threads[thread].known.join(word.released.toBlock);
  hasKnowledge = true;
}

void ThreadOrder::release(unsigned thread, const void *address, bool isOnChip, bool keeps) {
  if (!keeps && !words[isOnChip].empty())
    words[isOnChip].erase(address);
  const Released &released = threads[thread].released;
  if (!released.toBlock.find(rowOf(firstId, kRow)))
    return;
  Word &word = words[isOnChip][address];
  if (std::exchange(word.firstId, firstId) != firstId)
    word.released.toBlock = {};
  word.released.join(released);
}

} // namespace hivm::rt
