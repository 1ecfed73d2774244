// Sync between the cube core and the vector cores of a block. It is planned on the mixed function,
// whose program order says which core's access is meant to come first.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {

static SmallVector<CoreKind, 2> coresOf(Operation *op) {
  std::optional<CoreKind> core = getRequiredCore(op);
  for (; !isa<func::FuncOp>(op); op = op->getParentOp())
    if (std::optional<CoreKind> scope = getRequiredCore(op))
      core = scope;
  if (core)
    return {*core};
  return {CoreKind::Cube, CoreKind::Vector};
}

/// A counter overflows if its sender runs 16 sets ahead. A flag in the other direction holds the
/// sender back, so one is added wherever the data alone does not call for it.
static void addBackPressure(Outline &outline) {
  for (Sync &flag : outline.syncs) {
    auto holdsBack = [&](const Sync &other) {
      return other.home == flag.home && other.source == flag.destination &&
             other.destination == flag.source;
    };
    OutlineNode *loop = outermostLoop(flag.home);
    if (!loop || llvm::any_of(outline.syncs, holdsBack))
      continue;
    Sync credits{Sync::Flag, flag.destination, flag.source, flag.home};
    credits.set = flag.wait->next() ? flag.wait->next()->after() : flag.wait;
    credits.wait = flag.set->previous() ? flag.set->previous()->before() : flag.set;
    credits.tokens = kMaxDistance;
    credits.prime = loop->before();
    credits.drain = loop->after();
    credits.client = flag.client;
    outline.add(credits);
  }
}

/// Each core has its own counters, so the two directions do not compete.
static bool giveOwnIds(Outline &outline, unsigned usable) {
  std::array<unsigned, 2> free = {usable, usable};
  for (Sync &flag : outline.syncs) {
    unsigned &ids = free[unsigned(flag.destination.core)];
    if (!ids)
      return false;
    flag.firstId = llvm::countr_zero(ids);
    ids &= ids - 1;
  }
  return true;
}

/// Puts a handshake in the place of each wait. Neither side can then run ahead, so all flags
/// between two pipes can share an id.
static void fallBackOnHandshakes(Outline &outline, unsigned usable) {
  std::list<Sync> flags = outline.syncs;
  while (!outline.syncs.empty())
    outline.erase(outline.syncs.front());
  std::map<std::pair<CorePipe, CorePipe>, unsigned> ids;
  std::set<std::tuple<CorePipe, CorePipe, Gap *>> placed;
  for (const Sync &flag : flags) {
    auto [cube, vector] = std::minmax(flag.source, flag.destination);
    auto [entry, isNew] = ids.try_emplace({cube, vector}, llvm::countr_zero(usable));
    if (isNew)
      usable &= usable - 1;
    for (Gap *gap : {flag.wait, flag.drain}) {
      if (!gap || !placed.insert({cube, vector, gap->beforeOp()}).second)
        continue;
      outline.add(Sync::adjacent(cube, vector, gap, flag.client)).firstId = entry->second;
      outline.add(Sync::adjacent(vector, cube, gap, flag.client)).firstId = entry->second;
    }
  }
  emitRemark(flags.back().client->getLoc())
      << "out of ids for cross-core flags: the cores wait for each other at each exchange";
}

void insertCrossCoreSync(const Kernel &kernel, const Target &target,
                         function_ref<bool(Operation *)> isExempt) {
  // The cores of a kernel with sync of its own need not keep to program order.
  if (kernel.aic
          ->walk([](Operation *op) {
            return isCrossCoreSync(op) ? WalkResult::interrupt() : WalkResult::advance();
          })
          .wasInterrupted())
    return;
  Dependences dependences = findDependences(kernel, CoreKind::Cube, target);
  if (dependences.tooLarge) {
    emitWarning(kernel.aic->getLoc()) << "no cross-core sync was inserted: the kernel is too large";
    return;
  }
  Outline outline(kernel.aic, dependences.steps, target, coresOf);
  std::vector<Need> needs =
      collectNeeds(outline, dependences, [&](const OutlineNode &a, const OutlineNode &b) {
        return a.corePipe.core != b.corePipe.core && a.op != b.op &&
               !(isExempt(a.op) && isExempt(b.op));
      });
  placeFlags(outline, needs);
  eraseRedundant(outline, needs);
  addBackPressure(outline);
  constexpr unsigned kAllIds = (1 << kNumCrossCoreIds) - 1;
  if (!giveOwnIds(outline, kAllIds))
    fallBackOnHandshakes(outline, kAllIds);
  emit(outline);
}

} // namespace hivm::insertion
