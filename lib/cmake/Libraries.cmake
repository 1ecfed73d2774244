# Helpers that declare the project's libraries.

# Adds each nearest folder below `root` that has a CMakeLists.txt.
function(hivm_add_subdirectories root)
  file(GLOB children CONFIGURE_DEPENDS LIST_DIRECTORIES true ${root}/*)
  foreach(child ${children})
    if(EXISTS ${child}/CMakeLists.txt)
      add_subdirectory(${child})
    elseif(IS_DIRECTORY ${child})
      hivm_add_subdirectories(${child})
    endif()
  endforeach()
endfunction()

# hivm_add_library(name [libraries...]): a static library of every source in and below this folder.
function(hivm_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
