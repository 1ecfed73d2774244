// When each instruction of a run is estimated to start and end.

#pragma once

#include "hivm/Runtime/Report.h"

namespace hivm::rt {

struct Timeline {
  /// An index into `events`.
  using EventId = uint32_t;
  static constexpr EventId kNoEvent = ~EventId(0);

  struct Event {
    enum class Kind : uint8_t { Work, Set, Wait, Barrier };
    Kind kind;
    Pipe pipe;
    CoreId core;
    SiteId site;
    /// In cycles. Work lasts while it occupies its pipe, a wait or barrier while it stalls it.
    double start;
    double end;
    /// For a wait, the set that it met.
    EventId set = kNoEvent;
    /// The event that decided when this one ended.
    EventId cause = kNoEvent;
    bool onCriticalPath = false;
  };

  /// A wait or barrier that stalled the chain of events that ends the run.
  struct CriticalWait {
    SiteId site;
    Pipe pipe;
    uint64_t count;
    double cycles;
  };

  /// A change to the kernel that a replay of its longest block shows to pay.
  struct Advice {
    /// "scalar-loop" and so on.
    std::string kind;
    SiteId site;
    std::string message;
    /// The share of the launch's cycles that it would save.
    double gain;
  };

  /// Events past this many are dropped.
  size_t maxEvents = 2'000'000;

  /// Apart from sets, which fire when earlier work completes, those of a pipe do not overlap.
  std::vector<Event> events;
  /// Whether events were dropped. The critical path is then that of the events kept.
  bool truncated = false;
  /// Longest first.
  std::vector<CriticalWait> criticalWaits;
  /// The best first.
  std::vector<Advice> advice;

  /// What the cores moved to and from GM, and the part of it that was in L2.
  double gmBytes = 0, l2Bytes = 0;
  /// What sharing the chip's bandwidth adds to the launch. The events leave it out.
  double contentionCycles = 0;
};

} // namespace hivm::rt
