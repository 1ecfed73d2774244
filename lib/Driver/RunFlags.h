// The command line of `hivm-run`.

#pragma once

#include "Scenario.h"
#include "hivm/Driver/VendorCompiler.h"
#include "hivm/Reports/Flags.h"
#include "hivm/VendorSyntax/Input.h"

namespace hivm {

struct RunFlags {
  /// Prints what is wrong, if it returns nothing.
  static std::optional<RunFlags> parse(int argc, char **argv);

  /// Whether there is one run with results, and a grid whose programs a source can run.
  bool canCompare() const {
    return check.computeData && scenario.sweeps.empty() && run.grid && !run.blocks;
  }

  std::string input, stage;
  bool compares = false;
  CheckFlags check;
  InputLimits inputLimits;
  VendorOptions vendor;
  CompileOptions compile;
  RunOptions run;
  ScenarioFlags scenario;
  bool findsFix = true;
  /// Where the kernel goes with its fix applied.
  std::string fixed;
};

} // namespace hivm
