add_subdirectory(unit)
if(HIVM_RUNTIME_ONLY)
  return()
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

option(HIVM_BUILD_FUZZERS "Build the libFuzzer targets, and instrument what they test" OFF)
if(HIVM_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
