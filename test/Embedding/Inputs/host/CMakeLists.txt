cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES CXX)

find_package(hivm 0.1 REQUIRED)
add_executable(host host.cpp)
target_link_libraries(host PRIVATE hivm::Dialect hivm::Transforms hivm::Driver MLIRParser)
