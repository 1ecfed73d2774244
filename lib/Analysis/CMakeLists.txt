hivm_add_mlir_library(HIVMAnalysis HIVMDialect MLIRMemRefDialect MLIRSCFDialect)
target_link_libraries(HIVMAnalysis PUBLIC HIVMCompanions HIVMSemantics MLIRAffineDialect
  MLIRVectorInterfaces)
target_include_directories(HIVMAnalysis PRIVATE .)

# The prover's engine needs no MLIR, and tests call it thousands of times, so it is always optimised.
file(GLOB engine CONFIGURE_DEPENDS Model/*.cpp Prover/*.cpp)
list(FILTER engine EXCLUDE REGEX "/(Build[A-Za-z]*|OwningLoop|Prover|Results)\\.cpp$")
set_source_files_properties(${engine} PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Quick>:-O2>)
