// Gives flags their ids. Two flags can share one if the first is awaited before the second is set.
//
// Where the ids of a pair of pipes run out, its flags are made coarser one at a time. Each such
// step only adds order, so what was ordered stays ordered.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {
namespace {

/// From the mildest to the worst.
enum class Loss : uint8_t { None, Tightened, Merged, OneSlot, Adjacent, Barriers };

StringRef describe(Loss loss) {
  return std::array{"",
                    "some loops start and end in step with the code around them",
                    "some buffers share a flag",
                    "the slots of some multi-buffers share a flag",
                    "some flags are set just before they are awaited",
                    "PIPE_ALL barriers take the place of flags"}[unsigned(loss)];
}

/// A flag's ids are busy from its first instruction to its last. One that is planned inside an op
/// may have to go beside it.
unsigned busyFrom(const Sync &flag) { return flag.first()->beforeOp()->order; }
unsigned busyUntil(const Sync &flag) { return flag.last()->afterOp()->order; }

bool coexist(const Sync &a, const Sync &b) {
  return busyFrom(a) <= busyUntil(b) && busyFrom(b) <= busyUntil(a);
}

unsigned idsOf(const Sync &flag) { return ((1u << flag.numIds()) - 1) << flag.firstId; }

bool isAdjacent(const Sync &flag) { return !flag.tokens && flag.set == flag.wait; }

using Flags = std::vector<Sync *>;

/// Groups of which no two are ever busy together, the last first.
std::vector<Flags> separate(Flags flags) {
  llvm::stable_sort(flags, [](Sync *a, Sync *b) { return busyFrom(*a) < busyFrom(*b); });
  std::vector<Flags> groups;
  unsigned end = 0;
  for (Sync *flag : flags) {
    if (groups.empty() || busyFrom(*flag) > end)
      groups.emplace_back();
    groups.back().push_back(flag);
    end = std::max(end, busyUntil(*flag));
  }
  std::ranges::reverse(groups);
  return groups;
}

/// Allocates the ids of one pair of pipes.
class PairAllocator {
public:
  PairAllocator(Outline &outline, CorePipe source, CorePipe destination, unsigned usable)
      : outline(outline), like{Sync::Flag, source, destination}, usable(usable) {}

  void run();

private:
  /// Returns a flag for which no ids are left, and those that hold them.
  SmallVector<Sync *> assign();
  bool tighten(ArrayRef<Sync *> competing);
  bool merge(ArrayRef<Sync *> competing, bool withTokens);
  bool dropSlots(ArrayRef<Sync *> competing);
  bool makeAdjacent(ArrayRef<Sync *> competing);
  Loss coarsen(ArrayRef<Sync *> competing);
  void erase(Sync *flag);

