// Decides whether the planned sync orders two steps, by one walk from the first to the second.
//
// What is known to follow a step only grows as more sync runs. So the worst path is the one that
// skips every loop that can be skipped, and no fixed point is needed.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {
namespace {

/// The tokens of a flag that follow the earlier step. Without a key, there is a bit for each place
/// in the queue, the next to be awaited lowest.
using Tokens = uint8_t;
constexpr Tokens kSomeSlot = 1;
/// The slot that the key named when the earlier step ran.
constexpr Tokens kOwnSlot = 2;
constexpr Tokens kEverySlot = 4;

/// What is sure to come after the end of the earlier step.
struct Followers {
  Lanes lanes = 0;
  llvm::SmallDenseMap<const Sync *, Tokens, 8> tokens;

  void intersect(const Followers &other) {
    lanes &= other.lanes;
    for (auto &[sync, bits] : tokens)
      bits &= other.tokens.lookup(sync);
  }
};

Lanes lanesOf(CoreKind core) { return ((1 << kNumPipes) - 1) << (unsigned(core) * kNumPipes); }

class Walk {
public:
  explicit Walk(const Need &need) : need(need) {}

  bool run();

private:
  /// Where the walk is, against the iterations in which the two steps run.
  enum class Leg : uint8_t { Leaving, Between, Arriving };

  bool hasArrived() const { return followers.lanes & need.later->lane.bit(); }
  /// Whether a set on `lane` would cover the earlier step.
  bool covers(Lane lane) const {
    return lane == need.earlier->lane || (followers.lanes & lane.bit());
  }
  void release(Lane lane) {
    followers.lanes |= lane.pipe == Pipe::S ? lanesOf(lane.core) : lane.bit();
  }

  void pass(const Event &event);
  void pass(const Node &node);
  /// Passes the gaps from `first` to `last`, and the nodes between them.
  void pass(const Gap *first, const Gap *last);
  void passToEnd(const Gap *first);
  void ascend(const Node *from, const Node *to);
  void descend(const Node *from, const Node *to);

  const Need &need;
  Followers followers;
  Leg leg = Leg::Leaving;
};

void Walk::pass(const Event &event) {
  const Sync &sync = *event.sync;
  Tokens bits = followers.tokens.lookup(&sync), before = bits;
  switch (event.role) {
  case Event::Prime:
    if (covers(sync.source))
      bits = sync.key ? kSomeSlot | kEverySlot : (1 << sync.tokens) - 1;
    break;
  case Event::Set:
    if (covers(sync.source))
      bits |= !sync.key             ? 1 << (sync.capacity() - 1)
              : leg == Leg::Leaving ? kSomeSlot | kOwnSlot
                                    : kSomeSlot;
    break;
  case Event::Wait:
    if (sync.key ? bits & kEverySlot || (bits & kOwnSlot && leg == Leg::Arriving &&
                                         llvm::is_contained(need.keys, sync.key))
                 : bits & 1)
      release(sync.destination);
    if (!sync.key)
      bits >>= 1;
    break;
  case Event::Drain:
    if (std::exchange(bits, 0))
      release(sync.destination);
    break;
  case Event::Barrier:
    if (sync.kind == Sync::FullBarrier)
      followers.lanes |= lanesOf(sync.source.core);
    else if (sync.source == need.earlier->lane)
      followers.lanes |= sync.source.bit();
    break;
  }
  if (bits != before)
    followers.tokens[&sync] = bits;
}

void Walk::pass(const Node &node) {
  if (node.kind == Node::Step) {
    if (node.follows && covers(*node.follows))
      release(node.lane);
    return;
  }
  if (node.kind == Node::Loop) {
    if (node.runs)
      passToEnd(&node.regions.front()->gaps.front());
    return;
  }
  Followers other = followers;
  for (const Sequence *region : node.regions) {
    std::swap(followers, other);
    passToEnd(&region->gaps.front());
  }
  // A path that has arrived stopped there, so what it knows of tokens is out of date.
  if (hasArrived())
    followers = std::move(other);
  else if (!(other.lanes & need.later->lane.bit()))
    followers.intersect(other);
}

void Walk::pass(const Gap *first, const Gap *last) {
  for (const Gap *gap = first; !hasArrived(); ++gap) {
    for (const Event &event : gap->events)
      pass(event);
    if (gap == last)
      return;
    pass(*gap->next());
  }
}

void Walk::passToEnd(const Gap *first) {
  const Sequence *sequence = first->sequence;
  pass(first, &sequence->gaps.back());
  // A set whose wait lies in a branch that was not taken was never issued.
  for (auto &[sync, bits] : followers.tokens)
    if (!sync->tokens && sync->home == sequence)
      bits = 0;
}

void Walk::ascend(const Node *from, const Node *to) {
  for (; from != to; from = from->parent())
    passToEnd(from->after());
}

void Walk::descend(const Node *from, const Node *to) {
  if (from == to)
    return;
  descend(from, to->parent());
  pass(&to->sequence->gaps.front(), to->before());
}

bool Walk::run() {
  if (need.carrier) {
    ascend(need.earlier, need.carrier);
    leg = Leg::Between;
    for (unsigned turn = 1; turn < need.distance && need.carrier->regions.size() == 1; ++turn)
      passToEnd(&need.carrier->regions.front()->gaps.front());
    leg = Leg::Arriving;
    descend(need.carrier, need.later);
    return hasArrived();
  }
  Sequence *common = commonSequence(need.earlier, need.later);
  Node *from = common->around(need.earlier), *to = common->around(need.later);
  ascend(need.earlier, from);
  if (from != to)
    pass(from->after(), to->before());
  descend(to, need.later);
  return hasArrived();
}

} // namespace

bool isOrdered(const Need &need) { return Walk(need).run(); }

/// Whether the walk of a need can pass some instruction of a sync.
static bool mayMeet(const Need &need, const Sync &sync) {
  const Node *from = need.carrier ? need.carrier : need.earlier;
  const Node *to = need.carrier ? need.carrier : need.later;
  return from->before()->order < sync.last()->order && sync.first()->order < to->after()->order;
}

void eraseRedundant(Outline &outline, ArrayRef<Need> needs) {
  std::vector<const Need *> ordered;
  for (const Need &need : needs)
    if (isOrdered(need))
      ordered.push_back(&need);
  for (auto sync = outline.syncs.begin(); sync != outline.syncs.end();) {
    outline.withdraw(*sync);
    if (llvm::all_of(ordered,
                     [&](auto *need) { return !mayMeet(*need, *sync) || isOrdered(*need); }))
      sync = outline.syncs.erase(sync);
    else
      outline.enter(*sync++);
  }
}

} // namespace hivm::insertion
