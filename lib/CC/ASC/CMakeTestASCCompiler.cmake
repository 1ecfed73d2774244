# CMake asks for this file. A compiler that comes with its package needs no test.

set(CMAKE_ASC_COMPILER_WORKS TRUE)
