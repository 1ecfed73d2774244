// Whatever text is read prints, in both forms, as text that is read again.

#include "QuietContext.h"
#include "hivm/VendorSyntax/Printer.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::StringRef bytes(data, size);
  // Bytecode is for MLIR's reader, not ours.
  if (bytes.starts_with("ML\xEFR"))
    return -1;
  hivm::QuietContext context;
  hivm::ReadResult read = hivm::readModule(bytes, "fuzz.mlir", context);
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
