# What `cmake --install` installs, in the components `runtime`, `compiler`, `tools` and `cc`.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hivm)

# hivm_install(component [libraries...]): the library HIVMName becomes the target hivm::Name.
function(hivm_install component)
  foreach(library ${ARGN})
    string(REGEX REPLACE "^HIVM" "" name ${library})
    set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  endforeach()
  install(TARGETS ${ARGN} EXPORT hivm-${component} COMPONENT ${component}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT hivm-${component} NAMESPACE hivm:: DESTINATION ${package_dir}
          COMPONENT ${component})
endfunction()

list(TRANSFORM HIVM_RUNTIME_PARTS PREPEND HIVM OUTPUT_VARIABLE runtime_libraries)
hivm_install(runtime ${runtime_libraries})
list(TRANSFORM HIVM_RUNTIME_PARTS PREPEND include/hivm/ OUTPUT_VARIABLE runtime_headers)
install(DIRECTORY ${runtime_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hivm COMPONENT runtime)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/hivmConfig.cmake.in hivmConfig.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(hivmConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/hivmConfig.cmake ${PROJECT_BINARY_DIR}/hivmConfigVersion.cmake
        DESTINATION ${package_dir} COMPONENT runtime)
if(HIVM_RUNTIME_ONLY)
  return()
endif()

get_property(libraries GLOBAL PROPERTY HIVM_MLIR_LIBRARIES)
hivm_install(compiler ${libraries})
install(DIRECTORY include/hivm ${PROJECT_BINARY_DIR}/include/hivm TYPE INCLUDE COMPONENT compiler
        FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN *.def PATTERN CMakeFiles EXCLUDE)

get_property(tools GLOBAL PROPERTY HIVM_TOOLS)
install(TARGETS ${tools} COMPONENT tools)
hivm_install_cc(cc .)
