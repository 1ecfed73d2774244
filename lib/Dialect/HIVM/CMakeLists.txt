hivm_add_mlir_library(HIVMDialect HIVMSemantics MLIRFuncDialect MLIRIR MLIRInferTypeOpInterface
                      MLIRMemRefDialect MLIRSideEffectInterfaces MLIRViewLikeInterface)
