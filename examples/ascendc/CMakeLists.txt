# An ordinary Ascend C project. After `eval "$(hivm-cc --env)"` it builds with hivm-cc.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_ASC_ARCHITECTURES dav-2201 CACHE STRING "The chip")
find_package(ASC REQUIRED)
project(ascendc-examples LANGUAGES ASC CXX)

foreach(name add sum-all-cores sum-one-group matmul-leaky-relu)
  add_executable(${name} ${name}.asc)
  target_compile_options(${name} PRIVATE --npu-arch=${CMAKE_ASC_ARCHITECTURES})
endforeach()
