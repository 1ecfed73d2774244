// Picks the dependences that sync has to be planned for, and the order in which to plan it.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {

/// Without a carrier, the earlier step must come first in the function. The analysis also lists
/// pairs from two calls of it, which the barriers around a call order.
static bool isWithinOneCall(const Need &need) {
  if (need.carrier)
    return need.carrier->holds(need.earlier) && need.carrier->holds(need.later);
  return need.earlier->before()->order < need.later->before()->order;
}

/// Keeps, of the needs that differ only in one end, the one that leaves the least room. That end
/// must stay on one pipe and in one sequence, where whatever orders the nearest step orders all.
static void keepNearest(std::vector<Need> &needs, OutlineNode *Need::*end,
                        OutlineNode *Need::*other) {
  auto kind = [&](const Need &need) {
    const OutlineNode *node = need.*end;
    return std::tie((need.*other)->before()->order, node->corePipe,
                    node->sequence->gaps.front().order, need.carrier, need.distance, need.keys);
  };
  int sign = end == &Need::earlier ? -1 : 1;
  llvm::sort(needs, [&](const Need &a, const Need &b) {
    return kind(a) != kind(b) ? kind(a) < kind(b)
                              : sign * int((a.*end)->index) < sign * int((b.*end)->index);
  });
  needs.erase(llvm::unique(needs, [&](auto &a, auto &b) { return kind(a) == kind(b); }),
              needs.end());
}

/// Inner regions come first, as their sync also serves the code around them. Within a region, what
/// a loop carries comes last. Then early waits and late sets come first, as they order the most.
static auto priorityOf(const Need &need) {
  Sequence *home =
      need.carrier ? need.carrier->regions.back() : commonSequence(need.earlier, need.later);
  bool isConditional = need.earlier->sequence != home && conditionOf(*need.earlier->sequence);
  bool needsBarrier = need.earlier->corePipe == need.later->corePipe;
  return std::tuple(home->gaps.back().order, need.distance, !need.keys.empty(),
                    need.later->before()->order, needsBarrier && isConditional,
                    -int(need.earlier->before()->order), need.keys.size());
}

std::vector<Need>
collectNeeds(const Outline &outline, const Dependences &dependences,
             function_ref<bool(const OutlineNode &, const OutlineNode &)> wanted) {
  std::vector<Need> needs;
  for (const Dependence &dependence : dependences.all) {
    Need need{nullptr, nullptr, outline.nodeOfLoop(dependence.carrier), dependence.distance};
    if (dependence.carrier && !need.carrier)
      continue;
    for (unsigned key : dependence.keys)
      need.keys.push_back(&dependences.keys[key]);
    for (OutlineNode *earlier : outline.nodesOf(dependences.steps[dependence.earlier])) {
      for (OutlineNode *later : outline.nodesOf(dependences.steps[dependence.later])) {
        std::tie(need.earlier, need.later) = {earlier, later};
        if (isWithinOneCall(need) && wanted(*earlier, *later))
          needs.push_back(need);
      }
    }
  }
  keepNearest(needs, &Need::earlier, &Need::later);
  keepNearest(needs, &Need::later, &Need::earlier);
  llvm::stable_sort(needs, [](auto &a, auto &b) { return priorityOf(a) < priorityOf(b); });
  return needs;
}

} // namespace hivm::insertion
