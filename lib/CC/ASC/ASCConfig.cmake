# find_package(ASC): lets `project(... LANGUAGES ASC)` build .asc files with hivm-cc.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(HIVM_CC_RESOURCES ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

# For targets in plain C++ that make acl calls.
if(NOT TARGET ascendcl)
  add_library(ascendcl INTERFACE IMPORTED)
  set_target_properties(ascendcl PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES $<$<NOT:$<COMPILE_LANGUAGE:ASC>>:${HIVM_CC_RESOURCES}/cce>
    INTERFACE_LINK_LIBRARIES ${HIVM_CC_RESOURCES}/libhivm_cce.so)
endif()
