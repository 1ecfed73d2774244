// Drives the vendor's compiler from a Triton `.ttadapter` module to synchronised HIVM.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace hivm {

struct VendorOptions {
  /// An architecture or a part. Empty means the source's, else dav-2201.
  std::string target;
  /// Beside the flags that every Triton kernel needs. The default is Triton-Ascend's.
  std::vector<std::string> flags = {"--enable-auto-multi-buffer=true"};
  /// The compiler hangs on some inputs.
  unsigned timeoutSeconds = 120;
  /// Holds `bishengir-compile`. Empty means the `ascendnpu-ir` package of `python3`, else PATH.
  std::string directory;
  /// Makes the compile return a log, with the IR in generic form after each pass that changes it.
  bool logsStages = false;
};

/// The `hacc.target` name to compile for: a part's own, or the usual part of an architecture.
std::string vendorPartName(llvm::StringRef target);

/// Returns the text of the last stage that we can run, with the source's locations. A failure
/// holds the compiler's own diagnostics.
llvm::Expected<std::string> compileWithVendor(llvm::StringRef source, const VendorOptions &options);

} // namespace hivm
