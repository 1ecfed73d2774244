// Plans the weakest sync that orders each need: the set as early, and the wait as late, as they can
// go without running more often than the steps that they order.

#include "Stages.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace hivm::insertion {

/// A conditional flag orders nothing on other paths, so a row of branches needs one for each pair
/// of them, and a proof has to follow each condition.
constexpr unsigned kMaxConditionalFlags = 12;

/// The node one level below `outer` that is or holds `step`.
static OutlineNode *below(OutlineNode *outer, OutlineNode *step) {
  while (step->parent() != outer)
    step = step->parent();
  return step;
}

/// Follows branches from `node` down towards `step`, while the other end of a flag can test their
/// conditions in front of `anchor`.
static OutlineNode *enterBranches(const Outline &outline, OutlineNode *node, OutlineNode *step,
                                  Operation *anchor) {
  while (node->kind == OutlineNode::Branch &&
         outline.isAvailable(conditionOf(*node->regions.front()), anchor))
    node = below(node, step);
  return node;
}

/// The pipes across whose work a set or a wait on `corePipe` cannot move without changing an order.
static CorePipes sensitivePipes(CorePipe corePipe) {
  return corePipe.pipe == Pipe::S ? CorePipes(-1)
                                  : corePipe.bit() | CorePipe{corePipe.core, Pipe::S}.bit();
}

/// If one end of a flag lies in a branch and the other can join it there at no cost, it does, which
/// saves testing the condition twice.
static void gatherInBranch(Sync &flag) {
  while ((flag.set->sequence == flag.home) != (flag.wait->sequence == flag.home)) {
    bool movesSet = flag.set->sequence == flag.home;
    Sequence *inner = (movesSet ? flag.wait : flag.set)->sequence;
    while (inner->parent->sequence != flag.home)
      inner = inner->parent->sequence;
    OutlineNode *branch = inner->parent;
    if (movesSet ? flag.home->hasWork(flag.set, branch->before(), sensitivePipes(flag.source))
                 : flag.home->hasWork(branch->after(), flag.wait, sensitivePipes(flag.destination)))
      return;
    (movesSet ? flag.set : flag.wait) = movesSet ? &inner->gaps.front() : &inner->gaps.back();
    flag.home = inner;
  }
}

static Sync flagBetween(const Need &need, Sequence *home) {
  Sync flag{Sync::Flag, need.earlier->corePipe, need.later->corePipe, home};
  flag.set = home->around(need.earlier)->after();
  flag.wait = home->around(need.later)->before();
  flag.client = need.later->op;
  return flag;
}

static Sync adjacentFlag(const Need &need) {
  return Sync::adjacent(need.earlier->corePipe, need.later->corePipe, need.later->before(),
                        need.later->op);
}

static Sync forwardFlag(const Outline &outline, const Need &need) {
  Sync flag = flagBetween(need, commonSequence(need.earlier, need.later));
  if (!flag.setsFirst())
    return adjacentFlag(need);
  // Each vector core of a block must take part, whichever branch it takes.
  if (flag.crossesCores())
    return flag;
  flag.set =
      enterBranches(outline, flag.set->previous(), need.earlier, flag.wait->lateAnchor())->after();
  flag.wait =
      enterBranches(outline, flag.wait->next(), need.later, flag.set->afterOp()->earlyAnchor())
          ->before();
  gatherInBranch(flag);
  return flag;
}

/// Primes a flag ahead of all the work of its source beside `loop`, and drains it behind all that
/// of its destination, so that neither orders anything.
static void primeAround(Sync &flag, OutlineNode *loop) {
  Sequence *outer = loop->sequence;
  flag.prime = loop->before();
  flag.drain = loop->after();
  if (flag.crossesCores())
    return;
  for (OutlineNode *node : outer->nodes) {
    if (node->pipes & flag.source.bit() && flag.source.pipe != Pipe::S &&
        node->index < flag.prime->index)
      flag.prime = node->before()->beforeOp();
    if ((node->pipes & flag.destination.bit() || flag.destination.pipe == Pipe::S) &&
        node->index >= flag.drain->index)
      flag.drain = node->after()->afterOp();
  }
}

/// A flag whose wait comes before its set in the body of `loop`, inside the branches that hold both
/// steps. It keeps its token from one run of the loop to the next.
static std::optional<Sync> backwardFlag(const Need &need, OutlineNode *loop) {
  Sequence *home = below(loop, need.earlier)->sequence;
  if (!home->around(need.later))
    return std::nullopt;
  for (OutlineNode *node; (node = home->around(need.earlier))->kind == OutlineNode::Branch &&
                          node == home->around(need.later);) {
    Sequence *inner = below(node, need.earlier)->sequence;
    if (!inner->around(need.later) || flagBetween(need, inner).setsFirst())
      break;
    home = inner;
  }
  Sync flag = flagBetween(need, home);
  if (flag.setsFirst())
    return std::nullopt;
  flag.tokens = 1;
  primeAround(flag, outermostLoop(home));
  return flag;
}

