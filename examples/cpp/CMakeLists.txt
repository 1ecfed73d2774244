# Kernels in C++, built against an installed hivm: cmake -S . -B build -DCMAKE_PREFIX_PATH=...
cmake_minimum_required(VERSION 3.25)
project(hivm-examples LANGUAGES CXX)

find_package(hivm 0.1 REQUIRED COMPONENTS Runtime)

foreach(example add sum matmul-leaky-relu)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE hivm::AscendC)
endforeach()
