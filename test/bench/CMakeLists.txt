# The programs that scaling.py runs. Only `./dev bench` builds them.

find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  return()
endif()

add_executable(bench-runtime RuntimeBench.cpp ../unit/Executor/Script.cpp)
target_include_directories(bench-runtime PRIVATE ../unit/Executor)
target_link_libraries(bench-runtime PRIVATE HIVMRuntime benchmark::benchmark)

add_executable(bench-threads ThreadsPeer.cpp)
target_compile_options(bench-threads PRIVATE -fsanitize=thread)
target_link_options(bench-threads PRIVATE -fsanitize=thread)
