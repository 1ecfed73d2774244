// Every difference between the vendor's patched MLIR 19 and ours, both ways.
//
// An op whose form differs crosses the parser or the printer as a stand-in, `mlir19.<its name>`.
// The text then needs little more than that prefix, and no line moves.

#pragma once

#include "hivm/Target/Target.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace hivm::syntax {

void registerStandInDialect(mlir::DialectRegistry &registry);

/// Before parsing. Text that is already in our form stays as it is.
std::string upgradeText(llvm::StringRef text);
/// After parsing, and before verifying.
mlir::LogicalResult upgradeOps(mlir::ModuleOp module);
/// Makes views that the vendor's verifiers accept pass ours, and mean the same addresses.
void upgradeViews(mlir::ModuleOp module);
void upgradeGathers(mlir::ModuleOp module);

/// Before printing, on a copy.
void downgradeOps(mlir::ModuleOp module, Arch arch, bool genericForm);
/// Gives views the types that the vendor's verifiers want, which ours may then reject.
void downgradeViews(mlir::ModuleOp module);
void downgradeGathers(mlir::ModuleOp module);
/// After printing.
std::string downgradeText(llvm::StringRef text);

} // namespace hivm::syntax
