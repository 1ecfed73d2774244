// `illegal-sync`: code for the vector cores that the cube cores run too, barrier and all. The
// vendor documents that as a hang, and gives each kind of core an id of its own wherever it can.

#include "Machine/Machine.h"

namespace hivm::rt {

/// Ascend C's `SyncAll` takes this id on whichever core calls it.
constexpr unsigned kSyncAllId = 14;

void SharedBarriers::sending(const CrossCoreSet &set, const Sender &sender) {
  if (sender.sets || set.task.mode != CrossCoreMode::AllCores || set.task.id == kSyncAllId)
    return;
  auto &byKind = firstSets[set.task.id % kNumCrossCoreIds];
  auto kind = size_t(set.core.id.kind);
  if (std::exchange(byKind[kind], set.task.place.site) || !byKind[1 - kind])
    return;
  const Site &own = machine.sites[set.task.place.site], &other = machine.sites[*byKind[1 - kind]];
  if (!own.attribute<int64_t>(sem::kBuiltinAttribute) || own.location != other.location ||
      own.callers != other.callers)
    return;
  Reporter &reporter = machine.reporter;
  if (Finding *finding = reporter.add(FindingKind::IllegalSync, set.core.id, set.task.place)) {
    reporter.say(*finding, set.task.place,
                 cat("both the cube and the vector cores run this barrier on cross-core flag ",
                     unsigned(set.task.id), ", which hangs"));
    finding->fix = reporter.remark(
        set.task.place.site, "put it under `if ASCEND_IS_AIV`, or give each kind an id of its own");
  }
}

} // namespace hivm::rt
