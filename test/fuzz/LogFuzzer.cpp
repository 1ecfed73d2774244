// Any bytes are indexed as a log, and each of their stages is read or refused.

#include "QuietContext.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  if (hivm::isBytecode({data, size}))
    return -1;
  llvm::Expected<hivm::Input> input = hivm::Input::fromBytes({data, size}, "fuzz.log");
  if (!input) {
    llvm::consumeError(input.takeError());
    return 0;
  }
  mlir::MLIRContext &context = hivm::getQuietContext();
  input->read("", context);
  for (const hivm::Stage &stage : input->stages())
    if (input->read(stage, context).module && !stage.runnable)
      llvm::report_fatal_error("read a stage that is listed as not runnable");
  return 0;
}
