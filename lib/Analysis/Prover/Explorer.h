// Follows every path through a model to a fixed point.

#pragma once

#include "FactPolicy.h"
#include "Model/Footprint.h"

namespace hivm::model {

struct ExploreOptions {
  Precision precision = Precision::Quick;
  /// Roughly the number of state entries that may be visited.
  uint64_t budget = 0;
  /// Goes on after the first suspect that stands in the way of a proof.
  bool exhaustive = false;
  /// The iterations between the accesses of a race are counted up to this.
  unsigned maxDistance = 0;
  /// With more suspects than this it is over budget too.
  size_t maxSuspects = SIZE_MAX;
  /// If set, the work done is added to it.
  uint64_t *work = nullptr;
};

/// All that could go wrong, for any inputs. It errs only by listing too much.
std::vector<Suspect> explore(const Model &model, const ExploreOptions &options);

/// The waits and barriers that, on some path, put a pipe after the first access of one of `races`
/// while the second is still to come. It errs only by listing too much.
llvm::BitVector findOrderingStatements(const Model &model, const ExploreOptions &options,
                                       llvm::ArrayRef<Suspect> races);

/// Whether an exploration stops following the path on which it meets `suspect`.
bool endsPath(const Suspect &suspect, const Model &model);

/// A proof leaves races in global memory open, since they turn on arguments and on other blocks.
inline bool isInGlobalMemory(const Suspect &suspect, const Model &model) {
  return suspect.kind == Suspect::Race && model.accesses[suspect.access].space == Space::GM;
}

} // namespace hivm::model
