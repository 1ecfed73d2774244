// Finds edits that repair the sync of a kernel, and checks them before anyone sees them.

#pragma once

#include "hivm/Driver/Program.h"
#include "hivm/VendorSyntax/Input.h"

namespace hivm {

/// A launch of one stage of an input, and how to repeat it on an edited text.
struct RepairTask {
  const Input &input;
  llvm::StringRef stage;
  InputLimits limits;
  mlir::MLIRContext &context;
  const CompileOptions &compile;
  llvm::function_ref<llvm::Expected<rt::Report>(const Program &)> launch;
};

/// Looks for a fix of the findings of `report` that a kernel's sync can repair, and words it there,
/// or that none is known. `ruling` is that on `report`: findings that it excuses ask for no fix.
CheckedFix addCheckedFix(const RepairTask &task, const Ruling &ruling, rt::Report &report);

} // namespace hivm
