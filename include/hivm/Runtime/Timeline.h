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

  /// Events past this many are dropped.
  size_t maxEvents = 2'000'000;

  /// Apart from sets, which fire when earlier work completes, those of a pipe do not overlap.
  std::vector<Event> events;
  /// Whether events were dropped. The critical path is then that of the events kept.
  bool truncated = false;
  /// Longest first.
  std::vector<CriticalWait> criticalWaits;
};

} // namespace hivm::rt
