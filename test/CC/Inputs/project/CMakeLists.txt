# A kernel and the device function that it calls, in two files of a shared library.

cmake_minimum_required(VERSION 3.20)
find_package(ASC REQUIRED)
project(separate LANGUAGES ASC CXX)

add_library(kernels SHARED kernel.asc function.asc)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201 -dc>)
target_link_libraries(kernels PRIVATE tiling_api register platform)

add_executable(demo main.cpp)
target_link_libraries(demo PRIVATE kernels ascendcl)
ascendc_compile_definitions(demo PRIVATE -DLAST=16)

install(TARGETS demo kernels LIBRARY DESTINATION lib)
