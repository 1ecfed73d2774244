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
struct Successors {
  CorePipes pipes = 0;
  llvm::SmallDenseMap<const Sync *, Tokens, 8> tokens;

  void intersect(const Successors &other) {
    pipes &= other.pipes;
    for (auto &[sync, bits] : llvm::make_early_inc_range(tokens))
      if (!(bits &= other.tokens.lookup(sync)))
        tokens.erase(sync);
  }
};

CorePipes pipesOf(CoreKind core) { return ((1 << kNumPipes) - 1) << (unsigned(core) * kNumPipes); }

class OrderWalk {
public:
  explicit OrderWalk(const Need &need) : need(need) {}

  bool run();

  /// The syncs that had any effect on the walk. Without another, it would go the same way.
  SmallVector<const Sync *, 16> used;

private:
  /// The walk is in the earlier step's iteration, in one between, or in the later step's.
  enum class Iteration : uint8_t { Leaving, Between, Arriving };

  bool hasArrived() const { return successors.pipes & need.later->corePipe.bit(); }
  /// Whether a set on `corePipe` would cover the earlier step.
  bool covers(CorePipe corePipe) const {
    return corePipe == need.earlier->corePipe || (successors.pipes & corePipe.bit());
  }
  void release(CorePipe corePipe) {
    successors.pipes |= corePipe.pipe == Pipe::S ? pipesOf(corePipe.core) : corePipe.bit();
  }

  void pass(const SyncPart &part);
  void pass(const OutlineNode &node);
  /// Passes the gaps from `first` to `last`, and the nodes between them.
  void pass(const Gap *first, const Gap *last);
  void passToEnd(const Gap *first);
  void ascend(const OutlineNode *from, const OutlineNode *to);
  void descend(const OutlineNode *from, const OutlineNode *to);

  const Need &need;
  Successors successors;
  Iteration iteration = Iteration::Leaving;
};

void OrderWalk::pass(const SyncPart &part) {
  const Sync &sync = *part.sync;
  Tokens bits = successors.tokens.lookup(&sync), before = bits;
  CorePipes pipesBefore = successors.pipes;
  switch (part.role) {
  case SyncPart::Prime:
    if (covers(sync.source))
      bits = sync.key ? kSomeSlot | kEverySlot : (1 << sync.tokens) - 1;
    break;
  case SyncPart::Set:
    if (covers(sync.source))
      bits |= !sync.key                         ? 1 << (sync.capacity() - 1)
              : iteration == Iteration::Leaving ? kSomeSlot | kOwnSlot
                                                : kSomeSlot;
    break;
  case SyncPart::Wait:
    if (sync.key ? bits & kEverySlot || (bits & kOwnSlot && iteration == Iteration::Arriving &&
                                         llvm::is_contained(need.keys, sync.key))
                 : bits & 1)
      release(sync.destination);
    if (!sync.key)
      bits >>= 1;
    break;
  case SyncPart::Drain:
    if (std::exchange(bits, 0))
      release(sync.destination);
    break;
  case SyncPart::Barrier:
    if (sync.kind == Sync::FullBarrier)
      successors.pipes |= pipesOf(sync.source.core);
    else if (sync.source == need.earlier->corePipe)
      successors.pipes |= sync.source.bit();
    break;
  }
  if (bits != before || successors.pipes != pipesBefore)
    used.push_back(&sync);
  if (bits)
    successors.tokens[&sync] = bits;
  else if (before)
    successors.tokens.erase(&sync);
}

void OrderWalk::pass(const OutlineNode &node) {
  if (node.kind == OutlineNode::Step) {
    if (node.follows && covers(*node.follows))
      release(node.corePipe);
    return;
  }
  if (node.kind == OutlineNode::Loop) {
    if (node.runs)
      passToEnd(&node.regions.front()->gaps.front());
    return;
  }
  Successors other = successors;
  for (const Sequence *region : node.regions) {
    std::swap(successors, other);
    passToEnd(&region->gaps.front());
  }
  // A path that has arrived stopped there, so what it knows of tokens is out of date.
  if (hasArrived())
    successors = std::move(other);
  else if (!(other.pipes & need.later->corePipe.bit()))
    successors.intersect(other);
}

void OrderWalk::pass(const Gap *first, const Gap *last) {
  for (const Gap *gap = first; !hasArrived(); ++gap) {
    for (const SyncPart &part : gap->parts)
      pass(part);
    if (gap == last)
      return;
    pass(*gap->next());
  }
}

void OrderWalk::passToEnd(const Gap *first) {
  const Sequence *sequence = first->sequence;
  pass(first, &sequence->gaps.back());
  // A set whose wait lies in a branch that was not taken was never issued.
  for (auto &[sync, bits] : llvm::make_early_inc_range(successors.tokens))
    if (!sync->tokens && sync->home == sequence)
      successors.tokens.erase(sync);
}

void OrderWalk::ascend(const OutlineNode *from, const OutlineNode *to) {
  for (; from != to; from = from->parent())
    passToEnd(from->after());
}

void OrderWalk::descend(const OutlineNode *from, const OutlineNode *to) {
  if (from == to)
    return;
  descend(from, to->parent());
  pass(&to->sequence->gaps.front(), to->before());
}

bool OrderWalk::run() {
  if (need.carrier) {
    ascend(need.earlier, need.carrier);
    iteration = Iteration::Between;
    for (unsigned turn = 1; turn < need.distance && need.carrier->regions.size() == 1; ++turn)
      passToEnd(&need.carrier->regions.front()->gaps.front());
    iteration = Iteration::Arriving;
    descend(need.carrier, need.later);
    return hasArrived();
  }
  Sequence *common = commonSequence(need.earlier, need.later);
  OutlineNode *from = common->around(need.earlier), *to = common->around(need.later);
  ascend(need.earlier, from);
  if (from != to)
    pass(from->after(), to->before());
  descend(to, need.later);
  return hasArrived();
}

} // namespace

bool isOrdered(const Need &need) { return OrderWalk(need).run(); }

void eraseRedundant(Outline &outline, ArrayRef<Need> needs) {
  DenseMap<const Sync *, std::vector<const Need *>> users;
  auto walk = [&](const Need *need) {
    OrderWalk walk(*need);
    if (!walk.run())
      return false;
    for (const Sync *sync : walk.used)
      if (std::vector<const Need *> &own = users[sync]; own.empty() || own.back() != need)
        own.push_back(need);
    return true;
  };
  llvm::for_each(llvm::make_pointer_range(needs), walk);
  for (Sync &sync : llvm::make_early_inc_range(outline.syncs)) {
    std::vector<const Need *> own = std::move(users[&sync]);
    llvm::sort(own);
    own.erase(llvm::unique(own), own.end());
    // The need that it was planned for is the likeliest to keep it.
    llvm::partition(own, [&](const Need *need) { return need->later->op == sync.client; });
    outline.withdraw(sync);
    if (llvm::all_of(own, walk))
      outline.erase(sync);
    else
      outline.enter(sync);
  }
}

} // namespace hivm::insertion
