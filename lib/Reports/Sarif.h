// Findings as SARIF 2.1.0, which code hosts and editors show beside the source.

#pragma once

#include "Baseline.h"

#include "llvm/Support/JSON.h"

namespace hivm {

/// Takes a fingerprint for each finding. Ignored findings are left out, and known ones suppressed.
llvm::json::Object toSarif(const Ruling &ruling, llvm::ArrayRef<Fingerprint> fingerprints,
                           const SourceTree &tree, bool hasBaseline);

} // namespace hivm
