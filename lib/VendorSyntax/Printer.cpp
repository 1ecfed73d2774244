// Prints IR so that the vendor's tools parse it.

#include "hivm/VendorSyntax/Printer.h"

#include "Differences.h"
#include "Locations.h"
#include "hivm/Dialect/HIVM/HIVM.h"

using namespace mlir;

namespace hivm {

void printForVendor(ModuleOp module, Arch arch, raw_ostream &os, const OpPrintingFlags &flags) {
  OwningOpRef<ModuleOp> copy = module.clone();
  syntax::detachInputLocations(*copy);
  syntax::downgradeOps(*copy, arch, flags.shouldPrintGenericOpForm());
  syntax::downgradeViews(*copy);
  syntax::downgradeGathers(*copy);
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy->print(stream, OpPrintingFlags(flags).assumeVerified());
  os << syntax::downgradeText(text);
}

void printForVendor(ModuleOp module, raw_ostream &os, const OpPrintingFlags &flags) {
  // A part that we do not know is no reason not to print.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) { return success(); });
  printForVendor(module, getTarget(module).value_or(Target()).arch, os, flags);
}

} // namespace hivm
