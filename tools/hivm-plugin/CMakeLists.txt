# A plugin must use its host's MLIR and LLVM: a second copy would have flags and types of its own.
if(NOT TARGET MLIR)
  return()
endif()

add_library(hivm-plugin MODULE hivm-plugin.cpp)
add_dependencies(hivm-plugin hivm-headers)
set_target_properties(hivm-plugin PROPERTIES
  OUTPUT_NAME HIVMPlugin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(hivm-plugin PRIVATE HIVM_VERSION="${PROJECT_VERSION}")

# As files, so that they do not bring MLIR's archives along. The runtime has none to bring.
foreach(library HIVMConversion HIVMTransforms HIVMAnalysis HIVMCompanions HIVMDialect)
  add_dependencies(hivm-plugin ${library})
  list(APPEND archives $<TARGET_FILE:${library}>)
endforeach()
target_link_libraries(hivm-plugin PRIVATE ${archives} HIVMRuntime MLIR LLVM)
target_link_options(hivm-plugin PRIVATE LINKER:--no-undefined)
install(TARGETS hivm-plugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
