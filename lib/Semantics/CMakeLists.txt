hivm_add_library(HIVMSemantics HIVMFindings HIVMTarget)
# Sizes and offsets come from the kernel, and are checked only after they are added up.
target_compile_options(HIVMSemantics PRIVATE -fwrapv $<$<CONFIG:Quick>:-O2>)
