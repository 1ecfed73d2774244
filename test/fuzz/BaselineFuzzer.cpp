// Any bytes are refused, or are a baseline that can be written and read again.

#include "Baseline.h"

using hivm::Baseline;

static std::string textOf(const Baseline &baseline) {
  std::string text;
  llvm::raw_string_ostream os(text);
  baseline.write(os);
  return text;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::Expected<Baseline> baseline = Baseline::parse({data, size}, "input");
  if (!baseline) {
    llvm::consumeError(baseline.takeError());
    return 0;
  }
  std::string text = textOf(*baseline);
  llvm::Expected<Baseline> again = Baseline::parse(text, "output");
  if (!again)
    llvm::report_fatal_error(again.takeError());
  if (textOf(*again) != text)
    llvm::report_fatal_error("the baseline changed on its way through a file");
  return 0;
}
