# Distributions link MLIR's archives to the shared LLVM, which takes 50 ms to load: longer than a
# whole verdict. This points them at LLVM's archives instead.

llvm_map_components_to_libnames(hivm_llvm_archives support core analysis transformutils
                                frontendopenmp)
foreach(library ${MLIR_EXPORTED_TARGETS})
  get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
  if("LLVM" IN_LIST links)
    list(REMOVE_ITEM links LLVM)
    set_property(TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES ${links} ${hivm_llvm_archives})
  endif()
endforeach()
