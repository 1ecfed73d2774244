// Accesses conflict if their bounds overlap, and keep every such order that the run gave them. So a
// replay errs towards needing sync.

#include "BlockReplay.h"

#include <algorithm>
#include <utility>

namespace hivm::rt {

using Kind = Timeline::Event::Kind;

template <typename Known>
static void join(Known &known, const Known &other) {
  std::ranges::transform(known, other, known.begin(), std::ranges::max);
}

BlockReplay::BlockReplay(const RecordedRun &run, int64_t block) : run(run) {
  for (Timeline::EventId id = 0; id < run.timeline.events.size(); ++id)
    if (run.timeline.events[id].core.block == block)
      ids.push_back(id);
  start = event(0).start - detail(0).issueDelay;
  findNeeds();
  replay({}, /*learnsOrder=*/true);
}

uint32_t BlockReplay::placeOf(Timeline::EventId id) const {
  auto found = std::ranges::lower_bound(ids, id);
  return found != ids.end() && *found == id ? uint32_t(found - ids.begin()) + 1 : 0;
}

void BlockReplay::findNeeds() {
  struct Uses {
    Known reads = {}, writes = {};
    /// Its data has been read since it was written.
    bool isSpent = false;
  };
  // Each entry reaches up to the next.
  using History = std::map<int64_t, Uses>;
  std::map<std::pair<unsigned, const void *>, History> histories;
  auto cutAt = [](History &history, int64_t byte) {
    auto next = history.upper_bound(byte);
    return history.try_emplace(next, byte,
                               next == history.begin() ? Uses() : std::prev(next)->second);
  };

  needs.resize(size());
  for (uint32_t place = 0; place < size(); ++place) {
    Needs &own = needs[place];
    // What another core has sent may be any data, and so may what is sent to it.
    if (event(place).kind == Kind::Work)
      std::ranges::fill(std::span(own.data).subspan(kNumPipes), place);
    else if (event(place).kind == Kind::Set && detail(place).crossesCores)
      own.data.fill(place);

    auto forEachUse = [&](auto visit) {
      for (const Recording::Access &access : accesses(place)) {
        History &history = histories[{indexOf(event(place).core), access.memory}];
        auto end = cutAt(history, access.bytes.high);
        for (auto each = cutAt(history, access.bytes.low); each != end; ++each)
          visit(access, each->second);
      }
    };
    forEachUse([&](const Recording::Access &access, const Uses &uses) {
      bool reuses = access.kind == AccessKind::Write && uses.isSpent && !access.isGlobal;
      join(reuses ? own.space : own.data, uses.writes);
      if (access.kind != AccessKind::Read)
        join(reuses ? own.space : own.data, uses.reads);
    });
    forEachUse([&](const Recording::Access &access, Uses &uses) {
      uses.isSpent = access.kind == AccessKind::Read;
      (uses.isSpent ? uses.reads : uses.writes)[pipeIndex(event(place).pipe)] = place + 1;
    });
  }
}

class BlockReplay::Pass {
public:
  Pass(BlockReplay &block, const Change &change, bool learnsOrder)
      : block(block), change(change), learnsOrder(learnsOrder), outcomes(block.size() + 1) {}

  Result run();

private:
  struct Lane {
    double free = 0, done = 0;
    Known known = {};
    uint32_t lastWork = 0;

    double idle() const { return std::max(free, done); }
  };
  struct Outcome {
    /// When its pipe goes on, and when another that waits for it may.
    double end = 0, arrival = 0;
    Known known = {};
  };

  void follow(Lane &lane, Pipe pipe, const Known &needs);
  void meetNeeds(Lane &lane, uint32_t place);
  void wait(Lane &lane, uint32_t place);
  void barrier(Lane &lane, uint32_t place);

