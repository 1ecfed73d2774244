// Times the recorded events of one block again, as they would go after a change to the kernel.

#pragma once

#include "Recording.h"

#include <set>

namespace hivm::rt {

class BlockReplay {
public:
  using Event = Timeline::Event;
  using Detail = Recording::Detail;

  struct Change {
    /// The waits and barriers that go. An access that loses an order gets a flag or a barrier.
    std::set<SiteId> dropped;
    /// What an op overwrites on the chip has a second slot.
    bool doublesBuffers = false;
    /// What an event no longer costs, by its place in `events`.
    std::map<size_t, Cost> saved;
  };

  struct Result {
    double cycles = 0;
    /// The pairs of pipes that needed a flag or a barrier in the place of those dropped.
    std::set<std::pair<Pipe, Pipe>> restored;
    /// For how long each op would have waited without its second slot, and for which pipe.
    std::map<SiteId, std::pair<double, Pipe>> spared;
  };

  BlockReplay(const RecordedRun &run, int64_t block);

  Result replay(const Change &change) { return replay(change, /*learnsOrder=*/false); }

  size_t size() const { return ids.size(); }
  const Event &event(size_t place) const { return run.timeline.events[ids[place]]; }
  const Detail &detail(size_t place) const { return run.recording.details[ids[place]]; }
  std::span<const Recording::Access> accesses(size_t place) const {
    return std::span(run.recording.accesses)
        .subspan(detail(place).firstAccess, detail(place).numAccesses);
  }
  static constexpr unsigned kMaxCores = 3;
  static unsigned indexOf(CoreId core) {
    return core.kind == CoreKind::Cube ? 0 : 1 + core.subBlock;
  }

private:
  /// For each pipe of one core, its last work that is known to be complete, and then its last wait
  /// for another core. They are places in the block plus one, so that 0 is none.
  using Known = std::array<uint32_t, 2 * kNumPipes>;
  /// What an event has to follow: for the sake of its data, and because it reuses their space.
  struct Needs {
    Known data = {}, space = {};
  };
  class Pass;

  /// The place of an event plus one, or 0 if it is not in the block.
  uint32_t placeOf(Timeline::EventId id) const;
  void findNeeds();
  Result replay(const Change &change, bool learnsOrder);

  const RecordedRun &run;
  std::vector<Timeline::EventId> ids;
  std::vector<Needs> needs;
  double start = 0;
};

} // namespace hivm::rt
