hivm_add_tool(hivm-opt HIVMOpt)
