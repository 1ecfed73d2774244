// Compiles a lowered module to machine code that can call the runtime, and nothing else.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace hivm {

class Jit {
public:
  /// Every lowered function takes a pointer to its arguments' words.
  using Function = void (*)(const int64_t *);

  /// `module` is in the LLVM dialect.
  static llvm::Expected<std::unique_ptr<Jit>> compile(mlir::ModuleOp module);
  ~Jit();

  llvm::Expected<Function> lookup(llvm::StringRef name);

private:
  Jit();

  std::unique_ptr<llvm::orc::LLJIT> engine;
};

} // namespace hivm
