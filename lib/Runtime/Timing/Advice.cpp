// Tries changes on a replay of the longest block, and words those that pay.

#include "BlockReplay.h"
#include "hivm/Findings/Text.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hivm::rt {
namespace {

using Kind = Timeline::Event::Kind;
using Waste = Bill::Waste;
using Change = BlockReplay::Change;

constexpr double kLeastGain = 0.02;
/// Each try is a replay.
constexpr size_t kMaxTries = 12;
/// Scalar accesses in a row, and runs of one transfer, that are worth putting together.
constexpr size_t kLeastLoopAccesses = 8, kLeastTransfers = 2;
constexpr size_t kMaxNamed = 3;

int64_t longestBlock(const Timeline &timeline) {
  std::map<int64_t, std::pair<double, double>> spans;
  for (const Timeline::Event &event : timeline.events) {
    double &end = spans.try_emplace(event.core.block, event.start, 0).first->second.second;
    end = std::max(end, event.end);
  }
  return std::ranges::max_element(
             spans, {}, [](const auto &entry) { return entry.second.second - entry.second.first; })
      ->first;
}

/// The keys of `map` with the largest weights, the largest first.
template <typename Map>
auto heaviest(const Map &map, auto weightOf) {
  std::vector<typename Map::key_type> keys;
  for (const auto &[key, value] : map)
    keys.push_back(key);
  std::ranges::sort(keys, {},
                    [&](const auto &key) { return std::pair(-weightOf(map.at(key)), key); });
  keys.resize(std::min(keys.size(), kMaxTries));
  return keys;
}

class Adviser {
public:
  explicit Adviser(const RecordedRun &run)
      : run(run), block(run, longestBlock(run.timeline)), original(block.replay({}).cycles) {}

  std::vector<Timeline::Advice> advise();

private:
  /// The avoidable costs of one kind that one op is blamed for.
  struct Wasted {
    Change change;
    size_t first = 0;
    double cycles = 0, memoryCycles = 0;
  };

  /// The share of the launch that is saved if the block takes `cycles`, and its traffic is less by
  /// the share `memorySaved`.
  double gainOf(double cycles, double memorySaved = 0) const;
  void add(std::string_view kind, SiteId site, double gain, std::string message);
  const Site &siteOf(SiteId id) const { return run.sites[id]; }

  void blame(Waste waste, size_t culprit, size_t place, const Cost &avoidable);
  void blameScalarLoop(std::span<const size_t> places);
  std::string describeScalarLoop(size_t place) const;
  void adviseOnWaste();
  void adviseOnPrograms();
  void adviseOnSync();
  void adviseOnBarriers(const std::map<SiteId, double> &stalls);
  void adviseOnBuffers(Change change);

