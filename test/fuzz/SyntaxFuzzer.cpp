// Whatever text is read prints, in both forms, as text that is read again.

#include "QuietContext.h"
#include "hivm/VendorSyntax/Printer.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (hivm::isBytecode({data, size}))
    return -1;
  mlir::MLIRContext &context = hivm::getQuietContext();
  hivm::ReadResult read = hivm::readModule({data, size}, "fuzz.mlir", context);
  if (!read.module)
    return 0;
  for (bool generic : {false, true}) {
    std::string text;
    llvm::raw_string_ostream os(text);
    hivm::printForVendor(*read.module, os, mlir::OpPrintingFlags().printGenericOpForm(generic));
    if (!hivm::readModule(text, "printed.mlir", context).module)
      llvm::report_fatal_error("cannot read what was printed:\n" + llvm::Twine(text));
  }
  return 0;
}
