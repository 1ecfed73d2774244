// Parses one stage of a log, or bytecode, into a verified module.

#pragma once

#include "Stages.h"

namespace hivm::syntax {

class Reader {
public:
  Reader(llvm::StringRef name, llvm::StringRef text, InputLimits limits, ReadOptions options,
         mlir::MLIRContext &context)
      : name(name), text(text), limits(limits), options(options), context(context) {}

  ReadResult readStage(const StageText &stage);
  ReadResult readBytecode(llvm::StringRef bytes);

private:
  /// The location of a position in the text.
  mlir::Location locate(const char *position) const;
  /// Parses `dump` without the definitions that `keep` rejects.
  mlir::OwningOpRef<mlir::ModuleOp> parse(const Dump &dump,
                                          llvm::function_ref<bool(const Definition &)> keep);
  mlir::OwningOpRef<mlir::ModuleOp> assemble(const StageText &stage);
  void inferTarget(mlir::ModuleOp module, const StageText &stage);
  ReadResult finish(mlir::OwningOpRef<mlir::ModuleOp> module);

  llvm::StringRef name, text;
  InputLimits limits;
  ReadOptions options;
  mlir::MLIRContext &context;
};

} // namespace hivm::syntax
