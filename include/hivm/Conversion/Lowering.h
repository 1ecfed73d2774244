// Lowers a kernel to scalar code that calls the runtime, and that code to the LLVM dialect.

#pragma once

#include "hivm/Dialect/HIVM/Meaning.h"
#include "hivm/Runtime/Site.h"

#include "mlir/IR/OwningOpRef.h"

namespace hivm {

/// Marks the site of a call of a vector function that is only declared. Such a call reads and
/// writes all of its arguments, and poisons them.
inline constexpr std::string_view kMissingBodyAttribute = "missing_body";

/// A `memref.global` that the kernel uses.
struct GlobalBuffer {
  std::string name;
  int64_t bytes;
  /// Empty if it starts uninitialised. If shorter than the buffer, it repeats.
  std::string contents;
};

/// The lowered program of one kind of core. No name in the input reaches the lowered module, so
/// none can stand for a symbol of the host.
inline llvm::StringRef entrySymbol(CoreKind core) { return core == CoreKind::Cube ? "aic" : "aiv"; }

struct LoweredKernel {
  /// Each function takes a pointer to the words of its arguments, which `rt::Operand` describes.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// Their locations are left to the caller, who knows how the input was read.
  std::vector<rt::Site> sites;
  std::vector<mlir::Location> locations;
  /// The sites whose `body` is a function of the module, with its name.
  std::vector<std::pair<rt::SiteId, std::string>> bodies;
  /// They follow the kernel's memref arguments among the launch's buffers.
  std::vector<GlobalBuffer> globals;
  /// For each site, the calls that lead to it, innermost first.
  std::vector<std::vector<mlir::Location>> callers;
};

/// Cannot fail: where it meets what it cannot model, the code gives up if a run gets there.
/// Without `computeData` it leaves out the scalar arithmetic that control does not need.
LoweredKernel convertToRuntime(const Kernel &kernel, const Target &target, bool computeData);

/// Takes the module that `convertToRuntime` made.
mlir::LogicalResult lowerToLLVM(mlir::ModuleOp module);

/// The name that the text gave a block argument, or "".
std::string nameOf(mlir::BlockArgument argument);

} // namespace hivm