static Sync carriedFlag(const Outline &outline, const Need &need) {
  for (const SlotKey *key : need.keys) {
    std::optional<Sync> flag = backwardFlag(need, outline.nodeOfLoop(key->loop));
    if (!flag || flag->crossesCores())
      continue;
    Operation *anchor = flag->wait->lateAnchor();
    if (key->isLocal ? outline.isDefined(key->value, anchor)
                     : outline.isAvailable(key->value, anchor)) {
      flag->key = key;
      return *flag;
    }
  }
  std::optional<Sync> backward = backwardFlag(need, need.carrier);
  bool counts = isa<scf::ForOp>(need.carrier->op);
  if (backward && (need.distance == 1 || !counts || backward->home->parent != need.carrier))
    return *backward;
  if (!counts)
    return adjacentFlag(need);
  Sync queue = flagBetween(need, need.carrier->regions.front());
  queue.tokens = need.distance;
  primeAround(queue, need.carrier);
  return queue;
}

/// Tries to order a need that leaves or enters a loop by moving the drain or the prime of a flag in
/// that loop, which takes no instruction.
static bool reuseTokens(Outline &outline, const Need &need, ArrayRef<Sync *> carried) {
  for (bool drains : {true, false}) {
    for (Sync &flag : llvm::make_pointee_range(carried)) {
      if (flag.source != need.earlier->corePipe || flag.destination != need.later->corePipe)
        continue;
      Sequence *outer = flag.prime->sequence;
      OutlineNode *loop = outer->around(flag.home->parent);
      OutlineNode *from = outer->around(need.earlier), *to = outer->around(need.later);
      Sync original = flag, moved = flag;
      if (drains && from == loop && to && to->index > loop->index && to->index < flag.drain->index)
        moved.drain = to->before()->beforeOp();
      else if (!drains && to == loop && from && from->index < loop->index &&
               from->index >= flag.prime->index)
        moved.prime = from->after()->afterOp();
      else
        continue;
      outline.replace(flag, moved);
      if (isOrdered(need))
        return true;
      outline.replace(flag, original);
    }
  }
  return false;
}

static bool hasFlag(const Target &target, CorePipe source, CorePipe destination) {
  return source.core != destination.core ||
         target.pairStatus(source.core, source.pipe, destination.pipe) == PairStatus::Legal;
}

/// Stops at the flag that is one conditional flag too many, if `mayTestConditions`, and returns it.
static const Sync *tryPlacingFlags(Outline &outline, ArrayRef<Need> needs, bool mayTestConditions) {
  std::vector<Sync *> carried;
  unsigned conditional = 0;
  for (const Need &need : needs) {
    if (!hasFlag(outline.target, need.earlier->corePipe, need.later->corePipe) || isOrdered(need) ||
        (!need.carrier && reuseTokens(outline, need, carried)))
      continue;
    Sync &flag =
        outline.add(need.carrier ? carriedFlag(outline, need) : forwardFlag(outline, need));
    if (flag.isConditional() && !mayTestConditions)
      outline.replace(flag, flagBetween(need, commonSequence(need.earlier, need.later)));
    // If `isOrdered` cannot confirm the flag, a later stage would erase it.
    if (!isOrdered(need))
      outline.replace(flag, adjacentFlag(need));
    if (flag.isConditional() && ++conditional > kMaxConditionalFlags)
      return &flag;
    if (flag.tokens)
      carried.push_back(&flag);
  }
  return nullptr;
}

void placeFlags(Outline &outline, ArrayRef<Need> needs) {
  const Sync *excess = tryPlacingFlags(outline, needs, /*mayTestConditions=*/true);
  if (!excess)
    return;
  emitRemark(excess->client->getLoc())
      << "more than " << kMaxConditionalFlags
      << " flags would test the condition of a branch, so they are set and awaited on every path";
  while (!outline.syncs.empty())
    outline.erase(outline.syncs.front());
  tryPlacingFlags(outline, needs, /*mayTestConditions=*/false);
}

/// Just before the later step, but outside the loops that the need only enters.
static Gap *barrierGap(const Need &need) {
  OutlineNode *node = need.later;
  for (OutlineNode *outer = node->parent(); outer && outer != need.carrier;
       outer = outer->parent()) {
    if (!need.carrier && outer->holds(need.earlier))
      break;
    if (outer->kind == OutlineNode::Loop)
      node = outer;
  }
  if (need.carrier || node->sequence != commonSequence(need.earlier, need.later))
    return node->before();
  // If only a branch needs it, only that branch pays for it.
  Gap *gap = node->before();
  for (OutlineNode *from = node->sequence->around(need.earlier);
       from->kind == OutlineNode::Branch;) {
    from = below(from, need.earlier);
    gap = &from->sequence->gaps.back();
  }
  return gap;
}

void placeBarriers(Outline &outline, ArrayRef<Need> needs) {
  for (const Need &need : needs) {
    if (isOrdered(need))
      continue;
    CorePipe corePipe = need.later->corePipe;
    Sync barrier{need.earlier->corePipe == corePipe ? Sync::Barrier : Sync::FullBarrier, corePipe,
                 corePipe};
    barrier.wait = barrierGap(need)->beforeOp();
    barrier.client = need.later->op;
    outline.add(barrier);
    assert(isOrdered(need) && "the barrier for a need orders it");
  }
}

} // namespace hivm::insertion
