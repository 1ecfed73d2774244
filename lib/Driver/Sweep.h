// Runs a scenario: once, or for every value of the arguments that it sweeps.

#pragma once

#include "Scenario.h"

namespace hivm {

struct Outcome {
  rt::Report report;
  /// As the run left them.
  std::vector<Argument> arguments;
  /// How many runs had been tried, in order, up to this one or to the end.
  uint64_t runs = 1;
};

/// With a sweep, the outcome is that of the smallest values that give an error; failing that, an
/// incomplete run; failing that, a warning. The first range varies slowest. `progress` gets the
/// runs done and the runs in all.
llvm::Expected<Outcome> runScenario(const Program &program, const Scenario &scenario,
                                    const RunOptions &options, bool warningsAreErrors,
                                    llvm::function_ref<void(uint64_t, uint64_t)> progress);

} // namespace hivm
