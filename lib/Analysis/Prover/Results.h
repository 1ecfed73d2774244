// Says in terms of the IR what was found in a model.

#pragma once

#include "Replay.h"
#include "hivm/Analysis/Prover.h"

namespace hivm::model {

/// The races among `suspects` for which `wanted` holds, each pair once.
std::vector<Conflict> conflictsOf(const Model &model, llvm::ArrayRef<Suspect> suspects,
                                  llvm::function_ref<bool(const Suspect &)> wanted);

std::optional<FaultKind> faultOf(const Model &model, const Suspect &suspect);

/// Makes `suspect` the reason why `proof` fails: an error if `isSure`, else an obstacle.
void blame(Proof &proof, const Model &model, const Suspect &suspect, bool isSure);

Witness witnessOf(const Kernel &kernel, const Model &model, const FailingLaunch &failure);

/// Records in `proof` all that `model` takes for granted.
void listAssumptions(Proof &proof, const Model &model);

} // namespace hivm::model
