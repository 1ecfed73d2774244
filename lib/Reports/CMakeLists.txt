set(support LLVMSupport)
if(LLVM_LINK_LLVM_DYLIB)
  # In a project that embeds us, MLIR brings the shared LLVM, and a second one would clash with it.
  set(support $<BUILD_INTERFACE:LLVMSupport> $<INSTALL_INTERFACE:LLVM>)
endif()
# It has its own precompiled header, since the common one would bring MLIR into libhivm_cce.so.
hivm_add_library(HIVMReports HIVMRuntime ${support})
hivm_set_mlir_options(HIVMReports)
target_precompile_headers(HIVMReports PRIVATE <llvm/ADT/DenseSet.h> <llvm/ADT/StringExtras.h>
  <llvm/ADT/StringSet.h> <llvm/Support/FormatVariadic.h> <llvm/Support/JSON.h>
  <llvm/Support/SourceMgr.h> <map> <set>)
set_property(GLOBAL APPEND PROPERTY HIVM_MLIR_LIBRARIES HIVMReports)
set_source_files_properties(Sarif.cpp PROPERTIES
  COMPILE_DEFINITIONS HIVM_VERSION="${PROJECT_VERSION}")
