hivm_add_mlir_library(HIVMTransforms HIVMAnalysis HIVMDialect MLIRArithDialect MLIRPass MLIRSCFDialect)
# The `std::stable_sort` of libstdc++ 12 calls a function that the same library deprecates.
target_compile_options(HIVMTransforms PRIVATE -Wno-deprecated-declarations)
