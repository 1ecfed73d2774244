// Any text is refused as `HIVM_OPTIONS`, or gives flags, switches and a timing.

#include "Switches.h"
#include "hivm/Reports/Flags.h"

#include "llvm/Support/Regex.h"

using namespace hivm;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::StringRef text(data, size);
  // These would open a file, or print and exit. Quotes may stand anywhere in a word.
  std::string bare = text.str();
  std::erase_if(bare, [](char c) { return llvm::StringRef("\"'\\").contains(c); });
  if (llvm::Regex("@|-h([^a-z]|elp|$)").match(bare))
    return -1;
  llvm::Expected<CheckFlags> flags = CheckFlags::parse(text);
  if (flags)
    flags->timing.on(Arch::Dav2201);
  consumeError(flags ? Switches::parse(flags->report).takeError() : flags.takeError());
  return 0;
}
