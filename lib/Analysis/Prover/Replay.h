// Runs a model on concrete inputs, to turn a suspicion into a fault that a launch has.

#pragma once

#include "Model/Model.h"

namespace hivm::model {

struct TrialLaunch {
  int64_t blocks = 1;
  /// By position. For a buffer of integers, element `i` holds `i` times the number.
  std::map<unsigned, int64_t> arguments;
};

struct FailingLaunch {
  Suspect fault;
  TrialLaunch launch;
  int64_t block = 0;
  /// The trip count that each loop last had, for those where it varies.
  std::map<unsigned, int64_t> trips;
  /// How many elements were read of each buffer in `launch.arguments`.
  std::map<unsigned, int64_t> elementsRead;
};

/// A fault that the launch is sure to have. Absent if there is none, if the path depends on data,
/// or if `budget` runs out, from which the work is taken.
std::optional<FailingLaunch> replay(const Model &model, const TrialLaunch &launch, int64_t &budget);

/// Replays small launches until one fails. Of the arguments that only place accesses in global
/// memory, it varies those of the `open` operands.
std::optional<FailingLaunch> findFailure(const Model &model, int64_t budget,
                                         llvm::ArrayRef<mlir::OpOperand *> open = {});

/// The integer argument that comes first among those that loops and branches depend on.
std::optional<unsigned> findSteeringArgument(const Model &model);

} // namespace hivm::model
