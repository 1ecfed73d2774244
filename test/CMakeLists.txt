add_subdirectory(unit)
if(HIVM_RUNTIME_ONLY)
  return()
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(bench EXCLUDE_FROM_ALL)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()
