// Says in terms of the IR what was found in a model.

#pragma once

#include "Model/Model.h"
#include "hivm/Analysis/Prover.h"

namespace hivm::model {

/// The races among `suspects` for which `wanted` holds, each pair once.
std::vector<Conflict> conflictsOf(const Model &model, llvm::ArrayRef<Suspect> suspects,
                                  llvm::function_ref<bool(const Suspect &)> wanted);

std::optional<FaultKind> faultOf(const Suspect &suspect);

/// `isSure` tells a fault from a suspicion.
std::string describe(const Model &model, const Suspect &suspect, bool isSure);

} // namespace hivm::model
