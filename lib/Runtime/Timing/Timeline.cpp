// Records the events of a run, and follows their causes back from its end.

#include "Estimate.h"

namespace hivm::rt {

using Event = Timeline::Event;

Timeline::EventId Estimate::record(const Event &event) {
  if (timeline->events.size() >= std::min<size_t>(timeline->maxEvents, Timeline::kNoEvent)) {
    timeline->truncated = true;
    return event.cause;
  }
  timeline->events.push_back(event);
  return Timeline::EventId(timeline->events.size() - 1);
}

void Estimate::recordWork(Core &core, PipeState &pipe, SiteId site, double cycles) {
  pipe.time.free.event =
      record({Event::Kind::Work, pipe.pipe, core.id, site, pipe.time.free.cycle - cycles,
              pipe.time.free.cycle, Timeline::kNoEvent, pipe.time.free.event});
}

void Estimate::recordSet(Core &core, PipeState &pipe, SiteId site, Moment &time) {
  time.event = record({Event::Kind::Set, pipe.pipe, core.id, site, time.cycle, time.cycle,
                       Timeline::kNoEvent, time.event});
}

void Estimate::recordStall(Core &core, PipeState &pipe, SiteId site, Event::Kind kind, double from,
                           Moment until) {
  pipe.time.free.event =
      record({kind, pipe.pipe, core.id, site, from, pipe.time.free.cycle,
              kind == Event::Kind::Wait ? until.event : Timeline::kNoEvent, pipe.time.free.event});
}

void Estimate::findCriticalPath() {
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
