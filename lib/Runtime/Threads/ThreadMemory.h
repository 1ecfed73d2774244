// The accesses of a call's threads: their data, their races, and what the executor is shown.

#pragma once

#include "Machine/RunningInstruction.h"
#include "ThreadShadow.h"

namespace hivm::rt {

class ThreadMemory {
public:
  explicit ThreadMemory(ThreadOrder &order) : order(order), shadow(order) {}

  void beginCall(RunningInstruction &instruction, unsigned threads);
  /// Returns whether later calls will be judged against this one.
  bool endCall(bool isWholeKernel);
  void access(unsigned thread, SiteId site, Threads::Bytes bytes, ThreadAccess how, void *data);
  void peek(Threads::Bytes bytes, void *data);
  void fence(unsigned thread, bool reachesOtherBlocks) {
    Fence &fence = threads[thread].fence;
    fence = std::max(fence, reachesOtherBlocks ? Fence::OfAll : Fence::OfBlock);
  }
  void barrier();
  /// Call it before a thread waits or ends.
  void settle(unsigned thread) {
    if (guess) [[unlikely]]
      reportGuess(thread);
  }
  bool isFull() const { return shadow.isFull(); }

private:
  enum class Fence : uint8_t { None, OfBlock, OfAll };
  struct Thread {
    /// Those of all that it has read, since its own values carry none.
    Marks marks = 0;
    /// Since its last write.
    Fence fence = Fence::None;
    /// The word of its last poll or atomic, which may be a lock that it holds.
    const std::byte *watched = nullptr;
  };
  struct Access {
    Buffer *buffer;
    ByteRange bytes;
    SiteId site;
    ThreadAccess how;
  };
  /// A plain read that is not judged yet. If a compare-and-swap of the same bytes comes next, it
  /// was only a guess at their value.
  struct Guess {
    Access read;
    Stamp race;
  };

  /// Null if the bytes are out of bounds.
  Buffer *resolve(Threads::Bytes bytes);
  /// Makes the instruction speak for an access of one of its threads while `act` runs.
  void at(SiteId site, auto act);
  void judge(unsigned thread, const Access &access, const void *data);
  void reportGuess(unsigned thread);
  void report(FindingKind kind, unsigned thread, const Access &access, const Stamp &earlier);

  ThreadOrder &order;
  ThreadShadow shadow;
  RunningInstruction *instruction = nullptr;
  std::vector<Thread> threads;
  std::vector<Buffer *> buffers;
  std::optional<Guess> guess;
  /// By site, as threads first reached each. Only those past `phaseStart` follow the last barrier.
  std::vector<uint64_t> orderOfSites;
  uint64_t sitesReached = 0, phaseStart = 0;
};

} // namespace hivm::rt
