llvm_map_components_to_libnames(jit_libraries orcjit nativecodegen)
hivm_add_mlir_library(HIVMDriver
  HIVMConversion HIVMVendorSyntax MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation
  ${jit_libraries})
set_source_files_properties(RunFlags.cpp PROPERTIES
  COMPILE_DEFINITIONS HIVM_VERSION="${PROJECT_VERSION}")