  const RecordedRun &run;
  BlockReplay block;
  double original;
  std::map<std::pair<Waste, SiteId>, Wasted> wasted;
  std::vector<Timeline::Advice> advice;
};

double Adviser::gainOf(double cycles, double memorySaved) const {
  double start = run.hasRounds ? run.timing.programLatency : 0;
  double coreCycles = run.coreCycles * (start + cycles) / (start + original);
  return 1 - withContention(coreCycles, run.memoryCycles * (1 - memorySaved)) /
                 withContention(run.coreCycles, run.memoryCycles);
}

void Adviser::add(std::string_view kind, SiteId site, double gain, std::string message) {
  if (gain >= kLeastGain)
    advice.push_back({std::string(kind), site, std::move(message), gain});
}

void Adviser::blame(Waste waste, size_t culprit, size_t place, const Cost &avoidable) {
  Wasted &total = wasted.try_emplace({waste, block.event(culprit).site}, Wasted{.first = culprit})
                      .first->second;
  total.change.saved[place] = avoidable;
  total.cycles += avoidable.cycles + avoidable.latency;
  total.memoryCycles += avoidable.memoryCycles;
}

/// `places` is scalar work with no other work in between. Its op that goes to GM gets the blame.
void Adviser::blameScalarLoop(std::span<const size_t> places) {
  std::map<SiteId, size_t> runs;
  for (size_t place : places)
    runs[block.event(place).site] += !block.accesses(place).empty();
  std::vector<size_t> repeated;
  std::ranges::copy_if(places, std::back_inserter(repeated),
                       [&](size_t place) { return runs[block.event(place).site] > 1; });
  if (repeated.size() < kLeastLoopAccesses)
    return;
  size_t culprit = std::ranges::max(repeated, {}, [&](size_t place) {
    return std::pair(runs[block.event(place).site],
                     std::ranges::any_of(block.accesses(place), &Recording::Access::isGlobal));
  });
  for (size_t place : repeated) {
    const BlockReplay::Detail &detail = block.detail(place);
    blame(Waste::ScalarLoop, culprit, place, {detail.bill.cost.cycles + detail.issueDelay});
  }
}

std::string Adviser::describeScalarLoop(size_t place) const {
  if (block.event(place).pipe != Pipe::S)
    return "the library does this on the scalar unit, element by element; start each row in ub at "
           "a multiple of 32 bytes, with its elements side by side";
  std::span accesses = block.accesses(place);
  auto global = std::ranges::find_if(accesses, &Recording::Access::isGlobal);
  if (global == accesses.end())
    return "this runs as a scalar loop, element by element; use vector ops";
  return global->kind == AccessKind::Read
             ? "this load runs as a scalar loop, element by element; load whole rows, and gather "
               "from them on the chip"
             : "this store runs as a scalar loop, element by element; put whole rows together on "
               "the chip, and store those";
}

void Adviser::adviseOnWaste() {
  double memoryCycles = 0;
  std::array<std::vector<size_t>, BlockReplay::kMaxCores> scalarWork;
  for (size_t place = 0; place < block.size(); ++place) {
    const BlockReplay::Event &event = block.event(place);
    const Bill &bill = block.detail(place).bill;
    if (event.kind != Kind::Work)
      continue;
    memoryCycles += bill.cost.memoryCycles;
    if (bill.waste != Waste::None)
      blame(bill.waste, place, place, bill.avoidable);
    std::vector<size_t> &own = scalarWork[BlockReplay::indexOf(event.core)];
    if (event.pipe == Pipe::S)
      own.push_back(place);
    else if (!own.empty())
      blameScalarLoop(std::exchange(own, {}));
  }
  for (const std::vector<size_t> &own : scalarWork)
    blameScalarLoop(own);

  auto line = int64_t(run.timing.gmLineBytes);
  for (auto key :
       heaviest(wasted, [](const Wasted &each) { return each.cycles + each.memoryCycles; })) {
    auto [waste, site] = key;
    const Wasted &total = wasted.at(key);
    double gain = gainOf(block.replay(total.change).cycles,
                         memoryCycles > 0 ? total.memoryCycles / memoryCycles : 0);
    if (waste == Waste::ScalarLoop)
      add("scalar-loop", site, gain, describeScalarLoop(total.first));
    else if (waste == Waste::MisalignedTransfer)
      add("misaligned-transfer", site, gain,
          cat("rows of this transfer cross lines of global memory; start each at a multiple of ",
              line, " bytes"));
    else if (waste == Waste::BankConflict)
      add("bank-conflict", site, gain,
          "its operands collide in the banks of ub; put two sources an odd multiple of 256 bytes "
          "apart, and the result a multiple of 256 bytes from each");
    else if (run.hasRounds || total.change.saved.size() >= kLeastTransfers)
      add("small-transfer", site, gain,
          cat("this transfer is too small to hide what it costs to start; move 16 KiB or more at "
              "a time, in rows of at least ",
              line, " bytes"));
  }
}

void Adviser::adviseOnPrograms() {
  // Twice the work in half the blocks halves the time that goes to starting them.
  if (run.hasRounds && original < 4 * run.timing.programLatency)
    add("short-blocks", block.event(0).site, gainOf(original - run.timing.programLatency / 2),
        cat("each of the ", run.blocks, " blocks works for only ", std::llround(original),
            " cycles, and takes ", std::llround(run.timing.programLatency),
            " to start; launch half as many, with twice the work"));
}

void Adviser::adviseOnBarriers(const std::map<SiteId, double> &stalls) {
  if (stalls.empty())
    return;
  Change change;
  for (const auto &[site, cycles] : stalls)
    change.dropped.insert(site);
  BlockReplay::Result result = block.replay(change);
  SiteId site = heaviest(stalls, std::identity()).front();
  std::string flags;
  for (auto [from, to] : result.restored)
    flags += cat(flags.empty() ? "" : ", ",
                 from == to ? cat("a barrier on ", from) : cat(from, " to ", to));
  if (!flags.empty())
    add("full-barrier", site, gainOf(result.cycles),
        cat("this barrier",
            stalls.size() > 1 ? cat(" and ", stalls.size() - 1, " more stop") : " stops",
            " every pipe, where flags would do: ", flags));
}

/// `change` drops all sync, so that only the buffers differ between the two replays.
void Adviser::adviseOnBuffers(Change change) {
  double single = block.replay(change).cycles;
  change.doublesBuffers = true;
  BlockReplay::Result result = block.replay(change);
  std::vector<SiteId> sites = heaviest(result.spared, [](auto &entry) { return entry.first; });
  if (sites.empty())
    return;
  std::set<unsigned> lines;
  const Location &own = siteOf(sites.front()).location;
  for (SiteId site : sites)
    if (const Location &at = siteOf(site).location;
        at.file == own.file && at.line != own.line && lines.size() < kMaxNamed)
      lines.insert(at.line);
  std::string others;
  for (unsigned line : lines)
    others +=
        cat(others.empty() ? ", and likewise at line" + std::string(lines.size() > 1, 's') : ",",
            " ", line);
  add("too-few-slots", sites.front(), gainOf(result.cycles) - gainOf(single),
      cat("this has to wait until ", result.spared.at(sites.front()).second,
          " is done with the buffer that it writes; double that buffer, or add a slot to it",
          others));
}

void Adviser::adviseOnSync() {
  // Sync that is part of an op, goes to another core or ends the kernel is not for the user to
  // drop.
  std::map<SiteId, double> stalls, fullBarriers;
  std::set<SiteId> fixed;
  std::array<bool, BlockReplay::kMaxCores> hasLaterWork = {};
  for (size_t place = block.size(); place-- > 0;) {
    const BlockReplay::Event &event = block.event(place);
    bool &matters = hasLaterWork[BlockReplay::indexOf(event.core)];
    if (event.kind == Kind::Work || block.detail(place).crossesCores) {
      fixed.insert(event.site);
      matters = true;
    } else if (event.kind != Kind::Set && matters) {
      stalls[event.site] += event.end - event.start;
      if (block.detail(place).joinsAllPipes)
        fullBarriers[event.site] = stalls[event.site];
    }
  }
  for (SiteId site : fixed) {
    stalls.erase(site);
    fullBarriers.erase(site);
  }

  // Each is tried without those before it, of which it may be the twin.
  Change change;
  double gained = 0;
  for (SiteId site :
       run.timeline.truncated ? std::vector<SiteId>() : heaviest(stalls, std::identity())) {
    change.dropped.insert(site);
    BlockReplay::Result result = block.replay(change);
    double gain = gainOf(result.cycles) - gained;
    if (!result.restored.empty() || gain < kLeastGain) {
      change.dropped.erase(site);
      continue;
    }
    gained += gain;
    add("needless-sync", site, gain,
        "no access of this block needs this sync; remove it, with any set that it awaits, unless "
        "another launch does");
  }
  adviseOnBarriers(fullBarriers);
  for (const auto &[site, cycles] : stalls)
    change.dropped.insert(site);
  adviseOnBuffers(std::move(change));
}

std::vector<Timeline::Advice> Adviser::advise() {
  if (original <= 0)
    return {};
  adviseOnWaste();
  adviseOnPrograms();
  if (run.isClean && !run.recording.signalsThroughMemory)
    adviseOnSync();
  std::ranges::sort(advice, {}, [](const Timeline::Advice &each) {
    return std::tuple(-each.gain, each.site, each.kind);
  });
  return std::move(advice);
}

} // namespace

std::vector<Timeline::Advice> findAdvice(const RecordedRun &run) {
  return run.timeline.events.empty() ? std::vector<Timeline::Advice>() : Adviser(run).advise();
}

} // namespace hivm::rt
