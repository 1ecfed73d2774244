set(support LLVMSupport)
if(LLVM_LINK_LLVM_DYLIB)
  # In a project that embeds us, MLIR brings the shared LLVM, and a second one would clash with it.
  set(support $<BUILD_INTERFACE:LLVMSupport> $<INSTALL_INTERFACE:LLVM>)
endif()
hivm_add_mlir_library(HIVMReports HIVMRuntime ${support})
set_source_files_properties(Sarif.cpp PROPERTIES
  COMPILE_DEFINITIONS HIVM_VERSION="${PROJECT_VERSION}")
