# The compiler of the language ASC is the hivm-cc that this package came with.

get_filename_component(compiler ${CMAKE_CURRENT_LIST_DIR}/../../../bin/hivm-cc ABSOLUTE)
set(CMAKE_ASC_COMPILER ${compiler} CACHE FILEPATH "The Ascend C compiler")
mark_as_advanced(CMAKE_ASC_COMPILER)
if(NOT CMAKE_AR)
  find_program(CMAKE_AR ar)
  find_program(CMAKE_RANLIB ranlib)
endif()
file(WRITE ${CMAKE_PLATFORM_INFO_DIR}/CMakeASCCompiler.cmake "
set(CMAKE_ASC_COMPILER \"${CMAKE_ASC_COMPILER}\")
set(CMAKE_ASC_COMPILER_LOADED 1)
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
set(CMAKE_ASC_SOURCE_FILE_EXTENSIONS asc cce)
set(CMAKE_ASC_OUTPUT_EXTENSION .o)
# Above that of C++, so that hivm-cc links whatever has a kernel in it.
set(CMAKE_ASC_LINKER_PREFERENCE 35)
set(CMAKE_ASC_LINKER_PREFERENCE_PROPAGATES 1)
")
set(CMAKE_ASC_COMPILER_ENV_VAR ASC)
