// Makes one flag of two.

#include "Stages.h"

using namespace mlir;

namespace hivm::insertion {

static Gap *earlier(Gap *a, Gap *b) { return a->order <= b->order ? a : b; }

static Gap *later(Gap *a, Gap *b) { return a->order >= b->order ? a : b; }

std::optional<Sync> merged(const Sync &a, const Sync &b) {
  if (a.kind != Sync::Flag || !a.joins(b) || a.home != b.home || a.key != b.key ||
      !a.tokens != !b.tokens || a.isConditional() || b.isConditional())
    return std::nullopt;
  Sync both = a;
  both.set = later(a.set, b.set);
  both.wait = earlier(a.wait, b.wait);
  if (!a.tokens)
    return both.setsFirst() ? std::optional(both) : std::nullopt;
  if (a.prime->sequence != b.prime->sequence)
    return std::nullopt;
  both.tokens = std::min(a.tokens, b.tokens);
  both.prime = later(a.prime, b.prime);
  both.drain = earlier(a.drain, b.drain);
  return both;
}

/// Whether more than a whole iteration lies between a set and the wait that it meets.
static bool hasSlack(const Sync &flag) {
  return flag.tokens && (flag.capacity() > 2 || flag.setsFirst());
}

void mergeFlags(Outline &outline) {
  for (auto flag = outline.syncs.begin(); flag != outline.syncs.end(); ++flag) {
    for (auto other = std::next(flag); other != outline.syncs.end() && hasSlack(*flag);) {
      std::optional<Sync> both = hasSlack(*other) ? merged(*flag, *other) : std::nullopt;
      if (!both || !hasSlack(*both)) {
        ++other;
        continue;
      }
      outline.replace(*flag, *both);
      outline.erase(*other++);
    }
  }
}

} // namespace hivm::insertion