  Outline &outline;
  Sync like;
  unsigned usable;
  /// The group that is being allocated.
  Flags flags;
};

void PairAllocator::erase(Sync *flag) {
  std::erase(flags, flag);
  outline.erase(*flag);
}

SmallVector<Sync *> PairAllocator::assign() {
  llvm::stable_sort(flags, [](Sync *a, Sync *b) {
    return std::pair(b->numIds(), busyFrom(*a)) < std::pair(a->numIds(), busyFrom(*b));
  });
  for (auto [index, flag] : llvm::enumerate(flags)) {
    SmallVector<Sync *> competing = {flag};
    unsigned free = usable;
    for (Sync *other : ArrayRef(flags).take_front(index)) {
      if (coexist(*flag, *other)) {
        free &= ~idsOf(*other);
        competing.push_back(other);
      }
    }
    for (flag->firstId = 0; idsOf(*flag) & ~free;)
      if (++flag->firstId == kNumEventIds)
        return competing;
  }
  return {};
}

/// Moves the primes and drains that lie furthest from their loop up to it.
bool PairAllocator::tighten(ArrayRef<Sync *> competing) {
  for (Sync *flag : competing) {
    if (!flag->tokens)
      continue;
    OutlineNode *loop = flag->prime->sequence->around(flag->home->parent);
    Sync tight = *flag;
    tight.prime = loop->before();
    tight.drain = loop->after();
    if (llvm::all_of(competing, [&](Sync *other) { return coexist(tight, *other); }))
      continue;
    outline.replace(*flag, tight);
    return true;
  }
  return false;
}

/// Merges the two flags whose ends lie closest together.
bool PairAllocator::merge(ArrayRef<Sync *> competing, bool withTokens) {
  Sync *first = nullptr, *second = nullptr;
  int least = std::numeric_limits<int>::max();
  for (auto [index, a] : llvm::enumerate(competing)) {
    for (Sync *b : competing.take_front(index)) {
      if ((a->tokens && !withTokens) || !merged(*a, *b))
        continue;
      int apart = std::abs(int(a->set->index - b->set->index)) +
                  std::abs(int(a->wait->index - b->wait->index));
      if (apart < least)
        std::tie(least, first, second) = std::tuple(apart, a, b);
    }
  }
  if (!first)
    return false;
  outline.replace(*first, *merged(*first, *second));
  erase(second);
  return true;
}

bool PairAllocator::dropSlots(ArrayRef<Sync *> competing) {
  // A slot of an outer loop is used least often.
  Sync *chosen = nullptr;
  for (Sync *flag : competing)
    if ((flag->key || flag->tokens > 1) &&
        (!chosen || flag->home->gaps.back().order > chosen->home->gaps.back().order))
      chosen = flag;
  if (!chosen)
    return false;
  chosen->tokens = chosen->key ? 1 : chosen->tokens - 1;
  chosen->key = nullptr;
  return true;
}

/// Replaces the flag that is busy for longest by a set in front of each of its waits.
bool PairAllocator::makeAdjacent(ArrayRef<Sync *> competing) {
  auto span = [](Sync *flag) {
    return isAdjacent(*flag) ? 0 : 1 + busyUntil(*flag) - busyFrom(*flag);
  };
  Sync *longest =
      *llvm::max_element(competing, [&](Sync *a, Sync *b) { return span(a) < span(b); });
  if (!span(longest))
    return false;
  for (Gap *gap : {longest->wait, longest->drain})
    if (gap)
      flags.push_back(
          &outline.add(Sync::adjacent(like.source, like.destination, gap, longest->client)));
  erase(longest);
  return true;
}

Loss PairAllocator::coarsen(ArrayRef<Sync *> competing) {
  if (tighten(competing))
    return Loss::Tightened;
  if (merge(competing, /*withTokens=*/false) || merge(competing, /*withTokens=*/true))
    return Loss::Merged;
  if (dropSlots(competing))
    return Loss::OneSlot;
  if (makeAdjacent(competing))
    return Loss::Adjacent;
  Sync barrier{Sync::FullBarrier, like.source, like.source};
  barrier.wait = competing.front()->wait;
  barrier.client = competing.front()->client;
  outline.replace(*competing.front(), barrier);
  std::erase(flags, competing.front());
  return Loss::Barriers;
}

void PairAllocator::run() {
  Loss worst = Loss::None;
  Operation *place = nullptr;
  for (Sync &sync : outline.syncs)
    if (sync.joins(like))
      flags.push_back(&sync);
  for (std::vector<Flags> groups = separate(flags); !groups.empty();) {
    flags = std::move(groups.back());
    groups.pop_back();
    SmallVector<Sync *> competing = assign();
    if (competing.empty())
      continue;
    Operation *client = competing.front()->client;
    if (Loss loss = coarsen(competing); loss > worst)
      std::tie(worst, place) = std::pair(loss, client);
    llvm::append_range(groups, separate(flags));
  }
  if (place)
    emitRemark(place->getLoc()) << "out of ids for flags from " << name(like.source.pipe) << " to "
                                << name(like.destination.pipe) << " (" << llvm::popcount(usable)
                                << " are free): " << describe(worst);
}

} // namespace

uint8_t usableIds(const Target &target, Pipe source, Pipe destination, ArrayRef<FlagUse> taken) {
  uint8_t usable = ~target.reservedEventIds(source, destination);
  for (const FlagUse &use : taken)
    if (use.source == source && use.destination == destination)
      usable &= ~use.ids;
  return usable;
}

void allocateIds(Outline &outline, ArrayRef<FlagUse> taken) {
  std::set<std::pair<CorePipe, CorePipe>> pairs;
  for (const Sync &sync : outline.syncs)
    if (sync.kind == Sync::Flag)
      pairs.insert({sync.source, sync.destination});
  for (auto [source, destination] : pairs) {
    uint8_t usable = usableIds(outline.target, source.pipe, destination.pipe, taken);
    PairAllocator(outline, source, destination, usable).run();
  }
}

} // namespace hivm::insertion
