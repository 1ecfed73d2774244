// A context for one input of a fuzzer.

#pragma once

#include "hivm/VendorSyntax/Input.h"

namespace hivm {

/// Reads what the tools read, and drops diagnostics. A shared one would keep every attribute.
struct QuietContext : mlir::MLIRContext {
  QuietContext() : MLIRContext(Threading::DISABLED) {
    mlir::DialectRegistry registry;
    registerInputDialects(registry);
    appendDialectRegistry(registry);
    getDiagEngine().registerHandler([](mlir::Diagnostic &) {});
  }
};

} // namespace hivm
