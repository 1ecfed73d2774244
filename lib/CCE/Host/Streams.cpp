// Vector clocks for streams, and the races between their tasks.

#include "Streams.h"

#include "hivm/Findings/Text.h"

namespace hivm::cce {

void Streams::destroy(unsigned stream) {
  wait(kHost, clocks[stream]);
  clocks.erase(stream);
}

uint64_t Streams::enqueue(unsigned stream) {
  wait(stream, clocks[kHost]);
  return ++clocks[stream][stream];
}

void Streams::wait(unsigned stream, const Clock &clock) {
  Clock &own = clocks[stream];
  for (auto [other, task] : clock)
    own[other] = std::max(own[other], task);
}

void Streams::waitForAll() {
  for (auto &[stream, clock] : clocks)
    wait(kHost, clock);
}

static rt::Finding wordRace(const Allocation &allocation, const Use &earlier, const Use &later) {
  rt::Finding race = {.kind = FindingKind::Race, .buffer = allocation.name};
  race.primary = {cat(later.user, later.writes ? " overwrites " : " reads ", allocation.name, "[",
                      std::max(earlier.first, later.first), ", ", std::min(earlier.end, later.end),
                      ") while ", earlier.user, " may still ", earlier.writes ? "write" : "read",
                      " it"),
                  later.at};
  race.notes.push_back({earlier.writes ? "written here" : "read here", earlier.at});
  race.fix = {later.stream == Streams::kHost
                  ? "call aclrtSynchronizeStream before this call"
                  : "put both on one stream, or order their streams with aclrtRecordEvent and "
                    "aclrtStreamWaitEvent",
              later.at};
  return race;
}

std::optional<rt::Finding> Streams::access(Allocation &allocation, Use use) {
  auto knows = [&](unsigned stream, const Use &other) {
    return clocks[stream][other.stream] >= other.task;
  };
  std::erase_if(allocation.uses, [&](const Use &other) {
    bool isRepeated = other.stream == use.stream && other.writes == use.writes &&
                      use.first <= other.first && other.end <= use.end;
    return isRepeated || knows(kHost, other);
  });
  std::optional<rt::Finding> race;
  for (const Use &other : allocation.uses)
    if (!race && (other.writes || use.writes) && other.first < use.end && use.first < other.end &&
        !knows(use.stream, other))
      race = wordRace(allocation, other, use);
  if (use.stream != kHost)
    allocation.uses.push_back(std::move(use));
  return race;
}

} // namespace hivm::cce
