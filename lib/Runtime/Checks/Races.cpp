// Judges two unordered accesses, and words the race and its fix.

#include "Machine/Machine.h"

namespace hivm::rt {

std::pair<CoreId, Pipe> Machine::ownerOf(Epoch epoch) const {
  // Every block has the same lanes.
  for (auto &core : resident.front()->cores)
    for (const PipeState &pipe : core->pipes)
      if (pipe.exists && pipe.lane == epoch.lane)
        return {{core->id.kind, epoch.block, core->id.subBlock}, pipe.pipe};
  return {};
}

bool Machine::judge(Block &block, Memory &memory, const Access &earlier, const Access &later) {
  bool sameBlock = earlier.epoch.block == later.epoch.block;
  if (!sameBlock && later.lock && later.lock == earlier.lock)
    return false;

  CoreId first = ownerOf(earlier.epoch).first, second = ownerOf(later.epoch).first;
  if (sameBlock && first.kind == second.kind && first.subBlock != second.subBlock) {
    auto storesAlike = [](const Access &access) {
      return access.kind == AccessKind::Write && !access.dependsOnSubBlock;
    };
    if (storesAlike(earlier) && storesAlike(later)) {
      if (Finding *finding = reportRace(FindingKind::HarmlessRace, memory, earlier, later))
        finding->notes.push_back(findings.remark(
            later.place.site, "harmless, because nothing stored depends on the sub-block index"));
      return false;
    }
    if ((first.subBlock ? earlier : later).kind == AccessKind::Read &&
        !block.vectors[1]->wroteSharedMemory) {
      auto [entry, isNew] = block.deferredRaces.try_emplace({earlier.place.site, later.place.site},
                                                            DeferredRace{&memory, earlier, later});
      ++entry->second.count;
      return false;
    }
  }
  reportRace(FindingKind::Race, memory, earlier, later);
  return true;
}

void Machine::reportDeferredRaces(Block &block) {
  for (auto &[sitePair, race] : block.deferredRaces) {
    bool isHarmless = !block.vectors[1]->wroteSharedMemory;
    ++serial;
    Finding *finding = reportRace(isHarmless ? FindingKind::HarmlessRace : FindingKind::Race,
                                  *race.memory, race.earlier, race.later);
    if (finding)
      finding->count = race.count;
    if (finding && isHarmless)
      finding->notes.push_back(findings.remark(
          race.later.place.site, "harmless, because the second vector core stores nothing"));
  }
  block.deferredRaces.clear();
}

namespace {
/// Where two places of one core stand in its program.
struct ProgramOrder {
  bool firstComesFirst;
  /// They lie in different iterations of a loop around both.
  bool crossesIterations;
};
} // namespace

/// Takes loop variables to ascend, and sites to be numbered in the order of the text.
static ProgramOrder compare(std::span<const Site> sites, const Place &first, const Place &second) {
  auto firstLoops = reportedLoops(sites[first.site]),
       secondLoops = reportedLoops(sites[second.site]);
  for (size_t i = 0; i < firstLoops.size(); ++i)
    for (size_t j = 0; j < secondLoops.size(); ++j)
      if (firstLoops[i] == secondLoops[j] && first.iteration[i] != second.iteration[j])
        return {first.iteration[i] < second.iteration[j], true};
  return {first.site <= second.site, false};
}

Remark Machine::suggestFix(const Access &earlier, const Access &later) const {
  auto [earlierCore, from] = ownerOf(earlier.epoch);
  auto [laterCore, to] = ownerOf(later.epoch);
  SiteId site = earlier.place.site;
  std::string line = findings.line(later.place.site, site);

  if (earlierCore == laterCore && from == to)
    return findings.remark(later.place.site, cat("add pipe_barrier[", to, "] before this op"));
  if (earlierCore == laterCore) {
    bool needsPriming =
        compare(sites, earlier.place, later.place).crossesIterations && later.place.site <= site;
    return findings.remark(site, cat("add set_flag[", from, ", ", to,
                                     "] after this op and wait_flag[", from, ", ", to, "] before ",
                                     line, needsPriming ? ", primed before the loop" : ""));
  }
  if (earlierCore.block != laterCore.block)
    return findings.remark(site, cat("give each block bytes of its own, or put a barrier of all "
                                     "cores between this op and ",
                                     line));
  if (earlierCore.kind == laterCore.kind)
    return findings.remark(site, cat("give each vector core bytes of its own, or put "
                                     "sync_block[ALL_SUB_VECTOR] between this op and ",
                                     line));
  // The order in which two cores happened to run says nothing of which was meant to go first.
  bool readsFirst = earlier.kind == AccessKind::Read;
  return findings.remark(site, cat(readsFirst ? "if this read is meant to come first"
                                              : "if this write is meant to come first",
                                   ", add sync_block_set on ", from,
                                   " after it and sync_block_wait on ", to, " before ", line,
                                   "; if not, set on ", to, " there and wait on ", from, " here"));
}

Finding *Machine::reportRace(FindingKind kind, const Memory &memory, const Access &ranFirst,
                             const Access &ranSecond) {
  // Behind a blocked wait, an instruction may run after one that was issued later.
  bool sameCore = ownerOf(ranFirst.epoch).first == ownerOf(ranSecond.epoch).first;
  bool swapped = sameCore && ranFirst.epoch.lane != ranSecond.epoch.lane &&
                 !compare(sites, ranFirst.place, ranSecond.place).firstComesFirst;
  const Access &earlier = swapped ? ranSecond : ranFirst, &later = swapped ? ranFirst : ranSecond;
  auto [earlierCore, earlierPipe] = ownerOf(earlier.epoch);
  auto [laterCore, laterPipe] = ownerOf(later.epoch);
  Finding *finding = findings.add(kind, laterCore, later.place, earlier.place.site, serial);
  if (!finding)
    return nullptr;

  ByteRange a = earlier.footprint.bounds(), b = later.footprint.bounds();
  bool isStrided = earlier.footprint.shape.rank || later.footprint.shape.rank;
  std::string bytes =
      cat(isStrided ? "parts of " : "",
          describe(*memory.buffer, {std::max(a.low, b.low), std::min(a.high, b.high)}));
  std::string_view verb = later.kind == AccessKind::Read     ? " reads "
                          : later.kind == AccessKind::Atomic ? " atomically updates "
                                                             : " overwrites ";
  std::string other = !sameCore                  ? cat(earlierPipe, " of ", earlierCore)
                      : earlierPipe == laterPipe ? cat("an earlier ", earlierPipe, " instruction")
                                                 : cat(earlierPipe);
  bool wasRead = earlier.kind == AccessKind::Read;
  findings.say(*finding, later.place,
               cat(laterPipe, verb, bytes, " while ", other, " may still ",
                   wasRead ? "read" : "write", " it"));
  finding->notes.push_back(findings.remark(
      earlier.place, cat(wasRead ? "read" : "written", " here by ", sites[earlier.place.site].op,
                         sameCore ? "" : cat(" on ", earlierCore))));
  finding->buffer = memory.buffer->name();
  if (!sameCore)
    finding->cores.push_back(earlierCore);
  if (kind == FindingKind::Race)
    finding->fix = suggestFix(earlier, later);
  return finding;
}

} // namespace hivm::rt
