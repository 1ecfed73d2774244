// Any bytes are indexed as a log, and each of their stages is read or refused.

#include "QuietContext.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // Bytecode is for MLIR's reader, not ours.
  if (llvm::StringRef(data, size).starts_with("ML\xEFR"))
    return -1;
  llvm::Expected<hivm::Input> input = hivm::Input::fromBytes({data, size}, "fuzz.log");
  if (!input) {
    llvm::consumeError(input.takeError());
    return 0;
  }
  hivm::QuietContext context;
  input->read("", context);
  for (const hivm::Stage &stage : input->stages())
    if (input->read(stage, context).module && !stage.runnable)
      llvm::report_fatal_error("read a stage that is listed as not runnable");
  return 0;
}
