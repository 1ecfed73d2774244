hivm_add_mlir_library(HIVMDialect HIVMTarget MLIRFuncDialect MLIRIR MLIRInferTypeOpInterface
                      MLIRMemRefDialect MLIRSideEffectInterfaces MLIRViewLikeInterface)
