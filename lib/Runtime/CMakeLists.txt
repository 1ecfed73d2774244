option(Boost_USE_STATIC_LIBS "Link Boost statically, so that the wheel needs none" ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

hivm_add_library(HIVMRuntime HIVMSemantics)
target_include_directories(HIVMRuntime PRIVATE .)
target_link_libraries(HIVMRuntime PRIVATE Boost::context)
# Every test runs through the executor, so it is optimised even where the rest is not.
target_compile_options(HIVMRuntime PRIVATE $<$<CONFIG:Quick>:-O2>)
include(Compute/Compute.cmake)
