// Loops that reread global memory until another core has written it.
//
// Such a loop is ordered after the write that ends it, and after no later one. The writer may have
// run ahead, so a reader is shown the writes that are not ordered before it one at a time, oldest
// first, and only when it asks again. A reader that does not ask again was not polling, and raced.
// It may do other work first, as a server does that looks at several mailboxes in turn.

#pragma once

#include "RunningInstruction.h"

#include <deque>

namespace hivm::rt {

class Polls {
public:
  explicit Polls(Machine &machine) : machine(machine) {}

  /// Before each access to GM, in a program that may poll.
  void access(RunningInstruction &instruction, Memory &memory);
  /// Puts back the writes that were hidden from the instruction.
  void endInstruction() {
    if (shown.memory)
      restore();
  }
  /// Judges what the core has read since its last other access to GM.
  void endPolls(Core &core);
  /// Judges the reads that it has not come back to. For a core that will read no more.
  void endPostponed(Core &core);

  enum class Excuse : uint8_t { None, Ordered, Deferred };
  /// For two conflicting accesses that the clocks do not order. `instruction` makes the later.
  Excuse excuse(RunningInstruction &instruction, Memory &memory, const Access &earlier);

  /// The steps that the run had taken when a loop last had a cause to end.
  uint64_t quietSince = 0;

private:
  struct Write {
    Access access;
    std::vector<std::byte> before;
    /// What its pipe knew, and when it landed.
    Signal signal;
    uint64_t serial;
    /// An instruction that is ordered after one of these is ordered after the write.
    std::vector<Epoch> seenAt;

    bool isKnownTo(const RunningInstruction &instruction) const;
  };
  /// By memory and first byte, oldest first.
  using Log = std::multimap<std::pair<const Memory *, int64_t>, Write>;

  void log(RunningInstruction &instruction, Memory &memory);
  void read(RunningInstruction &instruction, Memory &memory);
  Poll &pollOf(RunningInstruction &instruction, Memory &memory);
  void reveal(RunningInstruction &instruction, Poll &poll, Write &write);
  void hide(Memory &memory, ByteRange bytes, std::span<Write *const> writes);
  void restore();
  void judge(Core &core, const Poll &poll);
  void postpone(Core &core, Poll poll);
  /// The scalar store that its core makes next after `write`, if that is to the same cache line.
  Write *nextInLine(const Memory &memory, const Write &write);
  void reportAmbiguous(const Memory &memory, const Access &read, const Access &write);

  Machine &machine;
  Log writes;
  std::deque<Log::iterator> byAge;
  bool hasForgotten = false;
  /// Reads that came too early for a write, which their core may yet come back for. `seen` is set
  /// if the read is known to be a poll.
  std::multimap<const Core *, Poll> postponed;
  /// The sites that have been seen to poll.
  std::set<SiteId> confirmed;
  /// What memory really holds, where the running instruction is shown something older.
  struct {
    Memory *memory = nullptr;
    int64_t first = 0;
    std::vector<std::byte> bytes;
  } shown;
};

} // namespace hivm::rt
