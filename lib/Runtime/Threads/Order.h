// Happens-before between threads: barriers, the instructions of a warp, and fences with signals.

#pragma once

#include "Machine/Clock.h"
#include "hivm/Runtime/Threads.h"

#include <unordered_map>
#include <utility>

namespace hivm::rt {

/// The number of its call times `kMaxThreads`, plus its index there.
using ThreadId = uint32_t;

class ThreadOrder {
public:
  static constexpr size_t kMaxCalls = (size_t(1) << 32) / kMaxThreads;

  /// `clock` is that of V, and has to outlive the call.
  void beginCall(unsigned threads, CoreId core, Epoch epoch, const Clock &clock);
  /// Unless the call `isRemembered`, the next takes its number.
  void endCall(bool isRemembered);
  size_t numCalls() const { return calls.size(); }

  ThreadId idOf(unsigned thread) const { return firstId + thread; }
  bool isInThisCall(ThreadId id) const { return id >= firstId; }
  CoreId coreOf(ThreadId id) const { return calls[id / kMaxThreads].core; }
  /// The time of an access that is made now. It starts again with each call.
  Tick now() const { return time; }

  /// Whether what `other` did at `when` is ordered before what `thread` does now.
  bool knows(unsigned thread, ThreadId other, Tick when) const {
    return knowsNearby(thread, other, other, when) || knowsBySignal(thread, other, when);
  }
  /// The same for all from `first` to `last`. It may say no although they are.
  bool knowsNearby(unsigned thread, ThreadId first, ThreadId last, Tick when) const {
    ThreadId self = idOf(thread);
    return isInThisCall(first) &&
           (when <= barrierTime || (first == self && last == self) ||
            (first / kWarpSize == self / kWarpSize && last / kWarpSize == self / kWarpSize &&
             when <= warpTimes[thread / kWarpSize]));
  }

  void barrier();
  /// These lanes run one instruction together. They are `whole` if the others have ended.
  void converge(unsigned warp, uint32_t lanes, bool isWhole);
  /// For lanes that have just converged.
  void fence(unsigned warp, uint32_t lanes, bool reachesOtherBlocks);
  bool hasFencedForOtherBlocks() const { return hasGlobalFence; }

  /// An access to the word at `address`, which may carry order from one thread to another.
  void acquire(unsigned thread, const void *address, bool isOnChip);
  /// An atomic update `keeps` what the word carried, and a store replaces it.
  void release(unsigned thread, const void *address, bool isOnChip, bool keeps);

private:
  struct Call {
    CoreId core;
    Epoch epoch;
  };
  /// What was ordered before a fence.
  struct Released {
    Knowledge toBlock, toAll;

    void join(const Released &other) {
      toBlock.join(other.toBlock);
      toAll.join(other.toAll);
    }
  };
  struct Thread {
    Knowledge known;
    Released released;

    void join(const Thread &other) {
      known.join(other.known);
      released.join(other.released);
    }
  };
  struct Word {
    Released released;
    /// The call that `toBlock` is for.
    ThreadId firstId = 0;
  };

  bool knowsBySignal(unsigned thread, ThreadId other, Tick when) const;

  std::vector<Call> calls;
  const Clock *clock = nullptr;
  ThreadId firstId = 0;
  Tick time = 0, barrierTime = 0;
  std::array<Tick, kMaxThreads / kWarpSize> warpTimes = {};
  std::vector<Thread> threads;
  /// False while all of `threads` are empty.
  bool hasKnowledge = false;
  bool hasGlobalFence = false;
  /// In GM, and on chip.
  std::array<std::unordered_map<const void *, Word>, 2> words;
};

/// Calls `visit` with the number of each bit that is set.
void forEachLane(uint32_t lanes, auto visit) {
  for (; lanes; lanes &= lanes - 1)
    visit(unsigned(__builtin_ctz(lanes)));
}

} // namespace hivm::rt
