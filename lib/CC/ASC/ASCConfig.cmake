# find_package(ASC): lets `project(... LANGUAGES ASC)` build .asc files with hivm-cc.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(HIVM_CC_RESOURCES ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

# Installing would otherwise take it off a program's search path.
list(APPEND CMAKE_INSTALL_RPATH ${HIVM_CC_RESOURCES})

# For files and targets in plain C++ that make acl calls.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-idirafter${HIVM_CC_RESOURCES}/cce>")
if(NOT TARGET ascendcl)
  add_library(ascendcl INTERFACE IMPORTED)
  set_target_properties(ascendcl PROPERTIES
    INTERFACE_LINK_LIBRARIES ${HIVM_CC_RESOURCES}/libhivm_cce.so)
endif()

function(ascendc_compile_definitions target scope)
  target_compile_definitions(${target} ${scope} ${ARGN})
endfunction()
