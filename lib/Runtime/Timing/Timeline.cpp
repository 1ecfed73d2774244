// Records the events of a run, and follows their causes back from its end.

#include "Machine/Machine.h"

namespace hivm::rt {

using Event = Timeline::Event;

Timeline::EventId Machine::record(const Event &event) {
  if (timeline->events.size() >= std::min<size_t>(timeline->maxEvents, Timeline::kNoEvent)) {
    timeline->truncated = true;
    return event.cause;
  }
  timeline->events.push_back(event);
  return Timeline::EventId(timeline->events.size() - 1);
}

void Machine::recordWork(Core &core, PipeState &pipe, SiteId site, double cycles) {
  pipe.free.event = record({Event::Kind::Work, pipe.pipe, core.id, site, pipe.free.cycle - cycles,
                            pipe.free.cycle, Timeline::kNoEvent, pipe.free.event});
}

void Machine::recordSet(Core &core, PipeState &pipe, SiteId site, Moment &time) {
  time.event = record({Event::Kind::Set, pipe.pipe, core.id, site, time.cycle, time.cycle,
                       Timeline::kNoEvent, time.event});
}

void Machine::recordStall(Core &core, PipeState &pipe, SiteId site, Event::Kind kind, double from,
                          Moment until) {
  pipe.free.event =
      record({kind, pipe.pipe, core.id, site, from, pipe.free.cycle,
              kind == Event::Kind::Wait ? until.event : Timeline::kNoEvent, pipe.free.event});
}

void Machine::findCriticalPath() {
  std::map<std::pair<SiteId, Pipe>, Timeline::CriticalWait> waits;
  for (Timeline::EventId id = end.event; id != Timeline::kNoEvent;) {
    Event &event = timeline->events[id];
    event.onCriticalPath = true;
    if (event.kind != Event::Kind::Work && event.end > event.start) {
      Timeline::CriticalWait &wait = waits[{event.site, event.pipe}];
      wait = {event.site, event.pipe, wait.count + 1, wait.cycles + event.end - event.start};
    }
    id = event.cause;
  }
  for (const auto &[key, wait] : waits)
    timeline->criticalWaits.push_back(wait);
  std::ranges::sort(timeline->criticalWaits, {}, [](const Timeline::CriticalWait &wait) {
    return std::tuple(-wait.cycles, wait.site, wait.pipe);
  });
}

} // namespace hivm::rt
