// `hivm-run --compare`: hands a finished run to the Python package, which interprets its source.

#pragma once

#include "RunFlags.h"

#include "llvm/Support/JSON.h"

namespace hivm {

struct SourceComparison {
  std::vector<rt::Finding> findings;
  /// For the console: how much was compared, and where a fault comes from.
  std::string text;
  /// The same for the JSON report.
  llvm::json::Object fields;
};

/// `source` is a `.ttadapter` file, or a log whose first stage stands for one. `results` are the
/// arguments as a run of `scenario` left them.
llvm::Expected<SourceComparison> compareWithSource(const Input &source, const RunFlags &flags,
                                                   const Program &program, const Scenario &scenario,
                                                   llvm::ArrayRef<Argument> results);

} // namespace hivm