  BlockReplay &block;
  const Change &change;
  bool learnsOrder;
  std::array<std::array<Lane, kNumPipes>, kMaxCores> cores;
  /// By place plus one.
  std::vector<Outcome> outcomes;
  /// The space that each op needed when it last ran on each core.
  std::map<std::tuple<unsigned, SiteId, Pipe>, Known> lastSpace;
  Result result;
};

void BlockReplay::Pass::follow(Lane &lane, Pipe pipe, const Known &needs) {
  for (unsigned other = 0; other < needs.size(); ++other) {
    if (needs[other] <= lane.known[other])
      continue;
    const Outcome &needed = outcomes[needs[other]];
    result.restored.emplace(kPipes[other % kNumPipes], pipe);
    lane.free = std::max(lane.free, needed.arrival + block.run.timing.flagLatency);
    join(lane.known, needed.known);
    lane.known[other] = needs[other];
  }
}

void BlockReplay::Pass::meetNeeds(Lane &lane, uint32_t place) {
  const Event &event = block.event(place);
  Needs &needs = block.needs[place];
  if (learnsOrder) {
    for (Known *each : {&needs.data, &needs.space})
      std::ranges::transform(*each, lane.known, each->begin(), std::ranges::min);
    return;
  }
  follow(lane, event.pipe, needs.data);
  if (!change.doublesBuffers)
    return follow(lane, event.pipe, needs.space);

  follow(lane, event.pipe,
         std::exchange(lastSpace[{indexOf(event.core), event.site, event.pipe}], needs.space));
  for (unsigned other = 0; other < kNumPipes; ++other) {
    double delay = outcomes[needs.space[other]].arrival - lane.free;
    if (delay > 0 && kPipes[other] != event.pipe) {
      auto &[total, pipe] = result.spared[event.site];
      total += delay;
      pipe = kPipes[other];
    }
  }
}

void BlockReplay::Pass::wait(Lane &lane, uint32_t place) {
  const Event &event = block.event(place);
  uint32_t set = block.placeOf(event.set);
  // What another block does stays as it was.
  double elsewhere = event.end > event.start ? event.end - block.start : 0;
  lane.free = std::max(lane.free, set ? outcomes[set].arrival : elsewhere);
  if (block.detail(place).crossesCores)
    lane.known[kNumPipes + pipeIndex(event.pipe)] = place + 1;
  else if (set && block.event(set - 1).core == event.core)
    join(lane.known, outcomes[set].known);
}

void BlockReplay::Pass::barrier(Lane &lane, uint32_t place) {
  const Event &event = block.event(place);
  double until = 0;
  for (unsigned pipe = 0; pipe < kNumPipes; ++pipe) {
    const Lane &other = cores[indexOf(event.core)][pipe];
    if (&other != &lane && !block.detail(place).joinsAllPipes)
      continue;
    until = std::max(until, other.idle());
    join(lane.known, other.known);
    lane.known[pipe] = other.lastWork;
  }
  lane.free = until + block.detail(place).bill.cost.latency;
}

BlockReplay::Result BlockReplay::Pass::run() {
  for (uint32_t place = 0; place < block.size(); ++place) {
    const Event &event = block.event(place);
    const Detail &detail = block.detail(place);
    unsigned pipe = pipeIndex(event.pipe);
    Lane &lane = cores[indexOf(event.core)][pipe];
    Outcome &outcome = outcomes[place + 1];
    auto found = change.saved.find(place);
    Cost cost = detail.bill.cost, saved = found == change.saved.end() ? Cost() : found->second;

    const Outcome &issuer = outcomes[block.placeOf(detail.issuedAfter)];
    lane.free = std::max(lane.free, issuer.end + detail.issueDelay);
    join(lane.known, issuer.known);
    if (event.kind == Kind::Set || detail.followsItsPipe) {
      // A set follows the earlier work of its pipe, but the pipe does not wait for that.
      Known before = lane.known;
      lane.known[pipe] = lane.lastWork;
      if (event.kind == Kind::Set) {
        meetNeeds(lane, place);
        outcome = {lane.free, lane.idle() + cost.latency, std::exchange(lane.known, before)};
        continue;
      }
    }
    if (event.kind == Kind::Work) {
      meetNeeds(lane, place);
      lane.free += cost.cycles - saved.cycles;
      lane.done = std::max(lane.done, lane.free + cost.latency - saved.latency);
      lane.lastWork = place + 1;
      if (event.pipe == Pipe::S)
        lane.known[pipe] = lane.lastWork;
    } else if (!change.dropped.contains(event.site)) {
      event.kind == Kind::Wait ? wait(lane, place) : barrier(lane, place);
    }
    outcome = {lane.free, event.kind == Kind::Work ? lane.done : lane.free, lane.known};
  }
  for (const auto &core : cores)
    for (const Lane &lane : core)
      result.cycles = std::max(result.cycles, lane.idle());
  return std::move(result);
}

BlockReplay::Result BlockReplay::replay(const Change &change, bool learnsOrder) {
  return Pass(*this, change, learnsOrder).run();
}

} // namespace hivm::rt
