// Lowers the body of a vector function.

#include "../FunctionLowering.h"

void hivm::lowering::lowerVectorFunction(ModuleLowering &module, mlir::func::FuncOp source,
                                         mlir::func::FuncOp target) {
  FunctionLowering(module, source).run(target);
}
