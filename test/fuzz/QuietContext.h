// The context in which a fuzzer reads its inputs.

#pragma once

#include "hivm/VendorSyntax/Input.h"

namespace hivm {

/// Reads what the tools read, and drops diagnostics. Making a context costs more than most inputs,
/// but one keeps every attribute that it has seen, so each serves a batch of calls.
inline mlir::MLIRContext &getQuietContext() {
  constexpr unsigned kBatch = 500;
  static std::optional<mlir::MLIRContext> context;
  static unsigned calls = 0;
  if (calls++ % kBatch == 0) {
    mlir::DialectRegistry registry;
    registerInputDialects(registry);
    context.emplace(registry, mlir::MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
    context->getDiagEngine().registerHandler([](mlir::Diagnostic &) {});
  }
  return *context;
}

/// Bytecode is for MLIR's reader, not ours.
inline bool isBytecode(llvm::StringRef bytes) { return bytes.starts_with("ML\xEFR"); }

} // namespace hivm
