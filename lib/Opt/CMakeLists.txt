hivm_add_mlir_library(HIVMOpt
  HIVMConversion HIVMReports HIVMTransforms HIVMVendorSyntax MLIRBytecodeWriter MLIRPass
  MLIRTransforms)
