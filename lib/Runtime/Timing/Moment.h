// The times that the estimate keeps beside the machine's state.

#pragma once

#include "Machine/Footprint.h"
#include "hivm/Runtime/Timeline.h"

namespace hivm::rt {

/// A time in the estimate, and the event that decided it.
struct Moment {
  double cycle = 0;
  Timeline::EventId event = Timeline::kNoEvent;

  void delayTo(const Moment &other) {
    if (other.cycle > cycle)
      *this = other;
  }
};

struct PipeTime {
  /// When it can start another instruction, and when those that it has started are complete.
  Moment free, done;
  double busy = 0, stalled = 0;
  /// When the scalar unit issued its latest instruction.
  Moment issued;

  void accept(const Moment &issue) { free.delayTo(issued = issue); }
  Moment idle() const { return done.cycle > free.cycle ? done : free; }
};

/// What `L2Cache` knows of a buffer in GM.
struct Residence {
  /// 0 until its first transfer.
  uint32_t id = 0;
  ByteRange touched = {0, 0};
  double missed = 0;
};

} // namespace hivm::rt
