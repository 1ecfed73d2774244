// One instruction while its pipe runs it, which is what the checks watch.

#pragma once

#include "State.h"
#include "Timing/Cost.h"

namespace hivm::rt {

class Machine;

/// One view that an instruction touches, once it is known to lie within its memory.
struct Touched {
  Memory &memory;
  ByteRange bounds;
  AccessKind kind;
  /// The marks of the data that a write stores.
  Marks written;
  /// The buffer that the view was cut from. Empty if that is not known, or is the whole memory.
  ByteRange allocation;
  /// Null unless a description has it.
  const sem::Touch *described;
  ElementType type;
};

class RunningInstruction final : public Instruction {
public:
  RunningInstruction(Machine &machine, Core &runner, PipeState &pipe, const Place &place,
                     Tick tick);

  Buffer *resolve(Handle handle) override;
  Buffer *subBlockUB(int subBlock) override;
  bool touch(const View &view, AccessKind kind, Marks written) override {
    return touchView(view, kind, written, nullptr);
  }
  bool touchDescribed(const View &view, const sem::Touch &described, Marks written) override;
  void readsGarbage(const View &view) override;
  void report(FindingKind kind, std::string message) override;
  void print(std::string_view text) override;
  bool takeSteps(uint64_t steps) override;
  void giveUp(const Site &where, std::string reason) override;
  void addCycles(double cycles) override { traffic.cycles = traffic.cycles.value_or(0) + cycles; }

  /// Makes the touches of plain work, with no views.
  void touchPlanned();
  /// Reports a fault that lies in one buffer, once for the instruction. Null unless it is new.
  [[gnu::cold]] Finding *reportIn(const Buffer &buffer, FindingKind kind, std::string_view message);
  const Place &place() const { return access.place; }

  Core &runner;
  PipeState &pipe;
  /// Null for a scalar access.
  const PlannedWork *planned = nullptr;
  /// The access being made.
  MemoryAccess access;
  Traffic traffic;

private:
  Buffer *remember(Memory *memory);
  Memory &memoryOf(const Buffer &buffer);
  bool touchView(const View &view, AccessKind kind, Marks written, const sem::Touch *described);
  [[gnu::cold]] void touchPartsInBounds(const View &view, AccessKind kind, Marks written);
  bool touchSimple(Memory &memory, const PlannedTouch &touch, Marks written);
  /// False if it is out of bounds, or nothing has to be recorded.
  bool admit(const Touched &touched);
  void record(const Touched &touched, const Footprint &footprint);

  Machine &machine;
  /// A kernel nearly always touches what it has just resolved.
  std::array<Memory *, 4> resolved = {};
  unsigned numResolved = 0;
};

} // namespace hivm::rt
