// Runs a scenario: once, or for every value of the arguments that it sweeps.

#pragma once

#include "Scenario.h"
#include "hivm/Reports/Ledger.h"

namespace hivm {

struct Outcome {
  rt::Report report;
  /// As the run left them.
  std::vector<Argument> arguments;
  /// How many runs had been tried, in order, up to this one or to the end.
  uint64_t runs = 1;
};

/// The swept arguments of one run, as in "--arg 0=3".
std::string describeValues(const Scenario &scenario, llvm::ArrayRef<Argument> arguments);

/// With a sweep, the outcome is that of the smallest values that `ledger` would rule an error;
/// failing that, an incomplete run; failing that, a warning. The first range varies slowest. Its
/// report also has what the ledger excused in other runs, and with `keepsGoing` all that any run
/// found. `progress` gets the runs done and the runs in all.
llvm::Expected<Outcome> runScenario(const Program &program, const Scenario &scenario,
                                    const RunOptions &options, const Ledger &ledger,
                                    bool keepsGoing,
                                    llvm::function_ref<void(uint64_t, uint64_t)> progress);

} // namespace hivm
