add_subdirectory(unit)
if(HIVM_RUNTIME_ONLY)
  return()
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
