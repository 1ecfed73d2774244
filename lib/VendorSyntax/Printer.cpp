// Prints IR so that the vendor's tools parse it.

#include "hivm/VendorSyntax/Printer.h"

#include "Differences.h"
#include "Locations.h"
#include "hivm/Dialect/HIVM/HIVM.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace hivm {

/// The printer names a value after its location, and only the arguments of functions are to be.
static void forgetLocations(ModuleOp module) {
  Location unknown = UnknownLoc::get(module.getContext());
  module.walk([&](Block *block) {
    for (Operation &op : *block)
      op.setLoc(unknown);
    if (!isa<FunctionOpInterface>(block->getParentOp()))
      for (BlockArgument argument : block->getArguments())
        argument.setLoc(unknown);
  });
}

void printForVendor(ModuleOp module, Arch arch, raw_ostream &os, const OpPrintingFlags &flags) {
  OwningOpRef<ModuleOp> copy = module.clone();
  syntax::detachInputLocations(*copy);
  syntax::downgradeOps(*copy, arch, flags.shouldPrintGenericOpForm());
  syntax::downgradeViews(*copy);
  syntax::downgradeGathers(*copy);
  if (!flags.shouldPrintDebugInfo() && !flags.shouldUseNameLocAsPrefix())
    forgetLocations(*copy);
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy->print(stream, OpPrintingFlags(flags).assumeVerified().printNameLocAsPrefix());
  os << syntax::downgradeText(text);
}

void printForVendor(ModuleOp module, raw_ostream &os, const OpPrintingFlags &flags) {
  // A part that we do not know is no reason not to print.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) { return success(); });
  printForVendor(module, getTarget(module).value_or(Target()).arch, os, flags);
}

} // namespace hivm
