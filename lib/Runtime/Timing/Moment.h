// The times that the estimate keeps beside the machine's state.

#pragma once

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

  Moment idle() const { return done.cycle > free.cycle ? done : free; }
};

} // namespace hivm::rt
