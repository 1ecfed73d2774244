add_executable(hivm-cc hivm-cc.cpp)
# A fixed address saves relocating LLVM's tables at every start.
set_target_properties(hivm-cc PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(hivm-cc PRIVATE -no-pie)
# The wheel has this very file, for machines whose zstd and libstdc++ we do not know.
target_link_libraries(hivm-cc PRIVATE zstd::libzstd_static HIVMCC)
target_link_options(hivm-cc PRIVATE -static-libstdc++)
add_dependencies(hivm-cc HIVMCCE)
