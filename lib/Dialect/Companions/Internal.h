// What the sources of the companion dialects share.

#pragma once

#include "mlir/IR/DialectImplementation.h"

namespace hivm {

/// The signature of the `generatedAttributeParser` that TableGen writes.
using AttributeParser = mlir::OptionalParseResult (*)(mlir::AsmParser &, llvm::StringRef *,
                                                      mlir::Type, mlir::Attribute &);

/// Parses an attribute of `dialect`. One that `parseKnown` does not know is kept as text: every
/// release of the vendor's compiler adds some, and few of them change what a kernel does.
mlir::Attribute parseKnownOrOpaque(const mlir::Dialect &dialect, mlir::DialectAsmParser &parser,
                                   mlir::Type type, AttributeParser parseKnown = nullptr);

/// Spares Companions.cpp the many declarations of AVE.h.
void registerAVEDialect(mlir::DialectRegistry &registry);

} // namespace hivm
